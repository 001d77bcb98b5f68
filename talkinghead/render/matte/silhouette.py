"""Roughly where the person is: by a segmenter in a photo, and by colour in a drawing."""

import cv2
import numpy as np
import scipy

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.tracker import silhouettes
from talkinghead.render.masks import distance_to, joined_to, polygon_mask
from talkinghead.render.plane import FacePlane, pixel_places, transform

VIEWS = (2.3, 3.6)  # half the sides of the closer views that the segmenter gets, in eye spans
FLAT_LEVELS = 14  # how far a flat background strays from its colour


def working(avatar: Avatar, span: float, limits: tuple[int, int]) -> tuple[Avatar, float]:
    """The avatar and its eye span, shrunk to the `limits` of pixels for each eye span, and in all."""
    height, width = avatar.image.shape[:2]
    factor = min(1, limits[0] / span, np.sqrt(limits[1] / (width * height)))
    return avatar.scaled((max(4, round(width * factor)), max(4, round(height * factor)))), span * factor


def segmented(image: np.ndarray, views: list[tuple[np.ndarray, float, float]]) -> np.ndarray:
    """How surely each pixel is a person's. The segmenter's mistakes differ from one view to the next, so this is the
    mean of the whole picture, of square `views` (centre, half the side, eye span), and of their mirror images."""
    height, width = image.shape[:2]
    boxes, weights = [np.s_[0:height, 0:width]], [np.ones((height, width), np.float32)]
    for centre, half, span in views:
        (left, top), (right, bottom) = ((centre + side * half).clip(0).astype(int) for side in (-1, 1))
        box, outside = np.s_[top:bottom, left:right], np.ones((height, width), bool)
        outside[box] = False
        if min(image[box].shape[:2]) > 8:
            boxes.append(box)
            weights.append((distance_to(outside)[box] / (0.6 * span)).clip(0, 1))
    masks = silhouettes(view for box in boxes for view in (image[box], image[box][:, ::-1]))
    total, count = np.zeros((2, height, width), np.float32)
    for box, weight, mask, mirrored in zip(boxes, weights, masks[::2], masks[1::2], strict=True):
        total[box] += weight * (mask + mirrored[:, ::-1]) / 2
        count[box] += weight
    return total / count


def _drawn(image: np.ndarray, plane: FacePlane, head: np.ndarray, face: np.ndarray) -> np.ndarray:
    """A figure that the segmenter does not know: all but a flat background, or else what GrabCut joins to the head."""
    x, y = transform(pixel_places(image.shape), plane.from_pixels).transpose(2, 0, 1)
    below = y - plane.points[lm.CHIN, 1]
    torso = (below > -0.3) & (np.abs(x) < np.minimum(0.7 + 1.5 * below.clip(0), 1.8))
    rim = ~head & (below < 0)
    rim[2:-2, 2:-2] = False
    if not rim.any():
        return np.ones(head.shape, bool)
    flat = np.abs(image - np.median(image[rim], axis=0)).max(2) < FLAT_LEVELS
    if flat[rim].mean() > 0.8:
        behind = joined_to(flat, rim, 4)
        if behind[face].mean() < 0.1:  # or it has leaked into a face of the same colour
            return ~behind
    away = distance_to(head) / plane.span
    labels = np.where(torso | (away < 0.12), cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[(below < 0) & ((away > 1) | (rim & (away > 0.2)))] = cv2.GC_BGD
    labels[face | (distance_to(~head) > 0.08 * plane.span) | (torso & (np.abs(x) < 0.3) & (below < 0.8))] = cv2.GC_FGD
    if np.isin(labels, (cv2.GC_BGD, cv2.GC_PR_BGD)).sum() < 50:
        return np.ones(head.shape, bool)
    cv2.setRNGSeed(0)
    cv2.grabCut(image, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    return scipy.ndimage.binary_fill_holes(np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)))


def likelihood(avatar: Avatar, plane: FacePlane) -> np.ndarray:
    """How surely each pixel belongs to the person whose face this is, from 0 to 1."""
    image, oval = avatar.image, plane.points[lm.OVAL]
    face = polygon_mask(transform(oval.mean(0) + 0.85 * (oval - oval.mean(0)), plane.to_pixels), image.shape)
    if avatar.head_outline is None:
        centre = transform(np.array([0, 0.4]), plane.to_pixels)
        sure = segmented(image, [(centre, half * plane.span, plane.span) for half in VIEWS])
        head = polygon_mask(avatar.points[lm.OVAL, :2], image.shape)
        if (sure[head] > 0.5).sum() < 0.8 * head.sum():  # it can miss a painted head altogether
            skull = np.vstack([oval, (oval - oval.mean(0)) * (1.15, 0.9) + oval.mean(0) - (0, 0.4)])
            head = polygon_mask(cv2.convexHull(transform(skull, plane.to_pixels))[:, 0], image.shape)
            sure = np.maximum(sure, _drawn(image, plane, head, face))
    else:
        head = polygon_mask(avatar.head_outline, image.shape)
        face &= head
        sure = _drawn(image, plane, head, face).astype(np.float32)
    sure[face] = 1
    return sure * (distance_to(joined_to(sure > 0.5, face, 4)) < 0.25 * plane.span)
