"""Puts the head together."""

import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.formats.mesh.eyes import eye_part
from talkinghead.formats.mesh.face import LIDS, build_face
from talkinghead.formats.mesh.mouth import Mouth
from talkinghead.formats.mesh.part import Part
from talkinghead.formats.mesh.portrait import Portrait
from talkinghead.formats.mesh.skull import skin_parts


def build_head(rig: Rig, avatar: Avatar | None) -> list[Part]:
    """The avatar's head, facing forward, or else the rig's own in plain colours."""
    portrait = None if avatar is None else Portrait(avatar, rig)
    face = build_face(rig.neutral if portrait is None else portrait.head, rig)
    light = 1.0
    if portrait is not None:
        skin = portrait.at(portrait.image, portrait.pixels(face.seen[: lm.SKIN_COUNT]))
        light = float(np.clip(0.35 + np.percentile(skin.max(1), 90) / 320, 0.5, 1))
    eyes = [eye_part(face, side, portrait) for side in LIDS]
    return [*skin_parts(face, portrait), *eyes, *Mouth(face, light).parts()]
