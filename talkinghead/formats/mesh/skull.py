"""Carries the face's outline on over the hair and ears that the portrait shows, and closes the head behind them."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.formats.mesh.face import Face
from talkinghead.formats.mesh.part import Colour, Part, Texture, lattice, sheet
from talkinghead.formats.mesh.portrait import Portrait

PLAIN_SKIN = (0.72, 0.66, 0.62)
ARC = np.linspace(0, np.pi / 2, 6)[1:, None, None]  # the rings, from the face to the skull's widest or on to its back
WIDEST_Z, BACK_Z = -0.9, -1.8
MAX_CROWN, MAX_SIDE = 0.9, 0.4  # how far the head may go beyond the face's outline, in eye spans
BALD_CROWN, BALD_SIDE = 0.5, 0.04
MATTE_MARGIN = 0.02


def skin_parts(face: Face, portrait: Portrait | None) -> list[Part]:
    oval = face.rest[lm.OVAL]
    rise = _outward(oval)[:, 1]
    skin: Texture | Colour = PLAIN_SKIN
    hair = PLAIN_SKIN
    if portrait is None:
        reach = _above_jaw(oval) * (BALD_SIDE + rise.clip(0) ** 4 * (BALD_CROWN - BALD_SIDE))
    else:
        seen, reach = face.seen[lm.OVAL], _reach(portrait, face.seen[lm.OVAL])
        # What lies under the jaw is not in the picture, so the skin at its edge is drawn out over it.
        hidden = seen - 0.08 * np.sin(ARC) * _outward(seen)
        around = portrait.pixels(hidden + _above_jaw(seen)[:, None] * (_rings(seen, reach) - hidden))
        pixels = portrait.pixels(face.seen)
        if portrait.far_side:
            pixels = pixels[_near_twins(face.twins, face.seen, portrait.far_side)]
            near = _near_twins(-np.arange(len(seen)) % len(seen), seen, portrait.far_side)
            around, reach = around[:, near], reach[near]
        skin = Texture(portrait.image, np.vstack([pixels, *around]))
        hair = tuple(np.median(portrait.at(portrait.image, around[2:, rise > 0.3]), (0, 1)) / 255)

    rings = _rings(oval, reach)
    numbers = len(face.rest) + np.arange(rings[..., 0].size).reshape(rings.shape[:2])
    triangles = np.vstack([face.triangles, lattice(np.vstack([lm.OVAL, numbers]), closed=True)])
    ring_moves = (face.moves[:, None, lm.OVAL] * np.cos(ARC)).reshape(len(face.moves), -1, 3)
    front = Part("Skin", np.vstack([face.rest, *rings]), triangles, np.concatenate([face.moves, ring_moves], 1), skin)
    middle = rings[-1].mean(0)
    dome = middle + np.cos(ARC) * (rings[-1] - middle) + np.sin(ARC) * (0, 0, BACK_Z - WIDEST_Z)
    back = np.concatenate([rings[-1:], dome])
    still = np.zeros((len(face.moves), back[..., 0].size, 3))
    return [front, Part("Back", back.reshape(-1, 3), sheet(back, closed=True), still, hair)]


def _near_twins(twins: np.ndarray, points: np.ndarray, far_side: float) -> np.ndarray:
    """Each point's own number, or on the far side of a turned head that of its mirror image."""
    return np.where(far_side * (points[:, 0] - points[twins, 0]) > 0, twins, np.arange(len(points)))


def _outward(oval: np.ndarray) -> np.ndarray:
    rays = (oval - oval.mean(0)) * (1, 1, 0)
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)


def _above_jaw(oval: np.ndarray) -> np.ndarray:
    """Below the ears lie neck and clothes, which do not turn with the head."""
    return smoothstep(_outward(oval)[:, 1], -0.55, -0.05)


def _rings(oval: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """(rings, oval, 3), out by `reach` and back to the skull's widest. Under the jaw they rise toward the neck."""
    outward = _outward(oval)
    backward = -0.25 * outward * smoothstep(outward[:, 1:2], -0.3, -0.9)
    backward[:, 2] = np.minimum(WIDEST_Z - oval[:, 2], -0.1)
    return oval + np.sin(ARC) * outward * reach[:, None] + (1 - np.cos(ARC)) * backward


def _reach(portrait: Portrait, oval: np.ndarray) -> np.ndarray:
    """How far the person goes on beyond each point of the face's outline."""
    outward, steps = _outward(oval), np.linspace(0, MAX_CROWN + MATTE_MARGIN, 96)
    pixels = portrait.pixels(_rings(oval, np.zeros(len(oval)))[-1] + steps[:, None, None] * outward)
    within = ((pixels >= 0) & (pixels < portrait.image.shape[1::-1])).all(-1)
    inside = np.minimum.accumulate(within & portrait.at(portrait.person, pixels))
    limits = _above_jaw(oval) * (MAX_SIDE + smoothstep(outward[:, 1], 0.1, 0.95) * (MAX_CROWN - MAX_SIDE))
    reach = np.clip(inside.sum(0) * steps[1] - MATTE_MARGIN, 0, limits)
    return gaussian_filter1d(median_filter(reach, 3, mode="wrap"), 0.8, mode="wrap")
