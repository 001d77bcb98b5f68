"""Finds the part of each row of a frame in which the moved person may show."""

import cv2
import numpy as np
from numpy import float32

from talkinghead.render.kernels.compile import inline, kernel
from talkinghead.render.kernels.grid import cell_of

CELL = 0.025  # eye spans
MIN_CELL = 4  # pixels. Two cells around the person also count, which must hold the spline's ripple.


class Spans:
    """Roughly where the person is at rest. No source that lies elsewhere need be sampled."""

    def __init__(self, matte: np.ndarray, span: float) -> None:
        cell = max(MIN_CELL, round(CELL * span))
        near = cv2.dilate((matte > 0).view(np.uint8), np.ones((5 * cell, 5 * cell), np.uint8))
        whole = cv2.copyMakeBorder(near, 0, cell, 0, cell, cv2.BORDER_REPLICATE)
        self.cell, self.cells = cell, whole[cell // 2 :: cell, cell // 2 :: cell].copy()

    def of(self, sources: np.ndarray) -> np.ndarray:
        """For each row, the two columns between which a source may be in the person."""
        spans = np.empty((len(sources), 2), np.int64)
        _find_spans(sources, self.cells, self.cell, spans)
        return spans


@kernel
def _find_spans(sources: np.ndarray, cells: np.ndarray, cell: int, spans: np.ndarray) -> None:
    height, width, _ = sources.shape
    for top in range(0, height, cell):
        row, left, right = min(top + cell // 2, height - 1), 0, width
        while left < right and not _holds(cells, cell, sources, row, min(left + cell // 2, width - 1)):
            left += cell
        while left < right and not _holds(cells, cell, sources, row, max(right - cell // 2, 0)):
            right -= cell
        for row in range(top, min(top + cell, height)):
            spans[row, 0], spans[row, 1] = (left, right) if left < right else (0, 0)


@inline
def _holds(cells: np.ndarray, cell: int, sources: np.ndarray, row: int, column: int) -> bool:
    x = cell_of(sources[row, column, 0] / float32(cell), cells.shape[1] + 1)[0]
    y = cell_of(sources[row, column, 1] / float32(cell), cells.shape[0] + 1)[0]
    return cells[y, x] > 0
