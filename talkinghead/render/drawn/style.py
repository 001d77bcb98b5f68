"""Tells a drawing and an animal from a human face, since each needs its own mouth and lids."""

from enum import Enum, auto

import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.moulding import five_of, with_eyes
from talkinghead.face.sketch import Sketch
from talkinghead.render.masks import blurred, grey

FUR = 0.025  # the median contrast of fine detail on the cheeks and the nose
ROUND_EYE = 0.62  # its height over its width


class Style(Enum):
    PHOTO = auto()  # paintings and 3D renders too
    FLAT = auto()
    ANIMAL = auto()


def style_of(avatar: Avatar) -> Style:
    sketch = Sketch(avatar.image, five_of(avatar.points))
    if sketch.flat:
        return Style.FLAT
    if avatar.head_outline is None:  # the tracker has seen a human
        return Style.PHOTO
    light = grey(sketch.cheeks) + 0.02
    furry = np.median(np.abs(light / blurred(light, 1.5) - 1)) > FUR
    lids = (lm.LEFT_UPPER_LID + lm.LEFT_LOWER_LID, lm.RIGHT_UPPER_LID + lm.RIGHT_LOWER_LID)
    width, height = np.sum([np.ptp(sketch.places(avatar.points[lid, :2]), axis=0) for lid in lids], 0)
    # A turned head has its eyes closer together in the picture.
    frontal = sketch.distance / np.linalg.norm(avatar.points[lm.LEFT_IRIS] - avatar.points[lm.RIGHT_IRIS])
    muzzle = frontal * sketch.mouth[1] > 1.45 or sketch.five[4, 1] < 1.3 * sketch.mouth[1]  # long, or hardly a chin
    return Style.ANIMAL if furry and (frontal * height > ROUND_EYE * width or muzzle) else Style.PHOTO


def with_drawn_eyes(avatar: Avatar) -> np.ndarray:
    """The mesh that the tracker gave a drawing, with its human lids moved to where the pixels have them."""
    sketch = Sketch(avatar.image, five_of(avatar.points))
    return with_eyes(avatar.points, sketch, [sketch.eye_outline(side) for side in (0, 1)])
