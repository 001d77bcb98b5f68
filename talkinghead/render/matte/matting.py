"""From a rough silhouette to the person's opacity, hair by hair, and to their own colours at the edge.

PyMatting has a solver for this, but compiles all that it has on its first import, for 55 s of CPU and 470 MB, and
costs each later run 0.65 s.
"""

import cv2
import numpy as np
import scipy

from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import distance_to, grey, joined_to
from talkinghead.render.matte.fill import spread

INWARD, OUTWARD = 0.09, 0.3  # eye spans from the silhouette's edge within which it may be wrong
GAP_DEPTH = 0.55  # the same for gaps in the hair
NEARNESS = 0.22  # the difference of colour that counts as much as an eye span of distance
SAMPLES = 5000  # of each side's colours
NOISE = 0.02


def _nearest(features: np.ndarray, among: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """The likest nearby colour of `among` for each pixel that is asked for."""
    known = features[among]
    known = known[np.random.default_rng(0).permutation(len(known))[:SAMPLES]]
    index = scipy.spatial.cKDTree(known).query(features[asked], min(3, len(known)), eps=1)[1].reshape(asked.sum(), -1)
    return known[index, :3].mean(1)


def _guess(
    image: np.ndarray, rough: np.ndarray, inside: np.ndarray, outside: np.ndarray, span: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each unsure pixel's opacity as a mixture of colours from either side, and the trust that it deserves."""
    unsure = ~inside & ~outside
    features = np.dstack([image, *np.indices(rough.shape, np.float32) * (NEARNESS / span)])
    near = distance_to(unsure) < 0.25 * span + 2
    front = _nearest(features, inside & near, unsure)
    back = _nearest(features, outside & near, unsure)
    pixels, apart = image[unsure], front - back
    contrast = np.linalg.norm(apart, axis=1)
    mixture = (((pixels - back) * apart).sum(1) / (contrast**2 + 1e-6)).clip(0, 1)
    misfit = np.linalg.norm(pixels - back - mixture[:, None] * apart, axis=1)
    trust = smoothstep(contrast, NOISE, 0.25) * np.exp(-((misfit / (NOISE + 0.12 * contrast)) ** 2))
    # Far from the silhouette, a colour like the person's is more often a thing behind them than a lock of hair.
    away = distance_to(rough > 0.5)[unsure] / span
    trust *= 1 - mixture * smoothstep(away, 0.03, OUTWARD) * 0.9
    trust *= 1 - (1 - mixture) * smoothstep(rough[unsure], 0.8, 1) * 0.8
    trust *= 0.15 + 0.85 * np.abs(2 * mixture - 1) ** 2
    prior = 0.08 * np.abs(2 * rough[unsure] - 1) + 0.005
    return (trust * mixture + prior * (rough[unsure] > 0.5)) / (trust + prior), trust + prior


def _laplacian(image: np.ndarray, unsure: np.ndarray) -> "scipy.sparse.csr_matrix":
    """Levin, Lischinski and Weiss's: in each 3 by 3 window, opacity should be a linear function of colour."""
    width = unsure.shape[1]
    touched = cv2.dilate(unsure.astype(np.uint8), np.ones((3, 3), np.uint8))
    touched[[0, -1]] = touched[:, [0, -1]] = 0
    offsets = (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel()
    windows = (np.flatnonzero(touched)[:, None] + offsets).astype(np.int32)
    colours = image.reshape(-1, 3)[windows].astype(np.float64)
    colours -= colours.mean(1, keepdims=True)
    across = colours.transpose(0, 2, 1)
    entries = np.eye(9) - 1 / 9 - colours @ np.linalg.inv(across @ colours + 1e-4 * np.eye(3)) @ across
    places = np.repeat(windows, 9, axis=1).ravel(), np.tile(windows, 9).ravel()
    return scipy.sparse.csr_matrix((entries.astype(np.float32).ravel(), places), shape=(unsure.size, unsure.size))


def _solved(
    image: np.ndarray, inside: np.ndarray, unsure: np.ndarray, guess: np.ndarray, trust: np.ndarray, steps: int
) -> np.ndarray:
    matte, free = inside.astype(np.float32), np.flatnonzero(unsure)
    rows = _laplacian(image, unsure)[free]
    system = (rows[:, free] + scipy.sparse.diags(trust)).astype(np.float32)
    wanted = (trust * guess - rows @ matte.ravel()).astype(np.float32)
    scaling = scipy.sparse.diags(1 / system.diagonal())
    matte[unsure] = scipy.sparse.linalg.cg(
        system, wanted, guess.astype(np.float32), maxiter=steps, M=scaling, atol=1e-4
    )[0]
    return matte.clip(0, 1)


def _seen_through(
    image: np.ndarray, rough: np.ndarray, hair: np.ndarray, outside: np.ndarray, span: float
) -> np.ndarray:
    """Where a plain background shows between locks of hair that the silhouette takes for solid."""
    back = spread(image, outside)
    unlike = np.linalg.norm(image - back, axis=2)
    rough_back = np.linalg.norm(image - cv2.blur(back, (9, 9)), axis=2, keepdims=True).clip(max=0.1)
    plain = spread(rough_back, outside)[..., 0] < 0.03
    # It tells nothing where the person has much the same colour.
    contrast = spread(unlike[..., None], (rough > 0.7) & (unlike > 0.3))[..., 0]
    alike = hair & (contrast > 0.42) & (unlike < 0.27 * contrast)
    if alike[rough > 0.9].sum() > 0.15 * hair[rough > 0.9].sum():  # it is the hair's own colour
        return np.zeros_like(hair)
    light = back.max(2) > 0.4  # a dark gap cannot be told from a shadow, and passes for one
    return alike & plain & light & (distance_to(rough < 0.5) < GAP_DEPTH * span)


def _keyed(image: np.ndarray, matte: np.ndarray, hair: np.ndarray, span: float) -> np.ndarray:
    """Before a plain background, the edge of the hair is no more opaque than its colour is unlike the background's."""
    behind, depth = distance_to(matte > 0.02) > 0.03 * span, distance_to(matte < 0.5) / span
    back = spread(image, behind)
    unlike = np.linalg.norm(image - back, axis=2, keepdims=True)
    detail = np.linalg.norm(image - cv2.blur(back, (9, 9)), axis=2, keepdims=True).clip(max=0.1)
    contrast = spread(unlike, depth > 0.08)[..., 0]
    most = ((unlike[..., 0] - NOISE) / (0.65 * contrast).clip(0.05, 0.33)).clip(0, 1)
    applies = smoothstep(spread(detail, behind)[..., 0], 0.03, 0.015) * smoothstep(contrast, 0.25, 0.4)
    applies *= smoothstep(depth, 0.16, 0.08) * cv2.blur(hair.astype(np.float32), (5, 5))
    return matte - applies * (matte - most).clip(0)


def opacity(image: np.ndarray, rough: np.ndarray, hair: np.ndarray, span: float, careful: bool) -> np.ndarray:
    """From 0 to 1. `rough` is how surely each pixel is the person's, and `hair` is where there may be gaps in them.

    `span` is the eye span in pixels. A `careful` matte is solved again, closer to the edge that was found.
    """
    colours = image.astype(np.float32) / 255
    inside, clear = distance_to(rough < 0.7) > INWARD * span, distance_to(rough > 0.4)
    # Gaps, as between an arm and the body, can be narrower than the band.
    middle = (clear > 0.08 * span) & (clear >= cv2.dilate(clear, np.ones((5, 5), np.uint8)) - 0.5)
    outside = (clear > OUTWARD * span) | middle
    if not outside.any():
        return rough
    gaps = _seen_through(colours, rough, hair, outside, span)
    inside &= distance_to(gaps) > 0.05 * span
    rough = np.where(gaps, 0, rough).astype(np.float32)
    matte = rough
    for last in (False, True) if careful else (True,):
        unsure = ~inside & ~outside
        if not (inside.any() and unsure.any()):
            break
        guess, trust = _guess(colours, rough, inside, outside, span)
        matte = _solved(colours, inside, unsure, guess, 0.1 * trust, 80 if careful else 35)
        if not last:  # a haze that spreads from the edge is background
            fine = matte - cv2.medianBlur((255 * matte).astype(np.uint8), 2 * round(0.03 * span) + 3) / 255
            outside |= distance_to((matte > 0.7) | (fine > 0.12)) > 0.03 * span + 1
    matte = ((matte - 0.08) / 0.84).clip(0, 1)
    return _keyed(colours, matte, hair, span) if careful else matte


def earrings(image: np.ndarray, matte: np.ndarray, below_ears: np.ndarray, span: float) -> np.ndarray:
    """The opacity of thin bright things that hang there, which the segmenter does not see."""
    smooth, away = cv2.medianBlur(image, 2 * round(0.045 * span) + 3), distance_to(matte > 0.5) / span
    # A notch in the outline is thin too, but has the background's colour.
    back = spread(smooth, (away > 0.05) & (matte < 0.1)).round().astype(np.uint8)
    thin = np.minimum(*(grey(cv2.subtract(image, other)) for other in (smooth, back)))
    busy = spread(cv2.dilate(thin, np.ones((3, 3), np.uint8)).clip(max=40)[..., None], away > 0.4)[..., 0]
    strength = smoothstep(thin, 10 + 2 * busy, 30 + 3 * busy) * (away > 0)
    pieces = cv2.dilate((strength > 0.2).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    kept = joined_to(pieces, away < 0.08, 4) & joined_to(pieces, away > 0.06, 4) & ~joined_to(pieces, ~below_ears, 4)
    return (strength * kept).astype(np.float32)


def foreground(image: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """The person's own colours, with the old background taken out of the pixels that mix the two."""
    front, back = spread(image, smoothstep(matte, 0.85, 1)), spread(image, smoothstep(matte, 0.1, 0))
    alpha = matte[..., None]
    misfit = image - alpha * front - (1 - alpha) * back
    return (front + alpha * misfit / (alpha**2 + 0.5 * (1 - alpha) ** 2)).clip(0, 255)
