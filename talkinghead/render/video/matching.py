"""Makes a reference's pixels belong in another frame: their exact place, light, blur and grain."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred, grey, remap

Sampler = Callable[[np.ndarray], np.ndarray]  # from places in the frame to the reference's grey there

# In eye spans. The views of nose and chin are left, top, right and bottom.
STEP, NOSE, CHIN = 0.02, (-0.24, -0.14, 0.24, 0.14), (-0.26, -0.2, 0.26, 0.12)
MAX_OFFSET, CHIN_REACH = 0.05, 0.1
CHIN_DOUBT = 0.05  # a correlation that is lower by so much is e times less likely
BLACK = 8  # grey levels that are added before a ratio is taken
FOREIGN = (0.45, 0.75)  # the logarithm of a ratio of colours that no fold of skin explains
LIGHT_CELLS = (2.5, 8.0)  # the spreads over which light is carried in from the rim
SAME_BLUR = 1.15  # the measure of blur wanders by this factor with pose and blinks
_GRAIN_SIDE = 256


@cache
def _view(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.dstack(np.meshgrid(*(np.arange(a, b + STEP / 2, STEP) for a, b in ((left, right), (top, bottom)))))


def softly(image: np.ndarray, span: float) -> np.ndarray:
    """In grey, and blurred for sampling at STEP."""
    return blurred(grey(image).astype(np.float32), 0.6 * STEP * span)


def nose_offset(frame: np.ndarray, known: Sampler, centre: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """How many pixels from where it is expected the nose is, by the steps of Lucas and Kanade.

    The mesh's place for the head shakes by a part of a pixel, and leans with the mouth. The nose's pixels do not.
    `axes` has the pixels of an eye span across the face and down it.
    """
    view = _view(*NOSE)
    wanted, offset = _detail(known(centre + view @ axes)), np.zeros(2)
    slopes = np.stack(np.gradient(wanted)[::-1], -1).reshape(-1, 2)
    weighted = slopes * np.outer(*(np.hanning(n + 2)[1:-1] for n in wanted.shape)).reshape(-1, 1) ** 0.5
    solve = STEP * np.linalg.solve(weighted.T @ slopes + 0.2 * np.eye(2), weighted.T)
    for _ in range(3):
        seen = _detail(remap(frame, (centre + (view + offset) @ axes).astype(np.float32)))
        offset = np.clip(offset + solve @ (wanted - seen).ravel(), -MAX_OFFSET, MAX_OFFSET)
    return offset @ axes


def chin_drop(frame: np.ndarray, known: Sampler, centre: np.ndarray, axes: np.ndarray, guess: float) -> float:
    """The chin's eye spans below the reference's. The mesh's `guess` falls short, above all in a beard."""
    left, top, right, bottom = CHIN
    tall = _view(left, top - CHIN_REACH, right, bottom + CHIN_REACH) + (0, guess)
    seen, wanted = remap(frame, (centre + tall @ axes).astype(np.float32)), known(centre + _view(*CHIN) @ axes)
    scores = cv2.matchTemplate(np.diff(seen, axis=0), np.diff(wanted, axis=0), cv2.TM_CCOEFF_NORMED)
    offsets = STEP * ((np.arange(4 * len(scores)) + 0.5) / 4 - len(scores) / 2)
    scores = cv2.resize(scores, (1, len(offsets)), interpolation=cv2.INTER_CUBIC)[:, 0]
    # A mean and not the best, so that it does not jump between two near matches.
    weights = np.exp((scores - scores.max()) / CHIN_DOUBT - 2 * np.square(offsets / CHIN_REACH))
    return guess + float(weights @ offsets / weights.sum() * smoothstep(scores.max(), 0.2, 0.5))


def _detail(view: np.ndarray) -> np.ndarray:
    detail = view - blurred(view, 3)
    return detail / (detail.std() + 0.5)


def light(seen: np.ndarray, known: np.ndarray, skin: np.ndarray, replaced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gain that gives the `known` face the light of the one `seen`, and where either has something in front.

    The gain is read on the rim of what is replaced, since the skin within still has the old speech's folds.
    """
    ratio = cv2.log(cv2.divide(seen + np.float32(BLACK), known + np.float32(BLACK)))
    usual = np.median(ratio[skin > 0.5], 0) if (skin > 0.5).any() else np.zeros(3, np.float32)
    ratio -= usual
    foreign = smoothstep(np.maximum.reduce(cv2.split(np.abs(ratio))), *FOREIGN)
    foreign = blurred(cv2.dilate(cv2.medianBlur(foreign, 3), np.ones((3, 3), np.uint8)), 0.7)
    weight = skin * (1 - foreign) * (1.05 - replaced) * smoothstep(blurred(replaced, 2), 0, 0.05)
    sums = np.dstack([ratio * weight[..., None], weight]).astype(np.float32)
    sums = blurred(sums, LIGHT_CELLS[0]) + 0.1 * blurred(sums, LIGHT_CELLS[1])
    return cv2.exp(usual + sums[..., :3] / (sums[..., 3:] + np.float32(1e-4))), foreign


def sharp_enough(image: np.ndarray, shrink: float) -> np.ndarray:
    """Without the detail that would alias when it is sampled `shrink` times as sparsely."""
    return image if shrink < 1.3 else blurred(image, 0.4 * np.sqrt(shrink**2 - 1))


def softened(image: np.ndarray, wanted: np.ndarray, own: np.ndarray) -> np.ndarray:
    """With the blur that it lacks along x and y. A head that moves is blurred along its way."""
    across, down = np.sqrt(np.maximum(wanted**2 - (SAME_BLUR * own) ** 2, 0.01)).tolist()
    return image if max(across, down) < 0.3 else blurred(image, across, down)


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_GRAIN_SIDE,) * 2, np.float32)


def grained(image: np.ndarray, strength: float, seed: int) -> np.ndarray:
    """With grain that is new in every frame. The reference's own stands still, and resampling has dulled it."""
    if strength < 0.4:
        return image
    rows, columns = (
        np.random.default_rng([seed, side]).integers(_GRAIN_SIDE) + np.arange(side) for side in image.shape[:2]
    )
    noise = strength * _noise().take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
    return cv2.add(image, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
