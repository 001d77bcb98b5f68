"""The stages one at a time, for callers who make several videos or edit the motion."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core import runtime
from talkinghead.core.directing.cuefile import CueSource
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.errors import InputError
from talkinghead.core.files.outputs import Outputs, together
from talkinghead.core.files.paths import StrPath
from talkinghead.core.job import Files, Job
from talkinghead.core.models import weights
from talkinghead.core.options import DEFAULT_FPS, Aspect, Options, Size
from talkinghead.core.progress import Progress
from talkinghead.core.take.framerate import FrameRate
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.formats.export import Export, export
from talkinghead.media.output import choose_output
from talkinghead.motion.direct.describe import Event, describe
from talkinghead.pipeline.drive import DriveSource, read_drive
from talkinghead.pipeline.exports import check_speech, choose_exports, heard_words
from talkinghead.pipeline.inputs import (
    BackgroundSource,
    LandmarksSource,
    Portrait,
    PortraitSource,
    with_background,
)
from talkinghead.pipeline.loading import Loader, glb_writer, stream_class
from talkinghead.pipeline.performance import Performance, perform
from talkinghead.pipeline.result import Result, losses, write_video
from talkinghead.pipeline.sources import Sources, SpeechSource, open_speech, with_mannerisms, with_voice
from talkinghead.render.shot.shot import Shot
from talkinghead.speech.spoken import Spoken

if TYPE_CHECKING:
    from talkinghead.pipeline.live.stream import Stream


class Model:
    """The networks, each loaded on first use. It is safe to share between threads. Make one with `load`.

    An option that is left out, or None, is the avatar's default if it has one, and else the usual default.
    """

    def __init__(self, checkpoints: Path, encoder: Path | None, device: str, threads: int) -> None:
        self._checkpoints, self._threads = checkpoints, threads
        self._load = Loader(checkpoints, encoder, device, threads)

    def prepare(
        self,
        image: PortraitSource,
        *,
        face: int | None = None,
        landmarks: LandmarksSource | None = None,
        size: Size | str | None = None,
        aspect: Aspect | None = None,
        fit: str | None = None,
        background: BackgroundSource | None = None,
        watermark: str | None = None,
        fps: FrameRate | None = None,
        seed: int | None = None,
        lips: float | None = None,
        head: float | None = None,
        blink: float | None = None,
        emotion: str | None = None,
        mannerisms: DriveSource | None = None,
        voice: str | None = None,
    ) -> Avatar:
        """Finds the face in a path, a PIL image or an array, or opens an .avatar file.

        `face` counts from the left, starting at 1. The options after `landmarks` become the avatar's defaults.
        """
        options = Options.parse(face=face, size=size, aspect=aspect, fit=fit, watermark=watermark, fps=fps).giving(
            seed=seed, lips=lips, head=head, blink=blink, emotion=emotion
        )
        files = Files(image=image, landmarks=landmarks, background=background, voice=voice, mannerisms=mannerisms)
        return self._prepare(files, options, Progress())

    def speak(
        self, text: str, *, avatar: Avatar | None = None, voice: StrPath | None = None, seed: int | None = None
    ) -> Spoken:
        """Speech to give as `audio`. It carries the words' times and the cues of the text's tags."""
        options = with_voice(Options.parse(text=text, seed=seed), voice)
        return self._speak(options.over(_defaults(avatar)))

    def animate(
        self,
        avatar: Avatar | None,
        audio: SpeechSource | None = None,
        *,
        seed: int | None = None,
        fps: FrameRate | None = None,
        lips: float | None = None,
        head: float | None = None,
        blink: float | None = None,
        emotion: str | None = None,
        mannerisms: DriveSource | None = None,
        idle: float | None = None,
        cues: CueSource | None = None,
        direction: str | None = None,
        drive: DriveSource | None = None,
        drive_parts: str | Iterable[str] | None = None,
        loop: bool | None = None,
    ) -> Motion:
        """The performance of a path or `(rate, samples)`. With no avatar, it is fitted to no particular face."""
        options = Options.parse(seed=seed, fps=fps, lips=lips, head=head, blink=blink, emotion=emotion).giving(
            idle=idle, direction=direction, drive_parts=drive_parts, loop=loop
        )
        job, notices = Job(Files(audio=audio, drive=drive, mannerisms=mannerisms, cues=cues), options), list[str]()
        sources = Sources.open(job.options, job.files, _defaults(avatar), notices)
        motion = self._perform(sources, avatar, Progress(), notices).motion
        motion.remarks = tuple(notice for notice in notices if notice not in motion.notices)
        return motion

    def describe(self, source: DriveSource) -> list[Event]:
        """What the face does, and when, in a take, a Live Link Face CSV or a video."""
        return describe(read_drive(source, []).motion)

    def export(
        self,
        motion: Motion,
        paths: StrPath | Iterable[StrPath],
        *,
        avatar: Avatar | None = None,
        audio: SpeechSource | None = None,
    ) -> Result:
        """Writes the take in the format of each path's suffix. A GLB shows `avatar`; .wav and .srt need `audio`."""
        motion, notices = _snapshot(motion), list[str]()
        targets = choose_exports(paths, Files(audio=audio).on_disk)
        check_speech(targets, audio is not None)
        sound = None if audio is None else open_speech(audio)
        performance = Performance(motion, sound, audio if isinstance(audio, Spoken) else None)
        with together() as outputs:
            self._export(targets, outputs, performance, avatar and _check_avatar(avatar), notices)
        return replace(Result.of(motion, None, notices), exports=[target.path for target in targets])

    def frames(
        self,
        avatar: Avatar,
        motion: Motion,
        *,
        size: Size | str | None = None,
        aspect: Aspect | None = None,
        fit: str | None = None,
        background: BackgroundSource | None = None,
        watermark: str | None = None,
        alpha: bool = False,
    ) -> Generator[np.ndarray]:
        """A uint8 array for each frame of the take, made when it is asked for: RGB, or straight RGBA with `alpha`."""
        options = Options.parse(size=size, aspect=aspect, fit=fit, watermark=watermark)
        shot = Shot(avatar, with_background(options, background, []).over(_check_avatar(avatar).defaults))
        return shot.frames(self._load.renderer(), _snapshot(motion), alpha)

    def render(
        self,
        avatar: Avatar,
        motion: Motion,
        output: StrPath,
        audio: SpeechSource | None = None,
        *,
        size: Size | str | None = None,
        aspect: Aspect | None = None,
        fit: str | None = None,
        background: BackgroundSource | None = None,
        watermark: str | None = None,
    ) -> Result:
        """Writes the take as .mp4, .webm, .mov, .gif or a folder/ of frames. It is silent without `audio`."""
        notices = list[str]()
        options = Options.parse(size=size, aspect=aspect, fit=fit, watermark=watermark)
        options = with_background(options, background, notices).over(_check_avatar(avatar).defaults)
        shot, motion = Shot(avatar, options), _snapshot(motion)
        target = choose_output(output, Files(audio=audio, background=background).on_disk)
        sound = None if audio is None else open_speech(audio)
        notices += [*shot.notices, *motion.notices, *(sound.notices if sound else ())]
        if sound and abs(sound.seconds - motion.seconds) > 1 / min(float(motion.fps), DEFAULT_FPS):
            notices.append(f"The video lasts {motion.seconds:.2f} s like the take; the audio is {sound.seconds:.2f} s.")
        notices += losses(target.format, options, motion.fps, sound is not None)
        result = write_video(target, shot, self._load.renderer(), motion, sound, self._threads, Progress())
        return replace(result, notices=notices)

    def stream(
        self,
        avatar: Avatar | None,
        rate: int = 16_000,
        *,
        curves: bool = False,
        size: Size | str | None = None,
        aspect: Aspect | None = None,
        fit: str | None = None,
        background: BackgroundSource | None = None,
        watermark: str | None = None,
        alpha: bool = False,
        fps: FrameRate | None = None,
        seed: int | None = None,
        lips: float | None = None,
        head: float | None = None,
        blink: float | None = None,
        emotion: str | None = None,
    ) -> Stream:
        """Turns sound of that rate into frames as it arrives. With `curves`, or no avatar, it gives curves alone."""
        notices = list[str]()
        options = Options.parse(size=size, aspect=aspect, fit=fit, watermark=watermark, fps=fps).giving(
            seed=seed, lips=lips, head=head, blink=blink, emotion=emotion
        )
        options = with_background(options, background, notices).over(_defaults(avatar))
        load, shot = self._load, None if avatar is None else Shot(avatar, options)
        drawer = None if shot is None else lambda: shot.drawer(load.renderer(), alpha)
        stream = stream_class()(load.animator(), drawer, avatar, options, rate, curves=curves)
        stream.notices += notices
        return stream

    def _prepare(self, files: Files, options: Options, progress: Progress) -> Avatar:
        notices = list[str]()
        options = with_voice(with_background(options, files.background, notices), files.voice)
        avatar = Portrait.read(files.image).avatar(self._load.rig(), options.face, files.landmarks)
        options = with_mannerisms(options, files.mannerisms, notices, progress)
        return replace(avatar, notices=(*avatar.notices, *notices), defaults=options.over(avatar.defaults).remembered())

    def _speak(self, options: Options) -> Spoken:
        return self._load.voice(options.voice).speak(parse_script(options.text or ""), options.seed)

    def _perform(self, sources: Sources, avatar: Avatar | None, progress: Progress, notices: list[str]) -> Performance:
        if sources.options.text is not None:
            sources = sources.speaking(self._speak(sources.options))
        return perform(sources, avatar, self._load.animator, progress, notices)

    def _export(
        self, targets: list[Export], outputs: Outputs, made: Performance, avatar: Avatar | None, notices: list[str]
    ) -> None:
        load, words = self._load, made.spoken.words if made.spoken else None
        if made.sound and not made.spoken and any(target.needs_words for target in targets):
            words = heard_words(made.sound, made.heard, load.animator(), load.transcriber(), notices)
        for target in targets:
            place, rig = outputs.add(target.path), load.rig()
            export(place, made.motion, rig=rig, avatar=avatar, sound=made.sound, words=words, load_glb=glb_writer)


