"""What drawn mouths and eyes share: telling marks from skin, wiping them off, and drawing in the artist's line."""

from dataclasses import dataclass

import cv2
import numpy as np

from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred, distance_to, grey, opened, with_alpha
from talkinghead.render.plane import Grid

SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Pen:
    colour: np.ndarray  # RGB from 0 to 1
    weight: float  # eye spans
    blur: float  # eye spans: an enlarged drawing is soft, and a crisp line in it would stand out


def marks_on(crop: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Where something is drawn. A blush or a cel's shadow is still skin, and the white of an eye is not."""
    different = np.linalg.norm(crop - skin, axis=-1) > 0.24 * np.linalg.norm(skin) + 0.02
    return different | opened(crop.min(-1) > skin.min() + 0.07, 3)  # a thin halo is only ringing


def shaded_skin(crop: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Skin in a warm shadow, which can be as far from its lit colour as pink lips are."""
    red, green, blue = np.moveaxis(crop / (skin + 0.02), -1, 0)
    return (red > 0.85) & (red > green) & (green > 0.5) & (np.abs(green - blue) < 0.14)


def tint(layer: np.ndarray, colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A premultiplied layer with a flat RGB `colour` laid over it."""
    alpha = alpha.astype(np.float32, copy=False)
    paint = cv2.transform(alpha, np.append(colour, 1)[:, None])
    return cv2.add(cv2.multiply(layer, cv2.merge([1 - alpha] * 4)), paint)


def filled_from(crop: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The crop, with all that is not `known` filled smoothly from what is."""
    weight = known.astype(np.float32)[..., None]
    if min(known.shape) <= 2:
        mean = (crop * weight).sum((0, 1)) / weight.sum() if weight.any() else crop.mean((0, 1))
        return np.broadcast_to(mean, crop.shape)
    share = cv2.pyrDown(weight)
    coarse = filled_from(cv2.pyrDown(crop * weight) / np.maximum(share, 1e-6)[..., None], (4 * share).clip(0, 1))
    return crop * weight + cv2.pyrUp(np.ascontiguousarray(coarse), dstsize=known.shape[::-1]) * (1 - weight)


def smoothed(mask: np.ndarray) -> np.ndarray:
    """Its coverage, without the steps and specks of a threshold."""
    return smoothstep(blurred(mask.astype(np.float32), 2), 0.25, 0.7)


def wipe(plate: np.ndarray, mask: np.ndarray, margin: float, keep: np.ndarray | None = None) -> np.ndarray:
    """A premultiplied layer that shows `plate` over `mask` and `margin` samples around it."""
    alpha = smoothstep(distance_to(mask), 1.6 * margin, margin)
    if keep is not None:
        alpha *= 1 - smoothed(keep)
    return with_alpha(plate, alpha)


def lay(pixels: np.ndarray, layer: np.ndarray) -> None:
    """Lays a premultiplied RGBA layer, from 0 to 1, over uint8 `pixels`."""
    through = cv2.cvtColor(1 - layer[..., 3], cv2.COLOR_GRAY2RGB)
    under = cv2.multiply(pixels, through, dtype=cv2.CV_32F)
    pixels[:] = cv2.convertScaleAbs(cv2.scaleAdd(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), 255, under))


def blur_of(crop: np.ndarray, mask: np.ndarray, step: float) -> float:
    """The Gaussian that would make a sharp edge as soft as the sharpest ones under `mask`."""
    light = grey(crop)
    slope = np.hypot(*np.gradient(light))[mask]
    return float(np.clip(step * np.ptp(light[mask]) / (2.5 * slope.max() + 1e-6), 0.5 * step, 0.012))


def darkest(colours: np.ndarray) -> np.ndarray:
    """Of (n, 3) colours, leaving out the very darkest, which resampling has overshot."""
    return colours[np.argsort(colours.sum(1))[len(colours) // 50 : len(colours) // 12 + 1]].mean(0)


def shape_on(grid: Grid, outline: np.ndarray) -> np.ndarray:
    """The coverage, from 0 to 1, of a polygon."""
    corners = (grid.index(outline) * 2**SUBPIXEL_BITS).round().astype(np.int32)
    canvas = np.zeros((grid.rows, grid.columns), np.uint8)
    return cv2.fillPoly(canvas, [corners], (255,), cv2.LINE_AA, SUBPIXEL_BITS).astype(np.float32) / 255


def stroke_on(grid: Grid, run: np.ndarray, weights: float | np.ndarray) -> np.ndarray:
    """The coverage, from 0 to 1, of a line with round ends, and with one weight or one for each point."""
    points = (grid.index(run) * 2**SUBPIXEL_BITS).round().astype(int).tolist()
    # OpenCV's smooth lines come out about a sample wider than asked.
    widths = np.broadcast_to(np.round(np.divide(weights, grid.step) - 1), len(run)).clip(1).astype(int).tolist()
    canvas = np.zeros((grid.rows, grid.columns), np.uint8)
    for start, end, width in zip(points, points[1:], widths, strict=False):
        cv2.line(canvas, start, end, (255,), width, cv2.LINE_AA, SUBPIXEL_BITS)
    return canvas.astype(np.float32) / 255
