"""From an avatar and a take to frames: the framing, the background, the camera and the marks around a scene."""

from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from talkinghead import __version__
from talkinghead.core.colour import TRANSPARENT
from talkinghead.core.options import Options
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar, Split
from talkinghead.render.head.reach import moving_box
from talkinghead.render.head.swing import Swing
from talkinghead.render.matte.people import without_others
from talkinghead.render.matte.split import split
from talkinghead.render.overlay.layout import Layout, face_box
from talkinghead.render.overlay.marks import Marks
from talkinghead.render.plane import FacePlane
from talkinghead.render.scene import Controls, Picture, Scene, Window
from talkinghead.render.shot.backdrop import Backdrop
from talkinghead.render.shot.background import Output, covering, joined, on_white, over, planes, premultiplied
from talkinghead.render.shot.camera import STREAM_SECONDS, Camera
from talkinghead.render.shot.padding import Padding
from talkinghead.render.shot.placing import is_cut_out, placed

if TYPE_CHECKING:
    from talkinghead.render.face import FaceLayer
    from talkinghead.render.renderer import Renderer

Drawer = Callable[[Mapping[str, float]], np.ndarray]
Finisher = Callable[[int, Sequence[Controls]], np.ndarray]


class Cast(NamedTuple):
    """The people in the part of the video that shows the portrait, apart from what is behind them."""

    people: np.ndarray  # at rest, as premultiplied RGBA
    plate: np.ndarray | None  # the portrait's own background, as RGB, if that is kept
    mask: np.ndarray | None  # the alpha of the portrait's own frame, if it has one
    layers: Sequence["FaceLayer"]
    moving: Window  # in which the layers draw the people anew

    def scene(self, behind: np.ndarray) -> Scene:
        scenery = over(self.people, behind)  # far from the head, a person stays still too
        scenery[self.moving] = behind[self.moving]
        return Scene(Picture(*planes(scenery)), self.layers)


