"""The stages one at a time, for callers who make several videos or edit the motion."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core import runtime
from talkinghead.core.directing.cuefile import CueSource
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.core.job import Files, check_sources, read_request
from talkinghead.core.models import weights
from talkinghead.core.options import DEFAULT_FPS, Aspect, Options, Size
from talkinghead.core.progress import Progress
from talkinghead.core.take.framerate import FrameRate
from talkinghead.core.take.motion import Motion
from talkinghead.media.output import choose_output
from talkinghead.pipeline.drive import DriveSource, read_drive
from talkinghead.pipeline.exports import check_speech, choose_exports, write_exports
from talkinghead.pipeline.inputs import (
    BackgroundSource,
    LandmarksSource,
    Portrait,
    PortraitSource,
    is_avatar,
    with_background,
)
from talkinghead.pipeline.performance import Performance, perform, speak
from talkinghead.pipeline.shot import Result, Shot
from talkinghead.pipeline.sources import Sources, SpeechSource, open_speech, with_mannerisms, with_voice
from talkinghead.pipeline.stages import Stages
from talkinghead.render.shot import shot as shots
from talkinghead.speech.spoken import Spoken

if TYPE_CHECKING:
    from talkinghead.face.avatar import Avatar
    from talkinghead.motion.direct.describe import Event
    from talkinghead.pipeline.live.stream import Stream


class Model:
    """The networks, each loaded on first use. It is safe to share between threads. Make one with `load`.

    An option that is left out, or None, is the avatar's default if it has one, and else the usual default.
    """

    def __init__(self, checkpoints: Path, encoder: Path | None, device: str | None, threads: int) -> None:
        self._checkpoints = checkpoints
        self._stages = Stages(checkpoints, encoder, device, threads)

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
        options, files = read_request(locals())
        return self._prepare(files, options, Progress())

    def speak(
        self, text: str, *, avatar: Avatar | None = None, voice: StrPath | None = None, seed: int | None = None
    ) -> Spoken:
        """Speech to give as `audio`. It carries the words' times and the cues of the text's tags."""
        options = with_voice(Options.parse(text=text, seed=seed), voice)
        return speak(self._stages, options.over(_defaults(avatar)))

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
        options, files = read_request(locals())
        check_sources(options, files)
        notices = list[str]()
        sources = Sources.open(options, files, _defaults(avatar), notices)
        motion = perform(self._stages, avatar, sources, Progress(), notices).motion
        motion.remarks = tuple(notice for notice in notices if notice not in motion.notices)
        return motion

    def describe(self, source: DriveSource) -> list[Event]:
        """What the face does, and when, in a take, a Live Link Face CSV or a video."""
        from talkinghead.motion.direct.describe import describe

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
        written = write_exports(self._stages, targets, performance, avatar and _check_avatar(avatar), notices)
        return replace(Result.of(motion, None, notices), exports=written)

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
        shot = self._shot(avatar, Options.parse(size=size, aspect=aspect, fit=fit, watermark=watermark), background, [])
        return shot.frames(_snapshot(motion), alpha, Progress())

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
        shot = self._shot(avatar, options, background, notices)
        motion = _snapshot(motion)
        target = choose_output(output, Files(audio=audio, background=background).on_disk)
        sound = None if audio is None else open_speech(audio)
        notices += [*shot.avatar.notices, *motion.notices, *(sound.notices if sound else ())]
        if sound and abs(sound.seconds - motion.seconds) > 1 / min(float(motion.fps), DEFAULT_FPS):
            notices.append(f"The video lasts {motion.seconds:.2f} s like the take; the audio is {sound.seconds:.2f} s.")
        notices += shot.losses(target, motion.fps, sound is not None)
        return shot.write(target, motion, sound, Progress(), None, notices)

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
        options, notices = read_request(locals())[0], list[str]()
        options = with_background(options, background, notices).over(_defaults(avatar))
        from talkinghead.pipeline.live.stream import Stream

        stages, shot = self._stages, None if avatar is None else shots.Shot(avatar, options)
        drawer = None if shot is None else lambda: shot.drawer(stages.renderer(), alpha)
        stream = Stream(stages.animator(), stages.director, drawer, avatar, options, rate, curves=curves)
        stream.notices += notices
        return stream

    def _prepare(self, files: Files, options: Options, progress: Progress) -> Avatar:
        notices = list[str]()
        options = with_voice(with_background(options, files.background, notices), files.voice)
        avatar = Portrait.read(files.image).avatar(self._stages, options.face, files.landmarks)
        options = with_mannerisms(options, files.mannerisms, notices, progress)
        return replace(avatar, notices=(*avatar.notices, *notices), defaults=options.over(avatar.defaults).remembered())

    def _shot(self, avatar: Avatar, options: Options, background: BackgroundSource | None, notices: list[str]) -> Shot:
        options = with_background(options, background, notices).over(_check_avatar(avatar).defaults)
        return Shot(self._stages, avatar, options)


def load(
    *,
    device: str | None = None,
    threads: int | None = None,
    checkpoints: StrPath | None = None,
    encoder: StrPath | None = None,
) -> Model:
    """A model to use for many videos.

    The defaults are the best device, the cores that we may use, the packaged weights, and Whisper from the Hugging
    Face hub. `encoder` names a local folder that holds Whisper instead.
    """
    device, threads = runtime.parse_device(device), runtime.parse_threads(threads)
    folder = weights.packaged() if checkpoints is None else Path(checkpoints)
    weights.check(folder)
    return Model(folder.absolute(), runtime.parse_encoder(encoder), device, threads)


def _defaults(avatar: Avatar | None) -> Mapping[str, object]:
    return {} if avatar is None else _check_avatar(avatar).defaults


def _check_avatar(avatar: Avatar) -> Avatar:
    if not is_avatar(avatar):
        raise InputError(f"avatar must come from model.prepare(image), and not be a {type(avatar).__name__}.")
    return avatar


def _snapshot(motion: Motion) -> Motion:
    """A checked copy, so that a bad edit is refused now and a later edit does not reach frames still to be made."""
    if not isinstance(motion, Motion):
        raise InputError(f"motion must come from model.animate or Motion.load, and not be a {type(motion).__name__}.")
    return Motion(motion.fps, motion.curves, motion.phonemes)