def load(
    *,
    device: str | None = None,
    threads: int | None = None,
    checkpoints: StrPath | None = None,
    encoder: StrPath | None = None,
) -> Model:
    """A model to use for many videos.

    The defaults are the CPU, the cores that we may use, the packaged weights, and Whisper from the Hugging
    Face hub. `encoder` names a local folder that holds Whisper instead.
    """
    device, threads = runtime.parse_device(device), runtime.parse_threads(threads)
    folder = weights.packaged() if checkpoints is None else Path(checkpoints)
    weights.check(folder)
    return Model(folder.absolute(), runtime.parse_encoder(encoder), device, threads)


def _defaults(avatar: Avatar | None) -> Mapping[str, object]:
    return {} if avatar is None else _check_avatar(avatar).defaults


def _check_avatar(avatar: Avatar) -> Avatar:
    if not isinstance(avatar, Avatar):
        raise InputError(f"avatar must come from model.prepare(image), and not be a {type(avatar).__name__}.")
    return avatar


def _snapshot(motion: Motion) -> Motion:
    """A checked copy, so that a bad edit is refused now and a later edit does not reach frames still to be made."""
    if not isinstance(motion, Motion):
        raise InputError(f"motion must come from model.animate or Motion.load, and not be a {type(motion).__name__}.")
    return Motion(motion.fps, motion.curves, motion.phonemes)
