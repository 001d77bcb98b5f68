"""Whole jobs, for every front end. Whatever can be refused is refused first, cheapest check first."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from talkinghead.core.directing.cuefile import CueSource
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_avatar_output, check_output, replacing
from talkinghead.core.job import Files, Job, read_request
from talkinghead.core.options import Aspect, Options, Size
from talkinghead.core.progress import Progress
from talkinghead.core.take.framerate import FrameRate
from talkinghead.media.output import choose_output
from talkinghead.pipeline.drive import DriveSource
from talkinghead.pipeline.exports import check_speech, choose_exports, export_paths, write_exports
from talkinghead.pipeline.inputs import BackgroundSource, LandmarksSource, Portrait, PortraitSource, with_background
from talkinghead.pipeline.model import Model, load
from talkinghead.pipeline.performance import perform
from talkinghead.pipeline.shot import Result, Shot
from talkinghead.pipeline.sources import Sources, SpeechSource

_PREVIEW_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


def talk(
    image: PortraitSource | None = None,
    audio: SpeechSource | None = None,
    output: StrPath | None = None,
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
    text: str | None = None,
    voice: StrPath | None = None,
    idle: float | None = None,
    cues: CueSource | None = None,
    direction: str | None = None,
    drive: DriveSource | None = None,
    drive_parts: str | Iterable[str] | None = None,
    loop: bool | None = None,
    export: StrPath | Iterable[StrPath] | None = None,
    device: str | None = None,
    threads: int | None = None,
    checkpoints: StrPath | None = None,
    encoder: StrPath | None = None,
) -> Result:
    """Makes the portrait speak the recording, as the `talk` command does. Its flags are the keywords."""
    options, files = read_request(locals())
    model = load(device=device, threads=threads, checkpoints=checkpoints, encoder=encoder)
    return run_job(model, Job(files, options, output, export_paths(export)), Progress())


def run_job(model: Model, job: Job, progress: Progress) -> Result:
    """Makes one video and its exports, or without a portrait only the exports."""
    files, options, output, exports = job.files, job.options, job.output, job.exports
    stages, notices = model._stages, _Notices(progress)
    targets = choose_exports(exports, files.on_disk)
    if files.image is None and (output is not None or not targets):
        raise InputError("a video needs a portrait: give --image FILE. For --export alone, leave out --output.")
    video, portrait = None, None
    if files.image is not None:
        video = choose_output(default_output(files, options) if output is None else output, files.on_disk)
        options, portrait = with_background(options, files.background, notices), Portrait.read(files.image)
    sources = Sources.open(options, files, portrait.defaults if portrait else {}, notices)
    options, speaks = sources.options, bool(sources.sound or options.text)
    check_speech(targets, speaks)
    avatar, shot = None, None
    if portrait and video:
        avatar = portrait.avatar(stages, options.face, files.landmarks)
        shot = Shot(stages, avatar, options)
        stages.renderer()
        notices += [*shot.avatar.notices, *shot.losses(video, options.fps, speaks)]
    if speaks:
        stages.animator()

    notices.tell()
    performance = perform(stages, avatar, sources, progress, notices)
    written = write_exports(stages, targets, performance, avatar, notices)
    notices.tell()
    result = Result.of(performance.motion, options.seed, list(notices))
    if shot and video:
        result = shot.write(video, performance.motion, performance.sound, progress, result.seed, result.notices)
    return replace(result, exports=written)


def check_job(job: Job) -> tuple[Options, list[str]]:
    """Refuses what can be refused without a network. Gives the options with the avatar's defaults, and notices."""
    files, options, notices = job.files, job.options, list[str]()
    defaults = {}
    if files.image is not None:
        options = with_background(options, files.background, notices)
        defaults = dict(Portrait.read(files.image).defaults)
    sources = Sources.open(options, files, defaults, notices)
    check_speech(choose_exports(job.exports, files.on_disk), bool(sources.sound or sources.options.text))
    return sources.options, notices


class _Notices(list[str]):
    """They are told at the points where nothing more is likely to be refused."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._told = progress, 0

    def tell(self) -> None:
        for notice in self[self._told :]:
            self._progress.notice(notice)
        self._told = len(self)


@dataclass(frozen=True)
class Prepared:
    """What `talk prepare` made."""

    output: Path | None  # None if an avatar was only previewed
    preview: Path | None
    notices: list[str]


def run_prepare(
    model: Model, files: Files, options: Options, output: StrPath | None, preview: StrPath | None, progress: Progress
) -> Prepared:
    """Writes an avatar whose defaults are the options given, and a picture of its points if that is asked for."""
    image, inputs = str(files.image), files.on_disk
    changes = output is not None or options.given or sum(value is not None for value in vars(files).values()) > 1
    only_looking = preview is not None and Path(image).suffix.lower() == ".avatar" and not changes
    output = f"{Path(image).stem}.avatar" if output is None else output
    target = None if only_looking else check_avatar_output(output, inputs)
    picture = None if preview is None else check_output(preview, inputs)
    if picture and picture.suffix.lower() not in _PREVIEW_FORMATS:
        raise InputError(f"{picture}: the preview is a picture, so give it a name that ends in .png or .jpg.")
    avatar = model._prepare(files, options, progress)
    # The preview takes its place only once the avatar has.
    with ExitStack() as pending:
        if picture:
            from talkinghead.face.preview import preview as draw

            scratch = pending.enter_context(replacing(picture))
            Image.fromarray(draw(avatar)).save(scratch, _PREVIEW_FORMATS[picture.suffix.lower()], quality=92)
        if target:
            avatar.save(target)
    return Prepared(target, picture, list(avatar.notices))


def default_output(files: Files, options: Options) -> Path:
    source = files.drive if files.audio is None else files.audio
    names = (files.image, "text" if options.text else "idle" if options.idle else source)
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError("the output is named after the input files, and these are not files. Give an output path.")
    return Path("_".join(Path(str(name)).stem for name in names) + ".mp4")
