"""Whether something is in front of a mouth. The segmenter finds things, and the hand tracker what is skin itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.tracker import HandFinder
from talkinghead.face.video.follower import Covering
from talkinghead.render.front.cover import covered
from talkinghead.render.masks import distance_to
from talkinghead.render.plane import FacePlane, Grid

if TYPE_CHECKING:
    from talkinghead.render.renderer import Renderer

VIEW = Grid.over(-1.6, -0.6, 1.6, 2.6, 1 / 64)  # of the face plane
FINGER = 0.08  # eye spans from a joint to its skin


def covering(renderer: Renderer) -> Covering:
    """For one thread."""
    finder = HandFinder()

    def share(frame: np.ndarray, points: np.ndarray) -> float:
        plane, hidden = FacePlane(points, renderer.rig.neutral), np.zeros((VIEW.rows, VIEW.columns), np.uint8)
        for joints in finder.hands((255 * plane.crop(frame, VIEW)).astype(np.uint8)):
            cv2.fillConvexPoly(hidden, cv2.convexHull(joints.round().astype(np.int32)), (1,))
        lips = plane.points[None, lm.LIPS]
        by_hand = VIEW.sample(distance_to(hidden > 0), lips) * VIEW.step < FINGER
        return float((by_hand | (covered(renderer.segmenter, plane, frame).at(lips) > 0.5)).mean())

    return share
