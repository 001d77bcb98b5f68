"""Whole jobs, for every front end. Whatever can be refused is refused first, cheapest check first."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from talkinghead.core.directing.cuefile import CueSource
from talkinghead.core.errors import InputError
from talkinghead.core.files.outputs import together
from talkinghead.core.files.paths import StrPath, check_avatar_output, check_output, scratch_name
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Aspect, Options, Size
from talkinghead.core.progress import Progress
from talkinghead.core.take.framerate import FrameRate
from talkinghead.face.markfile import is_face_alignment, read_marks
from talkinghead.face.preview import preview as draw
from talkinghead.formats.export import Export
from talkinghead.media.output import Output, choose_output
from talkinghead.media.sequence import write_sequence
from talkinghead.pipeline.drive import DriveSource
from talkinghead.pipeline.exports import check_speech, choose_exports, export_paths
from talkinghead.pipeline.inputs import BackgroundSource, LandmarksSource, Portrait, PortraitSource, with_background
from talkinghead.pipeline.model import Model, load
from talkinghead.pipeline.result import Result, losses, write_video
from talkinghead.pipeline.sources import Sources, SpeechSource
from talkinghead.render.shot.shot import Shot

_PREVIEW_FORMATS = (".png", ".jpg", ".jpeg")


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
    options = (
        Options.parse(face=face, size=size, aspect=aspect, fit=fit, watermark=watermark, fps=fps)
        .giving(seed=seed, lips=lips, head=head, blink=blink, emotion=emotion)
        .giving(text=text, idle=idle, direction=direction, drive_parts=drive_parts, loop=loop)
    )
    files = Files(image, landmarks, background, audio, voice, drive, mannerisms, cues)
    model = load(device=device, threads=threads, checkpoints=checkpoints, encoder=encoder)
    return run_job(model, Job(files, options, output, export_paths(export)), Progress())


def run_job(model: Model, job: Job, progress: Progress) -> Result:
    """Makes one video and its exports, or without a portrait only the exports."""
    files, load, notices = job.files, model._load, _Notices(progress)
    video = None if job.output is None or files.image is None else choose_output(job.output, files.on_disk)
    portrait, sources, targets = _opened(job, notices)
    options, avatar, shot = sources.options, None, None
    if portrait:
        video = video or _unnamed_output(default_output(files, options))
        avatar = portrait.avatar(load.rig(), options.face, files.landmarks)
        shot = Shot(avatar, options)
        load.renderer()
        notices += [*shot.notices, *losses(video.format, options, options.fps, sources.speaks)]
    if sources.speaks:
        load.animator()

    notices.tell()
    made = model._perform(sources, avatar, progress, notices)
    result = Result.of(made.motion, None, [])
    with together() as outputs:
        model._export(targets, outputs, made, avatar, notices)
        notices.tell()
        if shot and video:
            # A folder's frames land among its other files, by themselves.
            place = outputs.add(video.path, named=job.output is not None) if _is_file(video) else video.path
            result = write_video(
                replace(video, path=place), shot, load.renderer(), made.motion, made.sound, model._threads, progress
            )
    output = None if video is None else outputs.renamed.get(video.path, video.path)
    exports = [target.path for target in targets]
    return replace(result, output=output, exports=exports, seed=options.seed, notices=list(notices))


def check_job(job: Job) -> tuple[Options, list[str]]:
    """Refuses what can be refused without a network. Gives the options with the avatar's defaults, and notices."""
    notices = list[str]()
    if job.output is not None and job.files.image is not None:
        choose_output(job.output, job.files.on_disk)
    portrait, sources, _ = _opened(job, notices)
    if portrait and job.files.landmarks is not None and not is_face_alignment(job.files.landmarks):
        read_marks(job.files.landmarks, portrait.pixels.shape[1::-1])
    return sources.options, notices


def _opened(job: Job, notices: list[str]) -> tuple[Portrait | None, Sources, list[Export]]:
    files, options, portrait = job.files, job.options, None
    targets = choose_exports(job.exports, files.on_disk)
    if files.image is not None:
        options, portrait = with_background(options, files.background, notices), Portrait.read(files.image)
    elif job.output is not None or not targets:
        raise InputError("a video needs a portrait: give --image FILE. For --export alone, leave out --output.")
    sources = Sources.open(options, files, portrait.defaults if portrait else {}, notices)
    check_speech(targets, sources.speaks)
    return portrait, sources, targets


def _is_file(video: Output) -> bool:
    return video.format.write is not write_sequence


def _unnamed_output(path: Path) -> Output:
    """Whatever has that name already is no obstacle, since it is never replaced."""
    try:
        return replace(choose_output(Path(scratch_name()).with_suffix(path.suffix)), path=path)
    except InputError:
        raise InputError(f"{path}: cannot be written in this folder. Choose another place with --output.") from None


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
    path = Path(f"{Path(image).stem}.avatar" if output is None else output)
    only_looking = preview is not None and not changes and (Path(image).suffix.lower() == ".avatar" or path.exists())
    if output is not None or not os.path.lexists(path):
        check_avatar_output(path if output is None else output, inputs)
    picture = None if preview is None else check_output(preview, inputs)
    if picture and picture.suffix.lower() not in _PREVIEW_FORMATS:
        raise InputError(f"{picture}: the preview is a picture, so give it a name that ends in .png or .jpg.")
    avatar = model._prepare(files, options, progress)
    with together() as outputs:
        if picture:
            Image.fromarray(draw(avatar)).save(outputs.add(picture), quality=92)
        if not only_looking:
            avatar.save(outputs.add(path, named=output is not None))
    notices = list(avatar.notices)
    if avatar.others and not only_looking:
        notices.append(f"{image}: the other people were painted out of the avatar. Another --face needs the photo.")
    return Prepared(None if only_looking else outputs.renamed.get(path, path), picture, notices)


def default_output(files: Files, options: Options) -> Path:
    """`options` are those that `check_job` gives, since an avatar may remember a transparent background."""
    source = files.drive if files.audio is None else files.audio
    names = (files.image, "text" if options.text else "idle" if options.idle else source)
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError("the output is named after the input files, and these are not files. Give an output path.")
    return Path("_".join(Path(str(name)).stem for name in names) + video_suffix(options))


def video_suffix(options: Options) -> str:
    return ".webm" if options.see_through else ".mp4"
