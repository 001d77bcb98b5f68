"""The stages one at a time, for callers who make several videos or edit the motion."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core import runtime
from talkinghead.core.directing.cuefile import CueSource
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.core.job import Files, Job
from talkinghead.core.models import weights
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.core.take.framerate import FrameRate
from talkinghead.core.take.motion import Motion
from talkinghead.core.values import DEFAULT_FPS, Aspect, Size, Span
from talkinghead.core.voice_names import voice_for
from talkinghead.face.avatar import Avatar
from talkinghead.face.video.avatar import VideoAvatar
from talkinghead.media.audio import AudioSource
from talkinghead.media.image import ImageSource
from talkinghead.media.output import choose_output
from talkinghead.media.still import check_thumbnail
from talkinghead.motion.direct.describe import Event, describe
from talkinghead.pipeline.drive import DriveSource, read_drive
from talkinghead.pipeline.dubbing import prepared
from talkinghead.pipeline.exports import check_speech, choose_exports
from talkinghead.pipeline.inputs import (
    BackgroundSource,
    LandmarksSource,
    PortraitSource,
    with_pictures,
)
from talkinghead.pipeline.loading import Loader, stream_class
from talkinghead.pipeline.notices import Notices
from talkinghead.pipeline.performance import Performance, perform
from talkinghead.pipeline.result import Result
from talkinghead.pipeline.signing import Signing
from talkinghead.pipeline.sources import (
    LexiconSource,
    Sources,
    SpeechSource,
    open_music,
    open_speech,
    with_mannerisms,
    with_voice,
)
from talkinghead.pipeline.subject import avatars_of, read_subject, shot_of
from talkinghead.pipeline.transcript import heard_words
from talkinghead.pipeline.writing import Targets, Writer, losses
from talkinghead.speech.spoken import Spoken

if TYPE_CHECKING:
    from talkinghead.pipeline.live.stream import Stream


class Model:
    """The networks, each loaded on first use. It is safe to share between threads. Make one with `load`.

    An option that is left out, or None, is the avatar's default if it has one, and else the usual default.
    """

    def __init__(self, checkpoints: Path, encoder: Path | None, device: str, threads: int, signing: Signing) -> None:
        self._checkpoints, self._load = checkpoints, Loader(checkpoints, encoder, device, threads)
        self._writer = Writer(self._load, signing, threads)

    def prepare(
        self,
        image: PortraitSource | None = None,
        *,
        video: PortraitSource | None = None,
        face: int | None = None,
        landmarks: LandmarksSource | None = None,
        size: Size | str | None = None,
        aspect: Aspect | None = None,
        fit: str | None = None,
        background: BackgroundSource | None = None,
        watermark: str | None = None,
        zoom: float | None = None,
        position: str | tuple[float, float] | None = None,
        camera: str | None = None,
        logo: ImageSource | None = None,
        fps: FrameRate | None = None,
        seed: int | None = None,
        lips: float | None = None,
        head: float | None = None,
        blink: float | None = None,
        emotion: str | None = None,
        mannerisms: DriveSource | None = None,
        voice: str | None = None,
        language: str | None = None,
        speed: float | None = None,
        lexicon: LexiconSource | None = None,
        preset: str | None = None,
        captions: str | None = None,
        loudness: float | str | None = None,
    ) -> Avatar:
        """Finds the face in a path, a PIL image or an array, tracks it through a video, or opens an .avatar file.

        `face` counts from the left, starting at 1. The options after `landmarks` become the avatar's defaults.
        """
        options = (
            Options.parse(face=face, size=size, aspect=aspect, fit=fit, watermark=watermark, fps=fps)
            .giving(preset=preset, captions=captions, zoom=zoom, position=position, camera=camera, loudness=loudness)
            .giving(seed=seed, lips=lips, head=head, blink=blink, emotion=emotion, language=language, speed=speed)
        )
        files = Files(image, landmarks, background, voice=voice, mannerisms=mannerisms, logo=logo, lexicon=lexicon)
        return self._prepare(replace(files, video=video), options, Progress())

    def speak(
        self,
        text: str,
        *,
        avatar: Avatar | None = None,
        voice: StrPath | None = None,
        language: str | None = None,
        speed: float | None = None,
        lexicon: LexiconSource | None = None,
        seed: int | None = None,
    ) -> Spoken:
        """Speech to give as `audio`. It carries the words' times and the cues of the text's tags."""
        options = Options.parse(text=text, seed=seed, language=language, speed=speed)
        return self._speak(with_voice(options, Files(voice=voice, lexicon=lexicon)).settled(_defaults(avatar)))

    def animate(
        self,
        avatar: Avatar | None,
        audio: SpeechSource | None = None,
        *,
        text: str | None = None,
        seed: int | None = None,
        retake: str | Span | Sequence[Span] | None = None,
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
        """The performance of a path or `(rate, samples)`, whose words `text` may give.

        With no avatar, it is fitted to no particular face.
        """
        options = Options.parse(seed=seed, fps=fps, lips=lips, head=head, blink=blink, emotion=emotion).giving(
            text=text, retake=retake, idle=idle, direction=direction, drive_parts=drive_parts, loop=loop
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
        motion, notices, avatars = _snapshot(motion), Notices(), [] if avatar is None else [_check_avatar(avatar)]
        targets = Targets(exports=choose_exports(paths, Files(audio=audio).on_disk))
        check_speech(targets.exports, audio is not None)
        made = self._recorded(motion, audio, targets.show_words(Options()), notices)
        return self._writer.write(targets, made, avatars, None, Options(), notices)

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
        zoom: float | None = None,
        position: str | tuple[float, float] | None = None,
        camera: str | None = None,
        logo: ImageSource | None = None,
        alpha: bool = False,
    ) -> Generator[np.ndarray]:
        """A uint8 array for each frame of the take, made when it is asked for: RGB, or straight RGBA with `alpha`."""
        options = Options.parse(size=size, aspect=aspect, fit=fit, watermark=watermark)
        options = options.giving(zoom=zoom, position=position, camera=camera)
        options = with_pictures(options, Files(background=background, logo=logo), [])
        shot = shot_of(avatar, options.settled(_check_avatar(avatar).defaults))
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
        zoom: float | None = None,
        position: str | tuple[float, float] | None = None,
        camera: str | None = None,
        logo: ImageSource | None = None,
        preset: str | None = None,
        captions: str | None = None,
        music: AudioSource | None = None,
        loudness: float | str | None = None,
        thumbnail: StrPath | None = None,
    ) -> Result:
        """Writes the take as .mp4, .webm, .mov, .gif or a folder/ of frames. Its voice and captions are `audio`'s."""
        options, notices = Options.parse(size=size, aspect=aspect, fit=fit, watermark=watermark), Notices()
        options = options.giving(zoom=zoom, position=position, camera=camera)
        options = options.giving(preset=preset, captions=captions, loudness=loudness)
        if options.captions != "off" and audio is None:
            raise InputError("captions show the words of the speech. Give audio too.")
        files = Files(audio=audio, background=background, logo=logo, music=music)
        options = with_pictures(options, files, notices).settled(_check_avatar(avatar).defaults)
        shot, motion, video = shot_of(avatar, options), _snapshot(motion), choose_output(output, files.on_disk)
        targets = Targets(video, thumbnail=None if thumbnail is None else check_thumbnail(thumbnail, files.on_disk))
        self._writer.signing.check(video)
        notices += [*shot.notices, *motion.notices]
        made = self._recorded(motion, audio, targets.show_words(options), notices)
        if (sound := made.sound) and abs(sound.seconds - motion.seconds) > 1 / min(float(motion.fps), DEFAULT_FPS):
            notices.append(f"The video lasts {motion.seconds:.2f} s like the take; the audio is {sound.seconds:.2f} s.")
        made = made.with_music(open_music(music, notices), options.loudness, notices)
        notices += losses(video.format, options, motion.fps, made.sound is not None)
        return self._writer.write(targets, made, [avatar], shot, options, notices)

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
        zoom: float | None = None,
        position: str | tuple[float, float] | None = None,
        camera: str | None = None,
        logo: ImageSource | None = None,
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
        options = options.giving(zoom=zoom, position=position, camera=camera)
        options = with_pictures(options, Files(background=background, logo=logo), notices).settled(_defaults(avatar))
        load, shot = self._load, None if avatar is None else shot_of(avatar, options)
        drawer = None if shot is None else lambda: shot.drawer(load.renderer(), alpha)
        stream = stream_class()(load.animator(), drawer, avatar, options, rate, curves=curves)
        stream.notices += notices
        return stream

    def _prepare(self, files: Files, options: Options, progress: Progress) -> Avatar:
        notices = list[str]()
        options = with_voice(with_pictures(options, files, notices), files)
        if options.voice:
            voice_for(options.voice, options.language)
        [avatar] = avatars_of(read_subject(files, options), [options.face], files, options, self._load.rig())
        if isinstance(avatar, VideoAvatar) and avatar.track is None:
            avatar = prepared(avatar, self._load.renderer(), progress)
        options = with_mannerisms(options, files.mannerisms, notices, progress)
        return replace(avatar, notices=(*avatar.notices, *notices), defaults=options.over(avatar.defaults).remembered())

    def _speak(self, options: Options) -> Spoken:
        voice, script = self._load.voice(voice_for(options.voice, options.language)), parse_script(options.text or "")
        return voice.speak(
            script, options.seed, speed=options.speed, lexicon=options.lexicon, language=options.language
        )

    def _perform(self, sources: Sources, avatar: Avatar | None, progress: Progress, notices: list[str]) -> Performance:
        if sources.options.text is not None and sources.sound is None:
            sources = sources.speaking(spoken := self._speak(sources.options))
            notices += spoken.notices
        return perform(sources, avatar, self._load, progress, notices)

    def _recorded(self, motion: Motion, audio: SpeechSource | None, words: bool, notices: list[str]) -> Performance:
        """A caller's take with its sound, and with that sound's `words` if they are wanted."""
        sound = None if audio is None else open_speech(audio)
        notices += sound.notices if sound else ()
        if isinstance(audio, Spoken):
            return Performance(motion, sound, audio, words=audio.words)
        return Performance(
            motion, sound, words=heard_words(sound, None, None, self._load, notices) if sound and words else None
        )


def load(
    *,
    device: str | None = None,
    threads: int | None = None,
    checkpoints: StrPath | None = None,
    encoder: StrPath | None = None,
    sign: tuple[StrPath, StrPath] | None = None,
) -> Model:
    """A model to use for many videos.

    The defaults are the CPU, the cores that we may use, the packaged weights, and Whisper from the Hugging
    Face hub. `encoder` names a local folder that holds Whisper instead. With `sign`, a certificate and its key,
    what the model writes carries signed Content Credentials.
    """
    device, threads = runtime.parse_device(device), runtime.parse_threads(threads)
    folder = weights.packaged() if checkpoints is None else Path(checkpoints)
    weights.check(folder)
    return Model(folder.absolute(), runtime.parse_encoder(encoder), device, threads, Signing(sign))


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
