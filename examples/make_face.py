"""Makes face.png: a composite of similar synthetic portraits, so that it shows nobody.

    python examples/make_face.py FOLDER

FOLDER holds portraits from faker-js/assets-person-portrait (CC0), named as in the training data's stills/faker.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.interpolate import RBFInterpolator

from talkinghead.face import landmarks as lm
from talkinghead.face.finding import prepare
from talkinghead.face.geometry import smoothstep
from talkinghead.media.image import read_image

SIDE = 640
# The first gives hair, clothes and background too.
PORTRAITS = {"female_68": 0.34, "female_72": 0.3, "female_2": 0.2, "female_47": 0.16}


def aligned(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    affine, _ = cv2.estimateAffinePartial2D(points, target, method=cv2.LMEDS)
    return points @ affine[:, :2].T + affine[:, 2]


def warped(image: np.ndarray, points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The picture with `points` brought to `target`."""
    pixels = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), -1).reshape(-1, 2)
    sources = RBFInterpolator(target, points, smoothing=60)(pixels).reshape(SIDE, SIDE, 2).astype(np.float32)
    return cv2.remap(image.astype(np.float32), *cv2.split(sources), cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def composite(folder: Path, portraits: dict[str, float]) -> np.ndarray:
    images = [read_image(folder / f"{name}.jpg") for name in portraits]
    images[0] = cv2.resize(images[0], (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    meshes = [prepare(image, None, name).points[:, :2].copy() for image, name in zip(images, portraits, strict=True)]
    shares = np.array(list(portraits.values()))
    shape = np.tensordot(shares, [aligned(mesh, meshes[0]) for mesh in meshes], 1)
    frame = np.array([(x, y) for x in (0, SIDE / 2, SIDE) for y in (0, SIDE / 2, SIDE) if (x, y) != (SIDE / 2,) * 2])
    base = warped(images[0], np.vstack([meshes[0], frame]), np.vstack([shape, frame]))
    face = np.tensordot(shares, [warped(*pair, shape) for pair in zip(images, meshes, strict=True)], 1).astype("f")
    face += 0.5 * (face - cv2.GaussianBlur(face, (0, 0), 1.2))  # averaging cancels pores and lashes

    inside = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [shape[lm.OVAL].round().astype(np.int32)], (1,))
    mask = smoothstep(cv2.distanceTransform(inside, cv2.DIST_L2, 5), 8, 26)[..., None]
    # The first portrait's broad light, so that the face matches its neck.
    light = cv2.GaussianBlur((base - face) * mask, (0, 0), 25) / (cv2.GaussianBlur(mask, (0, 0), 25)[..., None] + 1e-4)
    return (base + mask * (face + 0.7 * light - base)).clip(0, 255).round().astype(np.uint8)


if __name__ == "__main__":
    Image.fromarray(composite(Path(sys.argv[1]), PORTRAITS)).save(Path(__file__).with_name("face.png"))
