"""From a tracked video and a take for each person to finished frames."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.options import Options
from talkinghead.core.runtime import in_order
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import FLIP
from talkinghead.face.video.avatar import VideoAvatar
from talkinghead.face.video.track import EASE_SECONDS, Track, stretches
from talkinghead.render.overlay.layout import Layout, face_box
from talkinghead.render.overlay.marks import Marks
from talkinghead.render.scene import Controls
from talkinghead.render.video.dubber import Dubber
from talkinghead.render.video.framing import Framing
from talkinghead.render.video.playback import Playback

if TYPE_CHECKING:
    from talkinghead.render.renderer import Renderer
    from talkinghead.render.shot.shot import Drawer

READ_AHEAD = 10  # frames of a stream: playing backward, the decoder works in bursts
_FACE = np.array([[-0.8, 0.6, -0.2], [0.8, -1.25, -0.2]])  # two corners of a face, in head space


class VideoShot:
    """It stands where a `Shot` does. The avatars are people in the same video."""

    see_through = False

    def __init__(
        self, avatars: Sequence[VideoAvatar], options: Options, frames: int | None = None, stretch: range | None = None
    ) -> None:
        """`frames` is the output's length, if that is known. With `stretch`, only those of its frames are dubbed."""
        self.avatar, self._reel, self._fps, self._stretch = avatars[0], avatars[0].reel, options.fps, stretch
        self._tracks, self._frames = [_tracked(avatar) for avatar in avatars], frames
        self._framing = Framing(self.avatar.image.shape[1::-1], options)
        self.size, self.untagged = self._framing.size, self._reel.untagged
        self.notices = tuple(dict.fromkeys(notice for avatar in avatars for notice in avatar.notices))
        boxes = np.stack([self._boxes(track) for track in self._tracks], 1)
        self._corners = self._crops(boxes, np.array([face_box(avatar.points).reshape(2, 2) for avatar in avatars]))
        boxes = self._framing.place(boxes, self._corners[:, None, None]).reshape(len(boxes), -1, 4)
        if frames is None:
            usual = [np.nanmedian(person, 0) for person in boxes.swapaxes(0, 1)]
        self.layout = Layout(self.size, np.array([usual]) if frames is None else boxes[self.numbers(frames)])
        self._marks = Marks(options, self.layout)

    def _boxes(self, track: Track) -> np.ndarray:
        """(the clip's frames, 2, 2): two corners around the face, or NaN."""
        boxes, moments = np.full((self._reel.count, 2, 2), np.nan, np.float32), track.moments
        middle = moments["scale"][:, None] * (moments["rotation"] @ _FACE.mean(0)) + moments["shift"]
        corners = (middle[:, None] + moments["scale"][:, None, None] * (_FACE - _FACE.mean(0))) * FLIP
        boxes[track.first + np.flatnonzero(moments["run"])] = corners[moments["run"] > 0, :, :2]
        return boxes

    def _crops(self, boxes: np.ndarray, first: np.ndarray) -> np.ndarray:
        """For each of the clip's frames. A crop stands still, and takes a new place when the person does at a cut."""
        corners = np.tile(self._framing.corner((first.min((0, 1)) + first.max((0, 1))) / 2), (len(boxes), 1))
        if len(self._tracks) == 1 and self._stretch is None:
            runs, last = self._tracks[0].moments["run"], first[0]
            for run in (run for run in stretches(runs) if runs[run.start]):
                box = np.median(boxes[run, 0], 0)
                if not run.start or np.abs(box - last).max() > np.ptp(box[:, 0]) / 2:
                    corners[run.start :], last = self._framing.corner(box.mean(0)), box
        return corners

    def _playback(self, frames: float) -> Playback:
        pace, last = self._reel.fps / self._fps, self._reel.count - 1
        # The last picture is held for a sound that ends a moment after it.
        if (frames - 1) * pace <= last + EASE_SECONDS * self._reel.fps:
            return Playback(pace, last, last)
        stir = np.sum([track.moments["stir"] for track in self._tracks], 0)
        return Playback.turning(stir, self._reel.fps, pace, whole=self._stretch is not None)

    def numbers(self, frames: int) -> list[int]:
        """The clip's frame for each one of an output so long."""
        return list(map(self._playback(frames).__getitem__, range(frames)))

    def _strength(self, n: int) -> float:
        if self._stretch is None:
            return 1
        start, stop = self._stretch.start, self._stretch.stop  # at the video's own ends there is nothing to ease from
        inside = min(n + 1 - start if start else np.inf, stop - n if stop != self._frames else np.inf)
        return float(np.clip(inside / (EASE_SECONDS * self._fps), 0, 1))

    def _work(
        self, dubbers: list[Dubber], n: int, number: int, frame: np.ndarray, controls: Iterable[Controls]
    ) -> Callable[[], np.ndarray]:
        """What is left to do to that frame, on any thread."""
        steps = [each.at(number, values, self._strength(n), n) for each, values in zip(dubbers, controls, strict=True)]

        def finished() -> np.ndarray:
            for dub in filter(None, steps):
                dub(frame)
            return self._marks.put_on(self._framing.framed(frame, self._corners[number]))

        return finished

    def frames(self, renderer: Renderer, motion: Motion | Sequence[Motion], alpha: bool) -> Generator[np.ndarray]:
        takes = [motion] if isinstance(motion, Motion) else motion
        dubbers, pace = [Dubber(track, renderer) for track in self._tracks], self._fps / takes[0].fps
        # A format may hold fewer frames a second than were asked for.
        places = [int(n * pace) for n in range(takes[0].frames)]
        numbers = list(map(self._playback(places[-1] + 1).__getitem__, places))
        with closing(self._reel.frames(numbers)) as frames:
            controls = zip(*map(renderer.controls, takes), strict=True)
            parts = zip(places, numbers, frames, controls, strict=True)
            made = in_order(lambda work: work(), (self._work(dubbers, *part) for part in parts), renderer.threads)
            yield from (_opaque(frame) if alpha else frame for frame in made)

    def drawer(self, renderer: Renderer, alpha: bool) -> Drawer:
        """From one frame of curves to the loop's next picture, for a stream."""
        dubber, playback, lock = Dubber(self._tracks[0], renderer), self._playback(np.inf), threading.Lock()
        dubber.warm()
        parts: Iterator[tuple[int, np.ndarray]] = enumerate(self._reel.frames(playback[n] for n in count()))
        reader = ThreadPoolExecutor(1)
        ahead = deque(reader.submit(next, parts) for _ in range(READ_AHEAD))

        def draw(curves: Mapping[str, float]) -> np.ndarray:
            with lock:
                ahead.append(reader.submit(next, parts))
                n, frame = ahead.popleft().result()
                work = self._work([dubber], n, playback[n], frame, [Controls.of(curves)])
            return _opaque(work()) if alpha else work()

        return draw


def _tracked(avatar: VideoAvatar) -> Track:
    if avatar.track is None:
        raise InputError(f"{avatar.reel.name}: it has not been tracked. Make the avatar with model.prepare.")
    return avatar.track


def _opaque(frame: np.ndarray) -> np.ndarray:
    return np.dstack([frame, np.full(frame.shape[:2], 255, np.uint8)])