class Shot:
    """An avatar as the options frame it, ready for any take. `company` are other faces of its picture that talk."""

    def __init__(self, avatar: Avatar, options: Options, company: Sequence[Avatar] = ()) -> None:
        self._framing = framing = placed(avatar, options, company)
        self.avatar, self.size, self.notices, self._options = avatar, framing.size, framing.notices, options
        background = options.background
        self._video = background if isinstance(background, Path) else None
        self._canvas = None  # what is behind a person who is cut out
        if is_cut_out(avatar, options):
            still = TRANSPARENT if background is None or isinstance(background, Path) else background
            self._canvas = covering(still, self.size)
        self.see_through = self._canvas is not None and not self._video and bool(self._canvas[..., 3].min() < 255)
        padded = framing.inner != self.size
        self._padding = Padding(avatar, framing, self._canvas, bars=options.fit == "pad") if padded else None
        self._layered = self._video is not None or options.camera != "still"
        self._parted, self._company = avatar.split, company
        self._cast: Cast | None = None

        faces = np.array([face_box(framing.shown(each.points)) for each in (avatar, *company)])
        self._faces = np.r_[faces[:, :2].min(0), faces[:, 2:].max(0)]
        self.layout = Layout(self.size, self._camera(self.size, (0, 0)).reach(faces)[None])
        self._marks = Marks(options, self.layout)

    def _camera(self, size: tuple[int, int], corner: tuple[int, int]) -> Camera:
        options = self._options
        return Camera(options.camera, size, self._faces - np.tile(corner, 2), options.seed, options.loop)

    @cached_property
    def _framed(self) -> tuple[Avatar, np.ndarray]:
        keep = self._options.background is None
        return self._framing.with_margin(self.avatar if keep else without_others(self.avatar))

    def _split(self, avatar: Avatar, neutral: np.ndarray) -> Split:
        """The one that the avatar came with, if this release made it for this framing."""
        (height, width, _), keep = avatar.image.shape, self._options.background is None
        # A camera moves all of the body against the background.
        box = (0, 0, width, height) if self._layered else moving_box(avatar, FacePlane(avatar.points, neutral))
        key, known = avatar.fingerprint(__version__, [int(side) for side in box], keep), self._parted
        if not (known and known.key == key and known.person.shape[:2] == (height, width)):
            known = self._parted = Split("", key, *split(avatar, neutral, box, keep))
        return known

    def lift(self, neutral: np.ndarray) -> None:
        """Parts the person from the background ahead of `cast`, which can be done while the renderer loads."""
        if self._parted is None:
            self._split(self._framed[0], neutral)

    def with_split(self, renderer: "Renderer") -> Avatar:
        """The avatar, with what spares a later run the most time."""
        parted = self._split(renderer.uncovered(self._framed[0])[0], renderer.rig.neutral)
        return replace(self.avatar, split=parted._replace(source=self.avatar.fingerprint()))

    def cast(self, renderer: "Renderer") -> Cast:
        """It is held here too, since another job's portrait may take its place in the renderer."""
        if self._cast is None:
            self._cast = renderer.kept(self._key(), lambda: self._new_cast(renderer))
        return self._cast

    def _key(self) -> str:
        settings = self._framing.inner, self._framing.crop, self._layered, self._options.background is None
        return self.avatar.fingerprint(*settings, *(each.points.tolist() for each in self._company))

    def _new_cast(self, renderer: "Renderer") -> Cast:
        neutral, (width, height), (avatar, (x, y)) = renderer.rig.neutral, self._framing.inner, self._framed
        left, top, right, bottom = box = moving_box(avatar, FacePlane(avatar.points, neutral))
        near, moving, view = avatar.cropped(*box), np.s_[top:bottom, left:right], np.s_[y : y + height, x : x + width]
        bare, fronts = renderer.uncovered(avatar)
        with ThreadPoolExecutor(1) as pool:  # the face takes about as long as all the rest
            face = pool.submit(renderer.face, bare.cropped(*box))
            if renderer.threads == 1:
                face.result()
            _, _, person, plate = self._split(bare, neutral)
            head = renderer.head(near, person[moving], np.array([left - x, top - y]), (width, height))
        mask = None if plate is None or avatar.alpha is None else avatar.alpha[view]
        layers = [replace(face.result(), head=head, fronts=fronts)]
        return Cast(person[view], None if plate is None else plate[view], mask, layers, head.window)

    def scene(self, renderer: "Renderer", alpha: bool) -> tuple[Scene, Output]:
        """The person as a layer over a still of their background, and what makes frames of its pictures."""
        cast = self.cast(renderer)
        behind = self._behind(cast, alpha)
        behind = behind[self._padding.box] if self._padding and cast.plate is None else behind
        return cast.scene(behind), Output(over(cast.people, behind), cast.moving, cast.mask, alpha)

    def _behind(self, cast: Cast, alpha: bool) -> np.ndarray:
        """Premultiplied RGBA: the portrait's own background, or one of the whole video's size."""
        if cast.plate is not None:
            return cv2.cvtColor(cast.plate, cv2.COLOR_RGB2RGBA)
        assert self._canvas is not None
        return premultiplied(self._canvas) if alpha else on_white(premultiplied(self._canvas))

    def _flat(self, renderer: "Renderer", alpha: bool) -> Finisher:
        """Over a background that stays as it is, the people are drawn straight onto it."""
        scene, output = self.scene(renderer, alpha)
        padded = self._padding.setter(output.still) if self._padding else np.asarray
        return lambda n, controls: padded(output.frame(scene.frame(controls)))

    def _in_layers(self, renderer: "Renderer", alpha: bool, fps: Fraction, seconds: float) -> Finisher:
        """Over one that moves, they are drawn apart, and the camera puts the two together."""
        cast, padding, corner = self.cast(renderer), self._padding, self._framing.corner
        behind, clear = self._behind(cast, alpha), np.zeros_like(cast.people)
        if cast.plate is None:
            camera, fades = self._camera(self.size, (0, 0)), padding.fades(cast.people, clear) if padding else []
            padding = None
        else:  # the camera moves within the portrait, and the padding stays
            camera, corner, fades = self._camera(self._framing.inner, corner), (0, 0), []
        scene, backdrop = cast.scene(clear), self._video and Backdrop(self._video, self.size, fps)
        output = Output(camera.seen(cast.people, corner, behind, 0, seconds), np.s_[:, :], cast.mask, alpha)
        padded = padding.setter(output.still) if padding else np.asarray

        def finished(n: int, controls: Sequence[Controls]) -> np.ndarray:
            people = joined(*scene.frame(controls))
            for strip, weight in fades:
                people[strip] = people[strip] * weight[..., None] + 0.5
            seen = camera.seen(people, corner, backdrop.frame(n) if backdrop else behind, float(n / fps), seconds)
            return padded(output.frame(Picture(*planes(seen))))

        return finished

    def finisher(self, renderer: "Renderer", alpha: bool, fps: Fraction, seconds: float) -> Finisher:
        """From a frame's number and each face's controls to the frame, RGBA if `alpha`. Threads may share it."""
        draw = self._in_layers(renderer, alpha, fps, seconds) if self._layered else self._flat(renderer, alpha)
        return lambda n, controls: self._marks.put_on(draw(n, controls))

    def frames(self, renderer: "Renderer", motion: Motion, alpha: bool) -> Generator[np.ndarray]:
        finished = self.finisher(renderer, alpha, motion.fps, motion.seconds)
        yield from renderer.frames(lambda n, controls: finished(n, [controls]), motion)

    def drawer(self, renderer: "Renderer", alpha: bool) -> Drawer:
        """From one frame of curves to its picture, for a stream."""
        finished, numbers = self.finisher(renderer, alpha, self._options.fps, STREAM_SECONDS), count()
        swing = Swing(float(self._options.fps))

        def draw(curves: Mapping[str, float]) -> np.ndarray:
            controls = Controls.of(curves)
            return finished(next(numbers), [controls._replace(lag=swing.lag(controls.pose))])

        return draw
