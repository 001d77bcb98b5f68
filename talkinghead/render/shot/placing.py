"""Sizes and places the presenter in the frame, as --zoom, --position and the presets ask."""

from collections.abc import Sequence

import numpy as np

from talkinghead.core.options import Options
from talkinghead.face.avatar import Avatar
from talkinghead.render.overlay.layout import Box, is_tall
from talkinghead.render.shot.framing import HEADROOM, Framing, frame, head_of, lowered

# Shares of the frame's height, for a tall video and for any other.
_CHIN = {True: 0.64, False: 0.76}  # with the chin above it, captions fit between the face and the safe area's end
_FACE = {True: 0.4, False: 0.44}  # the middle of the face
_CAPTIONS_ABOVE = 0.28  # the crown, where captions have to go over the head
_LEAST_SKY = 0.1  # above a portrait that does not reach the top. With less, it is moved up
_WHOLE_HEAD = 1.3  # in heights of the face: a portrait that shows less cuts through the hair
_ACROSS = {"left": 0.25, "right": 0.75}  # the middle of the face, in shares of the width
_BUST = 0.95  # from the middle of the head to the end of a shoulder, in widths of the head
_SLIVER = 0.04  # of a side. A gap between the portrait and the frame's edge that is thinner looks like a fault


def placed(avatar: Avatar, options: Options, company: Sequence[Avatar] = ()) -> Framing:
    """`company` are further faces of the same picture, which must show too."""
    heads, cut_out = [head_of(each) for each in (avatar, *company)], is_cut_out(avatar, options)
    head = Box(*np.min(heads, 0)[:2], *np.max(heads, 0)[2:])
    points = np.vstack([each.points for each in (avatar, *company)])
    usual = frame(avatar, options.size, options.aspect, options.fit, stands=cut_out)
    source, size = np.array(avatar.image.shape[1::-1]), np.array(usual.size)
    scale, tall = usual.scale, is_tall(usual.size)
    # A portrait of the video's own shape was framed by whoever made it.
    chooses = bool(options.preset or company or options.background is not None) and "fit" not in options.given
    chooses &= scale > (1 + _SLIVER) * (size / source).min()
    if not chooses and options.zoom == 1 and options.position == "center":
        return usual
    # One who is cut out stands on the lower edge. But hair that the portrait cuts off has to stay at the top.
    whole_head = head.height > _WHOLE_HEAD * np.ptp(points[:, 1])
    stands = not tall or (cut_out and whole_head)
    if chooses:
        scale = _best_scale(head, source, usual.size, scale, stands)
    scale *= options.zoom

    middle = scale * (points[:, :2].min(0) + points[:, :2].max(0)) / 2
    head, spare = Box(*np.multiply(head, scale)), size - scale * source
    if isinstance(options.position, tuple):
        offset = size * options.position - middle
    else:
        y = min(_FACE[tall] * size[1] - middle[1], max(_CHIN[tall] * size[1] - head.bottom, -head.top))
        y = lowered(y + max(0, size[1] / 2 - y - middle[1]) * (head.height > size[1]), head, size[1])
        if stands or options.position.startswith("bottom"):
            y = np.clip(y, spare[1], max(spare[1], 0))
        elif spare[1] <= 0 or (whole_head and y > _LEAST_SKY * size[1]):
            y = _covering(y, spare[1], size[1])
        else:
            y = min(y, 0)
        offset = np.array([_across(options.position, head, middle[0], spare[0], size[0]), y])
    notices = [notice for notice in usual.notices if "crop cuts" not in notice]
    low, high = (scale * edge + offset for edge in (points[:, :2].min(0), points[:, :2].max(0)))
    if (low < -2).any(where=offset < 0) or (high > size + 2).any(where=offset > spare):
        notices.append("Part of the face is outside the video. Use a smaller --zoom, or another --position.")
    return _cut(source, usual.size, scale, offset, tuple(notices))


def is_cut_out(avatar: Avatar, options: Options) -> bool:
    """Whether what surrounds the person is not the portrait's own."""
    return options.background is not None or avatar.alpha is not None


def _best_scale(head: Box, source: np.ndarray, size: tuple[int, int], cover: float, stands: bool) -> float:
    """As near to filling the video as leaves room for the whole head, and for captions."""
    (width, height), tall = size, is_tall(size)
    scale = min(cover, (_CHIN[tall] - HEADROOM) * height / head.height, width / head.width)
    if stands and tall and scale * (source[1] - head.bottom) < (1 - _CHIN[tall]) * height:
        scale = min(scale, (1 - _CAPTIONS_ABOVE) * height / (source[1] - head.top))  # too little chest for captions
    return cover if scale > (1 - _SLIVER) * cover else max(scale, (np.array(size) / source).min())


def _across(position: str, head: Box, middle: float, spare: float, width: int) -> float:
    if position == "center":
        return _covering(width / 2 - middle, spare, width)
    if position in _ACROSS:
        x = _ACROSS[position] * width - middle
        return sorted((x, -head.left, width - head.right))[1]  # with the head in view, or the view within the head
    if position == "bottom-left":
        return min(0, _BUST * head.width - middle)
    return max(spare, width - _BUST * head.width - middle)


def _covering(offset: float, spare: float, side: int) -> float:
    """The nearest offset at which the portrait covers as much of a side as it can, and leaves no sliver."""
    offset = sorted((offset, 0, spare))[1]
    return 0 if 0 < offset < _SLIVER * side else spare if 0 < spare - offset < _SLIVER * side else offset


def _cut(
    source: np.ndarray, size: tuple[int, int], scale: float, offset: np.ndarray, notices: tuple[str, ...]
) -> Framing:
    """The framing that takes a place in the portrait to `scale` times that, plus `offset`."""
    corner = np.clip(np.rint(offset), 0, np.subtract(size, 2))
    end = np.clip(np.rint(offset + scale * source), corner + 2, size)
    first = np.clip(np.rint((corner - offset) / scale), 0, source - 1)
    last = np.clip(np.rint((end - offset) / scale), first + 1, source)
    x, y, width, height, *crop = np.r_[corner, end - corner, first, last].astype(int).tolist()
    return Framing(size, (width, height), tuple(crop), notices, (x, y))
