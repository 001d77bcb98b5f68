"""Several people who talk in one still picture, each a layer with its own head, eyes and mouth."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

import cv2
import numpy as np

from talkinghead.core.options import Options
from talkinghead.core.runtime import in_order
from talkinghead.core.take.motion import Motion
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import eye_span, smoothstep
from talkinghead.render.head.reach import moving_box
from talkinghead.render.head.turn import Head
from talkinghead.render.masks import distance_to, remap
from talkinghead.render.matte.people import territory
from talkinghead.render.matte.split import split
from talkinghead.render.plane import FacePlane
from talkinghead.render.scene import Controls
from talkinghead.render.shot.background import over
from talkinghead.render.shot.shot import Cast, Shot
from talkinghead.render.warp import Warp

if TYPE_CHECKING:
    from talkinghead.render.renderer import Renderer

GIVE = 0.9  # eye spans from someone else, within which a person's motion dies away
LEAST_MOTION = 0.25  # the share that is left to a head which touches another
OVERLAP = 0.05  # eye spans that both have, so that a moving jaw opens no slit between them
SOLID = 250  # an alpha


class GroupShot(Shot):
    def __init__(self, avatars: Sequence[Avatar], options: Options) -> None:
        super().__init__(avatars[0], options, avatars[1:])
        self._avatars = avatars
        self.notices = tuple(dict.fromkeys([*self.notices, *(notice for each in avatars for notice in each.notices)]))
        # A larger face is nearer.
        self._order = sorted(range(len(avatars)), key=lambda index: float(eye_span(avatars[index].points)))

    def _new_cast(self, renderer: Renderer) -> Cast:
        keep, neutral, (width, height) = self._options.background is None, renderer.rig.neutral, self._framing.inner
        # The margin around the crop depends on the face, and all must share one picture.
        first, (x, y) = self._framing.with_margin(self.avatar)
        avatars = [self._moved(self._avatars[index]) for index in self._order]
        image, fronts = first.image, []
        for avatar in avatars:
            bare, things = renderer.uncovered(replace(avatar, image=image))
            image = bare.image
            fronts.append(things)
        avatars = [replace(avatar, image=image) for avatar in avatars]
        boxes = np.array([moving_box(avatar, FacePlane(avatar.points, neutral)) for avatar in avatars])
        (left, top), (right, bottom) = boxes[:, :2].min(0).tolist(), boxes[:, 2:].max(0).tolist()
        box = left, top, right, bottom
        moving, view = np.s_[top:bottom, left:right], np.s_[y : y + height, x : x + width]
        lifted = (0, 0, first.image.shape[1], first.image.shape[0]) if self._layered else box
        parts = list(in_order(lambda avatar: split(avatar, neutral, lifted, keep), avatars, renderer.threads))
        people, rooms, plate = _shared(avatars, parts)
        layers = []
        for avatar, person, room, things in zip(avatars, people, rooms, fronts, strict=True):
            near = avatar.cropped(*box)
            head = _HeldHead(
                near, neutral, person[moving], np.array([left - x, top - y]), (width, height), room[moving]
            )
            layers.append(replace(renderer.face(near), head=head, fronts=things))
        mask = None if plate is None or first.alpha is None else first.alpha[view]
        together = reduce(over, people[::-1])[view]
        return Cast(together, None if plate is None else plate[view], mask, layers, head.window)

    def _moved(self, avatar: Avatar) -> Avatar:
        """In the first speaker's crop."""
        framed = self._framing.with_margin(replace(avatar, points=self.avatar.points))[0]
        scale = np.ptp(framed.points, axis=0) / np.ptp(self.avatar.points, axis=0)
        return replace(framed, points=(avatar.points - self.avatar.points[0]) * scale + framed.points[0])

    def frames(self, renderer: Renderer, motion: Motion | Sequence[Motion], alpha: bool) -> Generator[np.ndarray]:
        takes = [motion] if isinstance(motion, Motion) else motion
        finished = self.finisher(renderer, alpha, takes[0].fps, takes[0].seconds)
        controls = zip(*(renderer.controls(takes[n]) for n in self._order), strict=True)
        yield from in_order(lambda numbered: finished(*numbered), enumerate(controls), renderer.threads)


def _shared(
    avatars: Sequence[Avatar], parts: Sequence[tuple[np.ndarray, np.ndarray | None]]
) -> tuple[list[np.ndarray], list[np.ndarray], np.ndarray | None]:
    """Each one's own part of what was lifted off the picture, their eye spans from anyone else, and one background."""
    claims = np.stack([territory(avatar) for avatar in avatars])
    owner, people, rooms, plate = claims.argmax(0), [], [], avatars[0].image.copy()
    for index, (avatar, claim, (person, behind)) in enumerate(zip(avatars, claims, parts, strict=True)):
        own, solid, span = owner == index, person[..., 3] > SOLID, eye_span(avatar.points)
        people.append(person * (own | (solid & (distance_to(own) < OVERLAP * span)))[..., None])
        rooms.append(distance_to(solid & ~(own & (claim > 0))) / span)
        if behind is not None:
            plate[own] = behind[own]
    return people, rooms, None if parts[0][1] is None else plate


class _HeldHead(Head):
    """Where one person touches another, nothing is known of what lies behind: there both stay, and the rest gives."""

    def __init__(
        self,
        avatar: Avatar,
        neutral: np.ndarray,
        cut_out: np.ndarray,
        corner: np.ndarray,
        size: tuple[int, int],
        room: np.ndarray,
    ) -> None:
        """`room` has the eye spans from each of the avatar's pixels to someone else."""
        super().__init__(avatar, FacePlane(avatar.points, neutral), cut_out, corner, size)
        free = float(remap(room, avatar.points[None, lm.OVAL, :2].astype(np.float32)).min())
        self._share = float(np.clip(free / GIVE, LEAST_MOTION, 1))
        self._held = cv2.merge([smoothstep(remap(room, self.nodes), GIVE, 0).astype(np.float32)] * 2)

    def warp(self, controls: Controls) -> Warp:
        lag = None if controls.lag is None else self._share * controls.lag
        warp = super().warp(controls._replace(pose=self._share * controls.pose, lag=lag))
        warp.nodes += self._held * (self.nodes - warp.nodes)
        return warp
