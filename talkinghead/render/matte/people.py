"""Tells the speaker from the other people in a group photo, and paints those out."""

from dataclasses import replace

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred, diffused, distance_to, polygon_mask, resized
from talkinghead.render.matte.fill import spread
from talkinghead.render.matte.silhouette import segmented, working

WORKING = (80, 250_000)  # the most pixels for each eye span, and in all
VIEWED = 6  # the nearest faces, which the segmenter sees from close by too
VIEWS = ((0, 2.3), (0, 3.6), (4, 7))  # for the segmenter, in eye spans: how far below a face, and half the side
# In eye spans.
HAIR, HEAD = 0.3, 0.9  # from a face's outline: what is surely its hair, and how far a head that was missed may reach
NECK, TORSO, ARMS = 0.35, 2.0, 3.0  # half the widths of what is surely a person's, and of what may be
HALO = 0.5  # stray hairs and shadows around a person
FAR = 0.6  # a face smaller than this, against the speaker's, is behind them or printed on their clothes
EDGE = 3.0  # a step of colour, in CIELAB, that weakens the tie between two pixels e times


def _span(outline: np.ndarray) -> float:
    """The eye span of a face, from its outline."""
    return max(float(np.sqrt(np.ptp(outline, axis=0).prod())) / 1.7, 1)


def _body(outline: np.ndarray, shape: tuple[int, ...], half_width: float) -> np.ndarray:
    """A neck and a trunk under that face, down to the picture's lower edge."""
    side = np.array([(NECK, 0), (NECK, 0.5), (half_width, 1 + 1.4 * (ARMS - half_width)), (half_width, shape[0])])
    chin = outline[:, 0].mean(), outline[:, 1].max()
    return polygon_mask(np.vstack([side, side[::-1] * (-1, 1)]) * _span(outline) + chin, shape)


def _seeds(speaker: np.ndarray, others: list[np.ndarray], person: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What is surely the speaker's, and what is surely someone else's, from the outlines of their faces."""
    shape, span = person.shape, _span(speaker)
    from_face = distance_to(polygon_mask(speaker, shape)) / span
    own, own_reach = _body(speaker, shape, TORSO), _body(speaker, shape, ARMS)
    over_shoulders = ~own_reach & (np.arange(shape[0])[:, None] < speaker[:, 1].max() + span)
    theirs, faces = np.zeros((2, *shape), bool)
    for other in others:
        # Whoever has their face well below another's stands or sits in front of them, unless it is much smaller.
        lower = (other[:, 1].max() - speaker[:, 1].max()) / span if _span(other) > FAR * span else -np.inf
        reach = _body(other, shape, ARMS)
        if lower > -1:
            own &= ~reach | (_body(speaker, shape, NECK) & (lower < 1))
        theirs |= _body(other, shape, TORSO) & ~(own_reach & (lower < 1)) | _body(other, shape, NECK) & (lower > -1)
        theirs |= reach & over_shoulders
        from_other = distance_to(polygon_mask(other, shape)) / _span(other)
        theirs |= from_other < HAIR
        faces |= from_other < 0.05
    theirs = theirs & person & (from_face > HEAD) | faces
    own = (own & ~theirs | (from_face < HAIR) & ~faces) & person | (from_face == 0)
    return own, theirs & ~own


def _speaker(image: np.ndarray, person: np.ndarray, own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Grady's random walker: a pixel goes to the seeds that a walk which shuns edges most likely reaches first."""
    colours = blurred(cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), 0.6)
    down, across = (
        (np.exp(-np.linalg.norm(np.diff(colours, axis=axis), axis=2) / EDGE) + 1e-3)
        * (np.delete(person, 0, axis) & np.delete(person, -1, axis))
        for axis in (0, 1)
    )
    return diffused(own - theirs.astype(float), own | theirs | ~person, down, across) > 0


def _parted(avatar: Avatar) -> tuple[np.ndarray, np.ndarray, float]:
    """The speaker's pixels, those of everyone else, and the largest eye span near the speaker."""
    speaker, shape = avatar.points[lm.OVAL, :2], avatar.image.shape[:2]
    trunk = _body(speaker, shape, TORSO)
    others = [o for o in avatar.others if _span(o) > FAR * _span(speaker) or not trunk[polygon_mask(o, shape)].all()]
    others.sort(key=lambda other: float(np.linalg.norm(other[0] - speaker[0])))
    faces = [(face.mean(0), _span(face)) for face in (speaker, *others[:VIEWED])]
    views = [(centre + (0, below * span), half * span, span) for centre, span in faces for below, half in VIEWS]
    person = segmented(avatar.image, views) > 0.5
    if avatar.head_outline is not None:
        person |= polygon_mask(avatar.head_outline, shape)
    own = _speaker(avatar.image, person, *_seeds(speaker, others, person))
    theirs = person.copy()
    for other in others:  # the segmenter can miss someone who is small, blurred or drawn
        face = polygon_mask(other, shape)
        theirs |= distance_to(face) < HEAD * _span(other)
        if person[face].sum() < 0.5 * face.sum():
            theirs |= _body(other, shape, ARMS)
    return own, theirs & ~own, max(span for _, span in faces)


def territory(avatar: Avatar) -> np.ndarray:
    """How many eye spans nearer each pixel is to the speaker than to anyone else."""
    own, theirs, span = _parted(working(avatar, _span(avatar.points[lm.OVAL, :2]), WORKING)[0])
    return resized((distance_to(theirs) - distance_to(own)) / np.float32(span), avatar.image.shape[1::-1])


def without_others(avatar: Avatar) -> Avatar:
    """The avatar with the people whose faces are its `others` painted out. The speaker's pixels stay as they are."""
    if not avatar.others:
        return avatar
    small, size = working(avatar, _span(avatar.points[lm.OVAL, :2]), WORKING)[0], avatar.image.shape[1::-1]
    own, theirs, span = _parted(small)
    from_own, from_theirs = distance_to(own) / span, distance_to(theirs) / span
    erased = resized(smoothstep(from_theirs, 1.5 * HALO, HALO), size)
    erased *= smoothstep(resized(blurred((from_theirs < from_own).astype(np.float32), 1), size), 0.3, 0.6)
    scenery = (from_theirs > HALO) & (from_own > 0.4 * HALO)

    def painted(whole: np.ndarray) -> np.ndarray:
        plate = spread(np.atleast_3d(resized(whole, own.shape[::-1])), scenery).round().astype(np.uint8)
        return cv2.blendLinear(resized(plate, size), whole, erased, 1 - erased)

    alpha = None if avatar.alpha is None else painted(avatar.alpha)
    return replace(avatar, image=painted(avatar.image), alpha=alpha, others=())
