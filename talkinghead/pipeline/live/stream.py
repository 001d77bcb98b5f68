"""`Stream`: chunks of sound in, frames or curves out."""

import math
import threading
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from talkinghead.core.clock import FPS
from talkinghead.core.directing.cues import Cue
from talkinghead.core.errors import InputError
from talkinghead.core.options import Options
from talkinghead.core.take.curves import CURVES
from talkinghead.core.take.parts import parse_parts
from talkinghead.face.avatar import Avatar
from talkinghead.motion.generate import Animator
from talkinghead.motion.live import cueing
from talkinghead.motion.live.performer import Performer
from talkinghead.motion.transfer.camera import Camera
from talkinghead.pipeline.live.samples import Samples, mono, parse_rate, rgb
from talkinghead.render.shot.shot import Drawer


class Stream:
    """A face that speaks sound as it arrives. Make one with `Model.stream`. Any thread may cue or interrupt it.

    The sound is the clock: frame `n` belongs to second `n / fps` of it, and is out at most 240 ms of sound later.
    """

    def __init__(
        self,
        animator: Animator,
        drawer: Callable[[], Drawer] | None,
        avatar: Avatar | None,
        options: Options,
        rate: int,
        *,
        curves: bool,
    ) -> None:
        self.rate: int = parse_rate(rate)
        self.fps: Fraction = options.fps
        self.notices: list[str] = list(avatar.notices) if avatar else []
        self._drawer, self._curves = drawer, curves or avatar is None
        self._performer = Performer(animator, avatar, options, self.rate)
        self._camera = Camera(animator.rig)
        self._performer.driven = self._camera.over
        self._lock, self._looking = threading.Lock(), threading.Lock()
        self._samples, self._frames, self._closed = 0, 0, False
        self._recent = np.zeros((0, len(CURVES)), np.float32)
        if not self._curves:
            self.draw({"eyeBlinkLeft": 0.5, "eyeLookInLeft": 0.5})  # each part is slow at first, and would be late

    def feed(self, samples: Samples) -> list[Any]:
        """The frames that this sound settles: uint8 arrays, or else dicts of each curve's value.

        `samples` are floats or integers, (samples,) or (samples, channels), or the bytes of 16-bit mono PCM.
        """
        sound = mono(samples)
        with self._lock:
            self._check_open()
            self._samples += len(sound)
            frames = self._settled(sound)
        return self._finished(frames)

    def close(self) -> list[Any]:
        """The frames that are still owed for the sound fed. After that, the stream takes no more."""
        with self._lock:
            owed = 0 if self._closed else math.ceil(self._samples * self.fps / self.rate) - self._frames
            self._closed = True
            frames: list[dict[str, float]] = []
            while len(frames) < owed:
                frames += self._settled(np.zeros(self.rate // FPS, np.float32))
        return self._finished(frames[:owed])

    def cue(self, cues: cueing.LiveCues) -> list[str]:
        """Plays tags, a direction in words, or cues as a cue file holds them, and gives any notices.

        Their times count from the end of the sound fed so far.
        """
        notices = list[str]()
        read = self.read(cues, notices)
        with self._lock:
            self._check_open()
            self._performer.cueing.add(read, self._samples / self.rate, self._performer.frames)
        return notices

    def see(self, picture: np.ndarray, parts: str | Iterable[str] | None = None) -> bool:
        """Takes the motion at the end of the sound fed so far from a camera's picture, and says if it shows a face.

        `picture` is uint8 RGB. `parts` are some of lips, head, eyes and brows. The others follow the sound.
        """
        chosen, pixels, frame = parse_parts(parts), rgb(picture), round(self._samples * FPS / self.rate)
        self._check_open()
        with self._looking:  # not the other lock, so that sound can be fed meanwhile
            if (curves := self._camera.watcher.curves(pixels)) is None:
                return False
            with self._lock:
                self._camera.add(frame, curves, chosen)
        return True

    def read(self, cues: cueing.LiveCues, notices: list[str]) -> list[Cue]:
        """The cues that `cue` would play, without playing them."""
        return cueing.read(cues, notices)

    def interrupt(self) -> None:
        """Stops speaking: sound that has no frames yet becomes silence, and every cue ends but the present emotion."""
        with self._lock:
            self._performer.interrupt()

    def draw(self, curves: Mapping[str, float]) -> np.ndarray:
        """The picture for one frame of curves, for a caller who needs both or who must skip frames."""
        return self._draw(curves)

    @cached_property
    def _draw(self) -> Drawer:
        if self._drawer is None:
            raise InputError("this stream has no face to draw. Give model.stream an avatar.")
        return self._drawer()

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("the stream is closed. Start another with model.stream.")

    def _settled(self, sound: np.ndarray) -> list[dict[str, float]]:
        frames = []
        for rows in self._performer.feed(sound):
            self._recent = np.vstack([self._recent[-2:], rows])
            end = self._performer.frames
            numbers = range(self._frames, math.floor((end - 1) * self.fps / FPS) + 1)
            if self.fps != FPS:  # as a take is resampled
                places = [float(number * FPS / self.fps - end) for number in numbers]
                rows = scipy.interpolate.PchipInterpolator(np.arange(-len(self._recent), 0), self._recent)(places)
            frames += [dict(zip(CURVES, row, strict=True)) for row in rows.tolist()]
            self._frames = numbers.stop
        return frames

    def _finished(self, frames: list[dict[str, float]]) -> list[Any]:
        return frames if self._curves else [self.draw(curves) for curves in frames]
