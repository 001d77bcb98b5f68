"""Whom a job shows: a portrait, which is animated, or a clip, which is dubbed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from talkinghead.core.errors import InputError, advising
from talkinghead.core.job import Files, check_subject
from talkinghead.core.options import Options
from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.face.video.avatar import VideoAvatar
from talkinghead.pipeline.dubbing import Clip, is_clip
from talkinghead.pipeline.inputs import Portrait
from talkinghead.pipeline.loading import video_shot_class
from talkinghead.render.shot.shot import Shot

if TYPE_CHECKING:
    from talkinghead.render.video.shot import VideoShot

Subject = Portrait | Clip


def read_subject(files: Files, options: Options) -> Subject:
    """A video that is given as the image is a clip too."""
    if (files.image is None) == (files.video is None):
        raise InputError("give one of --image FILE and --video FILE.")
    dubs = files.video is not None or is_clip(files.image)
    check_subject(files, options, dubs)
    if not dubs:
        return Portrait.read(files.image)
    clip = Clip.read(files.subject)
    clip.check_start(options.start)
    return clip


def avatars_of(subject: Subject, faces: Sequence[int | None], files: Files, options: Options, rig: Rig) -> list[Avatar]:
    with advising("--face", "the face of --speaker" if files.speaker else "--face"):
        if isinstance(subject, Clip):
            return [*subject.avatars(rig, faces, options.start)]
        return [subject.avatar(rig, face, files.landmarks) for face in faces]


def shot_of(avatar: Avatar, options: Options) -> Shot | VideoShot:
    """For an avatar from `Model.prepare`, which has tracked a clip already."""
    check_subject(Files(), options, isinstance(avatar, VideoAvatar))
    return video_shot_class()([avatar], options) if isinstance(avatar, VideoAvatar) else Shot(avatar, options)
