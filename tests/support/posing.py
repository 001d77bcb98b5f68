"""Poses a face alone, without its head or background, and draws faces to pose."""

from dataclasses import replace

import numpy as np
from helpers import ROOT
from PIL import Image, ImageDraw

from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.face.markfile import POINTS
from talkinghead.face.rig import Rig, sides
from talkinghead.render.eyes.network import LidPainter
from talkinghead.render.face import face_of
from talkinghead.render.head.steady import Steady
from talkinghead.render.mouth.network import Look
from talkinghead.render.mouth.shape import Shape
from talkinghead.render.scene import Controls, Picture, Scene

RIG = Rig.load(ROOT / "checkpoints" / "rig")
SHAPE, LOOK = Shape.read(ROOT / "checkpoints" / "mouth_shape"), Look.read(ROOT / "checkpoints" / "mouth_look")
LIDS = LidPainter.read(ROOT / "checkpoints" / "lids")
SKIN, INK, HAIR = (250, 205, 120), (20, 40, 110), (150, 30, 40)
MARKS = dict(zip(POINTS, ([95, 105], [161, 105], [100, 170], [156, 170], [128, 230]), strict=True))


def shapes_of(**values):
    shapes = np.zeros(len(SHAPES), np.float32)
    for name, value in values.items():
        shapes[[SHAPES.index(side) for side in sides(name)]] = value
    return shapes


def controls(breath=0, **values):
    pose = np.array([values.pop(name, 0) for name in POSE], np.float32)
    return Controls(shapes_of(**values), pose, breath, 0)


def layer_of(avatar):
    layer = face_of(avatar, RIG, SHAPE, LOOK, LIDS)
    return replace(layer, head=Steady(avatar.image, layer.plane.span))


def opaque(image):
    return Picture(image, np.full(image.shape[:2], 255, np.uint8))


def drawer(avatar):
    scene = Scene(opaque(avatar.image), [layer_of(avatar)])
    return lambda **values: scene.frame([controls(**values)]).colours


def cartoon(eyes="round", mouth="line", skin=SKIN, ink=INK, fringe=False):
    """A flat face of 256 px, which MARKS fits."""
    picture = Image.new("RGB", (1024, 1024), "white")
    pen = ImageDraw.Draw(picture)

    def box(x, y, across, down):
        return [4 * n for n in (x - across, y - down, x + across, y + down)]

    pen.ellipse(box(128, 128, 90, 102), skin, ink, 12)
    for x in (95, 161):
        if eyes == "round":
            pen.ellipse(box(x, 105, 20, 22), "white", ink, 12)
        pen.ellipse(box(x, 105, 6, 7), ink)
    if mouth == "line":
        pen.arc(box(128, 158, 33, 24), 30, 150, ink, 12)
    else:
        pen.chord(box(128, 170, 29, 28), 0, 180, (110, 20, 20), ink, 12)
        pen.rectangle(box(128, 176, 22, 3), "white")
    if fringe:
        pen.polygon([(280, 160), (440, 160), (350, 440)], HAIR)
    return np.array(picture.resize((256, 256), Image.Resampling.BOX))


def near(pixels, colour, levels=40):
    return np.abs(pixels.astype(int) - colour).max(-1) < levels
