"""Fills the holes in a picture from what lies around them."""

import cv2
import numpy as np

from talkinghead.render.masks import blurred, distance_to, remap, resized, shrunk
from talkinghead.render.plane import pixel_places

DIRECTIONS = 16
FILL_SPAN = 48  # pixels for each eye span, at which lines are followed
FILL_REACH = 0.7  # eye spans; a hole is never seen deeper than this


def spread(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(height, width, channels) `values` where `known` is 1, running smoothly on into where it is 0."""

    def filled(weighted: np.ndarray, weight: np.ndarray) -> np.ndarray:
        weighted = np.atleast_3d(weighted)
        if max(weight.shape) == 1:
            return weighted / max(weight.item(), 1e-12)
        around = cv2.pyrUp(filled(cv2.pyrDown(weighted), cv2.pyrDown(weight)), dstsize=weight.shape[::-1])
        trust = np.maximum(weight, 0.25)[..., None]
        return weighted / trust + around.reshape(weighted.shape) * (1 - weight[..., None] / trust)

    weight = known.astype(np.float32)
    return filled(values.astype(np.float32) * weight[..., None], weight)


def _lines(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """The structure tensor (xx, xy, yy) of what is known, carried into the hole and scaled to a trace under 1."""
    across, down = (cv2.Sobel(image, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    tensor = np.dstack([(across * across).sum(2), (across * down).sum(2), (down * down).sum(2)])
    tensor = blurred(spread(tensor, distance_to(hole) > 2), 3)
    return tensor / (tensor[..., :1] + tensor[..., 2:] + 4)


def _along_lines(image: np.ndarray, hole: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Draws the surroundings into the hole along their own lines. Also gives each pixel's step out of the hole."""
    smooth = spread(image, ~hole)
    steps = np.zeros((*hole.shape, 2), np.float32)
    depth = distance_to(~hole)
    rows, columns = np.nonzero(hole & (depth < reach))
    xx, xy, yy = _lines(smooth, hole)[rows, columns].T
    angles = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    dx, dy = np.cos(angles, dtype=np.float32)[:, None], np.sin(angles, dtype=np.float32)[:, None]
    length = np.ones((DIRECTIONS, len(rows)), np.float32)
    for _ in range(9):  # a ray can safely advance by its distance from the hole's edge
        x = np.rint(columns + dx * length).astype(np.int32).clip(0, hole.shape[1] - 1)
        y = np.rint(rows + dy * length).astype(np.int32).clip(0, hole.shape[0] - 1)
        left = depth[y, x]
        length += left
    crossing = xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy
    weights = (left == 0) / ((length + 2) * (crossing + 0.04)) ** 4
    total = weights.sum(0) + 1e-12
    drawn = np.einsum("dn,dnc->nc", weights, smooth[y, x]) + 1e-12 * smooth[rows, columns]
    smooth[rows, columns] = drawn / total[:, None]
    best = weights.argmax(0)
    steps[rows, columns] = np.hstack([dx[best], dy[best]]) * length[best, np.arange(len(rows)), None]
    return smooth, steps


def painted_out(image: np.ndarray, hole: np.ndarray, span: float) -> np.ndarray:
    """The picture with the hole filled: lines run on straight, and the grain is borrowed from next to the hole."""
    if hole.all() or not hole.any():
        return image
    size = image.shape[1::-1]
    small = shrunk(image, FILL_SPAN / span)
    scale = size[0] / small.shape[1]
    small_hole = resized(hole.astype(np.float32), small.shape[1::-1]) > 0
    if small_hole.all():
        return image
    smooth, steps = _along_lines(small, small_hole, round(FILL_REACH * span / scale) + 1)
    smooth = resized(blurred(smooth, 0.7), size)
    grain = (image - smooth).clip(-20, 20) * ~hole[..., None]
    mirrored = pixel_places(hole.shape) + 2 * scale * cv2.resize(steps, size, interpolation=cv2.INTER_NEAREST)
    fill = (smooth + remap(grain, mirrored, cv2.INTER_NEAREST)).clip(0, 255).round().astype(np.uint8)
    return np.where(hole[..., None], fill, image)
