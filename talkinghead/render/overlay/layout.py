"""Where there is room in a video's frame: inside the platforms' safe area, and off the faces."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

HAIR = 0.45  # from the top of the face mesh to the crown, in heights of the mesh

_TALL = 1.5  # height over width, from which a video is shown under a feed's buttons and text
# Shares of the frame that are kept clear: left, top, right and bottom.
_FEED_MARGINS, _MARGINS = (0.12, 0.14, 0.12, 0.22), (0.05, 0.05, 0.05, 0.06)
_FEED_FOOT = 0.74  # of the height: where captions end in a tall video, unless the face pushes them down
_MOTION = np.array([-0.1, -0.06, 0.1, 0.12])  # how far turns, nods and the jaw take each side, in sizes of the face
_CORNERS = 0.15  # of the width of a face's box: an oval leaves them empty, so a mark may reach into them
_APART = 0.04  # between captions and a mark, of the video's shorter side
_SHOULDER = 0.5  # widths of the face that captions keep away from its sides


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def widened(self, by: float) -> "Box":
        return self._replace(left=self.left - by, right=self.right + by)

    def overlap(self, other: "Box") -> float:
        across = min(self.right, other.right) - max(self.left, other.left)
        return max(across, 0) * max(min(self.bottom, other.bottom) - max(self.top, other.top), 0)


def is_tall(size: tuple[int, int]) -> bool:
    return size[1] >= _TALL * size[0]


def face_box(points: np.ndarray) -> np.ndarray:
    """Left, top, right and bottom of what a face with those landmarks may cover as it talks."""
    low, high = points[:, :2].min(0), points[:, :2].max(0)
    return np.r_[low, high] + _MOTION * np.tile(high - low, 2)


@dataclass(frozen=True, eq=False)
class Layout:
    size: tuple[int, int]  # the video's width and height
    faces: np.ndarray  # (frames or 1, people, 4): each one's `face_box`, or NaN while they are out of view
    taken: list[Box] = field(default_factory=list)  # by marks, which add themselves

    @property
    def safe(self) -> Box:
        (width, height), (left, top, right, bottom) = self.size, _FEED_MARGINS if is_tall(self.size) else _MARGINS
        return Box(left * width, top * height, (1 - right) * width, (1 - bottom) * height)

    def reach(self, frames: slice = np.s_[:]) -> dict[int, Box]:
        """What each person's face covers during those frames, by their index."""
        boxes = self.faces[frames] if len(self.faces) > 1 else self.faces
        low, high = np.fmin.reduce(boxes[..., :2], initial=np.inf), np.fmax.reduce(boxes[..., 2:], initial=-np.inf)
        return {n: Box(*box) for n, box in enumerate(np.hstack([low, high]).tolist()) if np.isfinite(box).all()}

    def corner(self, width: int, height: int) -> Box:
        """Takes the corner of the safe area in which a mark of that size hides least, by choice an upper one."""
        safe, busy = self.safe, [*(face.widened(-_CORNERS * face.width) for face in self.reach().values()), *self.taken]
        # A feed's buttons run down the lower half, so at the top a mark can stand nearer the side.
        side = _MARGINS[0] * self.size[0] * (1.2 if is_tall(self.size) else 1)
        places = [(self.size[0] - side - width, safe.top), (side, safe.top)]
        places += [(safe.left, safe.bottom - height), (safe.right - width, safe.bottom - height)]
        inside = (np.clip(place, 0, np.subtract(self.size, (width, height))).round().tolist() for place in places)
        boxes = (Box(x, y, x + width, y + height) for x, y in inside)
        self.taken.append(min(boxes, key=lambda box: sum(map(box.overlap, busy))))
        return self.taken[-1]

    def band(self, height: float, frames: slice = np.s_[:]) -> Box | None:
        """A strip for captions that is clear during those frames. Where room is short, it is lower than `height`."""
        faces = list(self.reach(frames).values())
        below, above = self._below, self._above
        # From best to worst: where, the share of the height, and the least share of the safe width.
        for rows, scale, least in (
            (below, 1, 1), (below, 1, 0.4), (below, 0.8, 1), (above, 1, 1), (above, 0.8, 0.5), (below, 0.8, 0.25),
            (below, 0.6, 0.5), (above, 0.6, 0.5),
        ):  # fmt: skip
            for top in rows(faces, scale * height):
                strip = self._widest(top, top + scale * height, faces)
                if self.safe.top <= top <= self.safe.bottom - scale * height and strip.width >= least * self.safe.width:
                    return strip
        return None

    def _below(self, faces: list[Box], height: float) -> list[float]:
        usual = (_FEED_FOOT * self.size[1] if is_tall(self.size) else self.safe.bottom) - height
        on_marks = [mark.top - height for mark in self.taken if mark.top > self.size[1] / 2]
        return [usual, *sorted(face.bottom for face in faces if face.bottom > usual), *on_marks]

    def _above(self, faces: list[Box], height: float) -> list[float]:
        crown = min((face.top - HAIR * 0.8 * face.height for face in faces), default=0)
        return [crown - height, self.safe.top, *(mark.bottom for mark in self.taken if mark.top < self.size[1] / 2)]

    def _widest(self, top: float, bottom: float, faces: list[Box]) -> Box:
        strips = [self.safe._replace(top=top, bottom=bottom)]
        people = [face.widened(_SHOULDER * face.width) for face in faces]
        for busy in people + [mark.widened(_APART * min(self.size)) for mark in self.taken]:
            strips = [
                part
                for strip in strips
                for part in (
                    (strip._replace(right=busy.left), strip._replace(left=busy.right))
                    if strip.overlap(busy) > 1
                    else (strip,)
                )
            ]
        return max(strips, key=lambda strip: strip.width)
