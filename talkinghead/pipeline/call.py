"""`talk`: a whole job in one call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from talkinghead.core.directing.cuefile import CueSource
from talkinghead.core.files.paths import StrPath
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.core.speakers import parse_speakers
from talkinghead.core.take.framerate import FrameRate
from talkinghead.core.values import Aspect, Size, Span
from talkinghead.media.audio import AudioSource
from talkinghead.media.image import ImageSource
from talkinghead.pipeline.drive import DriveSource
from talkinghead.pipeline.exports import export_paths
from talkinghead.pipeline.inputs import BackgroundSource, LandmarksSource, PortraitSource
from talkinghead.pipeline.job import run_job
from talkinghead.pipeline.model import load
from talkinghead.pipeline.result import Result
from talkinghead.pipeline.sources import LexiconSource, SpeechSource


def talk(
    image: PortraitSource | None = None,
    audio: SpeechSource | None = None,
    output: StrPath | None = None,
    *,
    video: PortraitSource | None = None,
    speaker: Mapping[int, SpeechSource] | None = None,
    face: int | None = None,
    landmarks: LandmarksSource | None = None,
    size: Size | str | None = None,
    aspect: Aspect | None = None,
    fit: str | None = None,
    background: BackgroundSource | None = None,
    watermark: str | None = None,
    fps: FrameRate | None = None,
    preset: str | None = None,
    captions: str | None = None,
    zoom: float | None = None,
    position: str | tuple[float, float] | None = None,
    camera: str | None = None,
    logo: ImageSource | None = None,
    music: AudioSource | None = None,
    loudness: float | str | None = None,
    seed: int | None = None,
    retake: str | Span | Sequence[Span] | None = None,
    lips: float | None = None,
    head: float | None = None,
    blink: float | None = None,
    emotion: str | None = None,
    mannerisms: DriveSource | None = None,
    text: str | None = None,
    voice: StrPath | None = None,
    language: str | None = None,
    speed: float | None = None,
    lexicon: LexiconSource | None = None,
    idle: float | None = None,
    start: float | None = None,
    cues: CueSource | None = None,
    direction: str | None = None,
    drive: DriveSource | None = None,
    drive_parts: str | Iterable[str] | None = None,
    loop: bool | None = None,
    export: StrPath | Iterable[StrPath] | None = None,
    thumbnail: StrPath | None = None,
    device: str | None = None,
    threads: int | None = None,
    checkpoints: StrPath | None = None,
    encoder: StrPath | None = None,
    sign: tuple[StrPath, StrPath] | None = None,
) -> Result:
    """Makes the portrait speak the recording, as the `talk` command does. Its flags are the keywords.

    `--from` is `start`, and `speaker` is a dict from each face's number to its recording or voice.
    """
    options = (
        Options.parse(face=face, size=size, aspect=aspect, fit=fit, watermark=watermark, fps=fps)
        .giving(preset=preset, captions=captions, zoom=zoom, position=position, camera=camera, loudness=loudness)
        .giving(language=language, speed=speed, start=start)
        .giving(seed=seed, retake=retake, lips=lips, head=head, blink=blink, emotion=emotion)
        .giving(text=text, idle=idle, direction=direction, drive_parts=drive_parts, loop=loop)
    )
    files = Files(image, landmarks, background, audio, voice, drive, mannerisms, cues)
    files = replace(files, video=video, speaker=parse_speakers(speaker), music=music, logo=logo, lexicon=lexicon)
    model = load(device=device, threads=threads, checkpoints=checkpoints, encoder=encoder, sign=sign)
    return run_job(model, Job(files, options, output, export_paths(export), thumbnail), Progress())
