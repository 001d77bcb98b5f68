"""Dubbing: opens a clip, finds its people, tracks what will be shown of it, and fits a performance into it."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import check_input
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.core.take.motion import Motion
from talkinghead.face.rig import Rig
from talkinghead.face.store import holds_video, read_avatar
from talkinghead.face.video.avatar import VideoAvatar
from talkinghead.face.video.track import ABSENT, CLEAR, HIDDEN, PROFILE, Track, stretches
from talkinghead.face.video.tracking import first_sight, tracks_of
from talkinghead.media import container
from talkinghead.media.audio import open_audio
from talkinghead.media.footage import VIDEO_SUFFIXES
from talkinghead.media.image import is_picture
from talkinghead.media.reel import Reel
from talkinghead.media.splice import spliced
from talkinghead.pipeline.loading import covering, video_shot_class
from talkinghead.pipeline.performance import Performance

if TYPE_CHECKING:
    from talkinghead.render.renderer import Renderer
    from talkinghead.render.video.shot import VideoShot

Made = TypeVar("Made", bound=Performance)

AROUND_SECONDS = 4.0  # are tracked beyond what is dubbed, for a frame with resting lips and one with teeth
_WHY = {ABSENT: "not in view", PROFILE: "in profile", HIDDEN: "covered"}
_TIMES_SHOWN = 8
_VIDEO_SUFFIXES = VIDEO_SUFFIXES | {".mts"}


def is_clip(source: object) -> bool:
    """Whether it is a video, or an avatar that was prepared from one. An animated picture is a picture."""
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
        return isinstance(source, VideoAvatar)
    path = Path(source)
    if is_picture(path):
        return False
    contents = container.probe(path)
    # FFmpeg also opens stills that Pillow does not know, but those have no length.
    return (
        holds_video(path)
        or path.suffix.lower() in _VIDEO_SUFFIXES
        or (contents.video and (contents.seconds or 0) > 0.1)
    )


@dataclass(frozen=True, eq=False)
class Clip:
    """A video that has been checked. Finding its faces is slow, so that waits until all else has been checked too."""

    reel: Reel
    prepared: VideoAvatar | None = None

    @classmethod
    def read(cls, source: object) -> Clip:
        if isinstance(source, str | os.PathLike) and holds_video(check_input(source)):
            source = read_avatar(Path(source))
        if isinstance(source, VideoAvatar):
            return cls(source.reel, source)
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"video must be a path or an avatar prepared from one, not a {type(source).__name__}.")
        path, name = Path(source), os.fspath(source)
        if container.probe(path).playlist:
            raise InputError(f"{name}: this is a playlist. Give the video itself.")
        if path.suffix.lower() == ".avatar":
            read_avatar(path)
            raise InputError(f"{name}: this avatar is of a portrait, so it belongs to --image.")
        return cls(Reel.open(path, name))

    @property
    def name(self) -> str:
        return self.reel.name

    @property
    def defaults(self) -> Mapping[str, object]:
        return {"fps": self.reel.fps, **(self.prepared.defaults if self.prepared else {})}

    def check_start(self, start: float | None) -> None:
        if start is not None and start >= self.reel.seconds:
            raise InputError(f"{self.name}: it ends at {self.reel.seconds:.2f} s, before {start:g} s. Lower --from.")

    def avatars(self, rig: Rig, faces: Sequence[int | None], start: float | None = None) -> list[VideoAvatar]:
        """Those faces, from the left where they are first seen together. None is the largest, or the avatar's."""
        self.check_start(start)
        if self.prepared and list(faces) == [None]:
            return [self.prepared]
        found = first_sight(self.reel, faces, int((start or 0) * self.reel.fps), rig.neutral)
        return [VideoAvatar(**vars(replace(each, defaults=self.defaults)), reel=self.reel) for each in found]


def prepared(avatar: VideoAvatar, renderer: Renderer, progress: Progress) -> VideoAvatar:
    """With the whole of its video tracked."""
    if avatar.track:
        return avatar
    whole = range(avatar.reel.count)
    (avatar,) = _tracked([avatar], whole, renderer, progress)
    return replace(avatar, notices=(*avatar.notices, *_passed(avatar, whole, "the face")))


