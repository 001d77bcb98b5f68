"""Whole jobs, for every front end. Whatever can be refused is refused first, cheapest check first."""

from __future__ import annotations

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from talkinghead.errors import InputError
from talkinghead.media.audio import AudioSource, open_audio
from talkinghead.media.files import StrPath, check_avatar_output, check_output, replacing
from talkinghead.media.framerate import FrameRate
from talkinghead.media.output import choose_output
from talkinghead.options import Aspect, Options, Size
from talkinghead.pipeline.inputs import (
    BackgroundSource,
    LandmarksSource,
    Portrait,
    PortraitSource,
    files_among,
    with_background,
)
from talkinghead.pipeline.model import Model, load
from talkinghead.pipeline.performance import perform
from talkinghead.pipeline.shot import Result, Shot
from talkinghead.progress import Progress

_PREVIEW_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


def talk(
    image: PortraitSource,
    audio: AudioSource,
    output: StrPath | None = None,
    *,
    face: int | None = None,
    landmarks: LandmarksSource | None = None,
    size: Size | str | None = None,
    aspect: Aspect | None = None,
    fit: str | None = None,
    background: BackgroundSource | None = None,
    fps: FrameRate | None = None,
    seed: int | None = None,
    lips: float | None = None,
    head: float | None = None,
    blink: float | None = None,
    device: str | None = None,
    threads: int | None = None,
    checkpoints: StrPath | None = None,
    encoder: StrPath | None = None,
) -> Result:
    """Makes the portrait speak the recording, as the `talk` command does. Its flags are the keywords."""
    options = Options.parse(
        face=face, size=size, aspect=aspect, fit=fit, fps=fps, seed=seed, lips=lips, head=head, blink=blink
    )
    model = load(device=device, threads=threads, checkpoints=checkpoints, encoder=encoder)
    return run_job(model, image, audio, output, options, Progress(), landmarks=landmarks, background=background)


def run_job(
    model: Model,
    image: PortraitSource,
    audio: AudioSource,
    output: StrPath | None,
    options: Options,
    progress: Progress,
    *,
    landmarks: LandmarksSource | None = None,
    background: BackgroundSource | None = None,
) -> Result:
    """Makes one video. The keywords are what may name a file, which `options` never does."""
    stages, notices = model._stages, list[str]()
    output = _default_output(image, audio) if output is None else output
    target = choose_output(output, files_among(image, audio, landmarks, background))
    options = with_background(options, background, notices)
    portrait = Portrait.read(image)
    options = options.over(portrait.defaults)
    sound = open_audio(audio)
    avatar = portrait.avatar(stages, options.face, landmarks)
    shot = Shot(stages, avatar, options)
    stages.renderer()
    stages.animator()

    notices += [*shot.avatar.notices, *sound.notices, *shot.losses(target, options.fps, sound)]
    for notice in notices:
        progress.notice(notice)
    motion = perform(stages, avatar, sound, options, progress)
    return shot.write(target, motion, sound, progress, options.seed, notices)


@dataclass(frozen=True)
class Prepared:
    """What `talk prepare` made."""

    output: Path | None  # None if an avatar was only previewed
    preview: Path | None
    notices: list[str]


def run_prepare(
    model: Model,
    image: StrPath,
    output: StrPath | None,
    preview: StrPath | None,
    options: Options,
    *,
    landmarks: LandmarksSource | None = None,
    background: BackgroundSource | None = None,
) -> Prepared:
    """Writes an avatar whose defaults are the options given, and a picture of its points if that is asked for."""
    inputs = files_among(image, landmarks, background)
    changes = output is not None or options.given or landmarks is not None or background is not None
    only_looking = preview is not None and Path(image).suffix.lower() == ".avatar" and not changes
    output = f"{Path(image).stem}.avatar" if output is None else output
    target = None if only_looking else check_avatar_output(output, inputs)
    picture = None if preview is None else check_output(preview, inputs)
    if picture and picture.suffix.lower() not in _PREVIEW_FORMATS:
        raise InputError(f"{picture}: the preview is a picture, so give it a name that ends in .png or .jpg.")
    avatar = model._prepare(image, options, landmarks, background)
    # The preview takes its place only once the avatar has.
    with ExitStack() as pending:
        if picture:
            from talkinghead.face.preview import preview as draw

            scratch = pending.enter_context(replacing(picture))
            Image.fromarray(draw(avatar)).save(scratch, _PREVIEW_FORMATS[picture.suffix.lower()], quality=92)
        if target:
            avatar.save(target)
    return Prepared(target, picture, list(avatar.notices))


def _default_output(image: PortraitSource, audio: AudioSource) -> Path:
    if not isinstance(image, str | os.PathLike) or not isinstance(audio, str | os.PathLike):
        raise InputError("the output is named after the input files, and these are not files. Give an output path.")
    return Path(f"{Path(image).stem}_{Path(audio).stem}.mp4")
