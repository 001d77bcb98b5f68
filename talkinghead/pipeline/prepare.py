"""The job of `talk prepare`: an avatar's file, and a picture of its points."""

import os
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from talkinghead.core.errors import InputError
from talkinghead.core.files.outputs import together
from talkinghead.core.files.paths import StrPath, check_avatar_output, check_output
from talkinghead.core.job import Files
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.face.avatar import Avatar
from talkinghead.face.preview import preview as draw
from talkinghead.face.video.avatar import VideoAvatar
from talkinghead.pipeline.loading import telling_of_compiling
from talkinghead.pipeline.model import Model
from talkinghead.render.matte.people import without_others
from talkinghead.render.shot.shot import Shot

_PREVIEW_FORMATS = (".png", ".jpg", ".jpeg")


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
    image, inputs = str(files.subject), files.on_disk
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
            _stored(model, avatar, progress).save(outputs.add(path, named=output is not None))
    notices = list(avatar.notices)
    if isinstance(avatar, VideoAvatar) and not only_looking:
        notices.append(f"{image}: the avatar holds this whole video, with its sound and anyone else in it.")
    elif avatar.others and not only_looking:
        notices.append(f"{image}: the other people were painted out of the avatar. Another --face needs the photo.")
    return Prepared(None if only_looking else outputs.renamed.get(path, path), picture, notices)


def _stored(model: Model, avatar: Avatar, progress: Progress) -> Avatar:
    """A portrait is split from its background now, as its defaults frame it, so that no video has to wait for that."""
    if isinstance(avatar, VideoAvatar):
        return avatar
    with telling_of_compiling(progress, "the networks"):
        return Shot(without_others(avatar), Options().settled(avatar.defaults)).with_split(model._load.renderer())
