"""Where the picture's edge cuts through the person, makes up a little more of them to move in."""

import cv2
import numpy as np

from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred, remap

MAX_SLANT = 2.0  # pixels along the edge for each one out from it
SKULL_WIDTH = 1.6  # eye spans
ALIKE_LEVELS = (14, 36)  # colours that differ by less are one material, and by more are not


def _beyond(strip: np.ndarray, span: float, narrowing: int) -> np.ndarray:
    """The rows outside an edge, from those inside it. Both start at the edge."""
    inside = strip.astype(np.float32)
    smooth = blurred(inside, max(0.008 * span, 0.8))
    inward, along = (cv2.Sobel(smooth, cv2.CV_32F, *order, scale=1 / 8) for order in ((0, 1), (1, 0)))
    near = slice(len(strip) // 2 + 1)
    cross, square = (blurred((a * along)[near].sum(2).mean(0)[None], 0.15 * span) for a in (inward, along))
    slant = (cross / (square + 0.5)).clip(-MAX_SLANT, MAX_SLANT)

    # Lines go on as they ran, so a shoulder keeps its slope.
    out, x = np.indices(strip.shape[:2], np.float32)
    out += 0.5
    at_edge, mirrored = np.dstack([x - slant * out, 0 * out]), np.dstack([x - 2 * slant * out, out - 0.5])
    edge = remap(blurred(inside[:1], max(0.004 * span, 0.5)), at_edge)
    # The mirror image has the texture. It ends at the first other material, whose outline would show twice.
    unlike = np.abs(remap(smooth, mirrored) - remap(smooth, at_edge)).max(2)
    same = smoothstep(np.maximum.accumulate(unlike), *ALIKE_LEVELS[::-1])[..., None]
    rows = edge + same * (remap(inside, mirrored, cv2.INTER_NEAREST) - edge)
    allowed = inside[:1, :, 3]  # never wider than the cut
    for row in rows:
        allowed = np.minimum(row[:, 3], cv2.erode(allowed, np.ones((1, 2 * narrowing + 1), np.uint8)))
        row *= allowed.T / np.maximum(row[:, 3:], 1)
    return rows.round().astype(np.uint8)


def continued(cut_out: np.ndarray, margin: int, span: float) -> np.ndarray:
    """Premultiplied RGBA with `margin` more pixels on each side."""
    # The less of the crown the top edge takes off, the sooner it closes: by so many pixels from each side in a row.
    closing = int(np.clip(SKULL_WIDTH * span / (1 + (cut_out[0, :, 3] > 128).sum()), 1, 3))
    for narrowings in ((closing, 0), (0, 0)):
        padded = cv2.copyMakeBorder(cut_out, margin, margin, 0, 0, cv2.BORDER_REFLECT)
        for side, narrowing in zip((padded, padded[::-1]), narrowings, strict=True):
            cut = side[margin, :, 3].any()
            side[margin - 1 :: -1] = _beyond(side[margin : 2 * margin], span, narrowing) if cut else 0
        cut_out = cv2.transpose(padded)
    return cut_out
