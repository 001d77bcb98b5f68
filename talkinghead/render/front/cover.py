"""Finds what covers a face: a microphone, a hand, a strand of hair, dark glasses."""

from typing import NamedTuple

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.render.front.network import STEP, VIEW, Segmenter
from talkinghead.render.masks import distance_to
from talkinghead.render.plane import FacePlane, Layer

SURE = 0.97  # to take a beard or a shadow off a face is worse than to miss a thing
LEAST_AREA = 0.004  # square eye spans of the face that a thing must surely cover


class Cover(NamedTuple):
    """On VIEW."""

    things: np.ndarray  # the number of the thing that covers each place, or 0
    chance: np.ndarray  # that it is covered
    behind: np.ndarray  # a soft guess at the face there, as RGB from 0 to 1


def find_cover(segmenter: Segmenter, plane: FacePlane, image: np.ndarray) -> Cover:
    chance, behind = segmenter(plane.crop(image, VIEW))
    count, things = cv2.connectedComponents((chance > 0.5).view(np.uint8))
    moves = VIEW.mask(plane.points[lm.OVAL]) & (VIEW.ys[:, None] > plane.points[lm.LEFT_BROW_MIDDLE, 1])
    areas = np.bincount(things[moves & (chance > SURE)], minlength=count) * STEP**2
    things *= np.take(areas > LEAST_AREA, things.astype(np.intp))
    return Cover(things, chance * (distance_to(things > 0) < 3), behind)


def covered(segmenter: Segmenter, plane: FacePlane, image: np.ndarray) -> Layer:
    """How surely something is in front of each place of the face plane. All is 0 for a clear face."""
    return VIEW.layer(find_cover(segmenter, plane, image).chance)