def dubbed(
    avatars: Sequence[VideoAvatar],
    made: Made,
    options: Options,
    renderer: Renderer,
    progress: Progress,
    notices: list[str],
) -> tuple[VideoShot, Made]:
    """The shot, and the performance as it lies in it. With `options.start`, that replaces a stretch of the sound."""
    reel, fps, stretch = avatars[0].reel, options.fps, None
    first = round((options.start or 0) * fps)
    frames = end = first + made.motion.frames
    if options.start is not None:
        stretch, frames = range(first, end), max(end, round(reel.count * fps / reel.fps))
        made = _inserted(made, reel, options.start, first, frames)
    shown = range(min(int(first * reel.fps / fps), reel.count - 1), math.ceil(end * reel.fps / fps))
    around = round(AROUND_SECONDS * reel.fps)
    if shown.stop > reel.count:
        shown = range(reel.count)
    needed = range(max(shown.start - around, 0), min(shown.stop + around, reel.count))
    avatars = avatars if avatars[0].track else _tracked(avatars, needed, renderer, progress)
    for number, avatar in enumerate(avatars):
        who = f"the face of speaker {list(made.takes)[number]}" if len(avatars) > 1 else "the face"
        notices += [notice for notice in _passed(avatar, shown, who) if notice not in avatar.notices]
    shot = video_shot_class()(avatars, options, frames, stretch)
    # A thumbnail is chosen by the take, so that has the clip's own blinks.
    for avatar, take in zip(avatars, made.takes.values() or [made.motion], strict=True):
        assert avatar.track
        shut = avatar.track.moments["eyes"].take(np.array(shot.numbers(frames)) - avatar.track.first, mode="clip")
        take.curves |= {"eyeBlinkLeft": shut, "eyeBlinkRight": shut.copy()}
    return shot, made


def _tracked(
    avatars: Sequence[VideoAvatar], numbers: range, renderer: Renderer, progress: Progress
) -> list[VideoAvatar]:
    def advance(done: int) -> None:
        progress.advance("Tracking", done, len(numbers))

    advance(0)
    tracks = tracks_of(avatars[0].reel, avatars, numbers, renderer.rig.neutral, covering(renderer), advance)
    return [replace(avatar, track=track) for avatar, track in zip(avatars, tracks, strict=True)]


def _passed(avatar: VideoAvatar, shown: range, who: str) -> list[str]:
    """A notice for each reason for which frames pass through, with their times. If they all do, that is refused."""
    track, reel = avatar.track, avatar.reel
    assert isinstance(track, Track)
    states, notices = track.moments["state"][shown.start - track.first : shown.stop - track.first], []
    if not (states == CLEAR).any():
        why = " or ".join(why for state, why in _WHY.items() if state in states)
        end = float(shown.stop / reel.fps)
        raise InputError(f"{reel.name}: {who} is {why} until {end:.1f} s. Give a video that shows the mouth.")
    for state, why in _WHY.items():
        parts = [part for part in stretches(states) if states[part.start] == state]
        times = [[float((shown.start + n) / reel.fps) for n in (part.start, part.stop)] for part in parts]
        listed = ", ".join(f"{start:.2f} to {end:.2f} s" for start, end in times[:_TIMES_SHOWN])
        if times:
            more = f" and {len(times) - _TIMES_SHOWN} more times" if len(times) > _TIMES_SHOWN else ""
            notices.append(f"{reel.name}: {who} is {why} from {listed}{more}, so the picture there is not dubbed.")
    return notices


def _inserted(made: Made, reel: Reel, start: float, first: int, frames: int) -> Made:
    def placed(take: Motion) -> Motion:
        curves = {name: np.pad(curve, (first, frames - first - take.frames)) for name, curve in take.curves.items()}
        return Motion(take.fps, curves, [(begin + start, end + start, label) for begin, end, label in take.phonemes])

    old, motion = open_audio(reel.path) if reel.has_sound else None, placed(made.motion)
    end = start + (made.sound or made.motion).seconds
    words = made.words and [replace(word, start=word.start + start, end=word.end + start) for word in made.words]
    return replace(
        made,
        motion=motion,
        takes={face: placed(take) for face, take in made.takes.items()},
        sound=spliced(old, made.sound, start, end, motion.seconds),
        words=words,
        heard=motion.phonemes,
    )
