"""Finds the blinks in footage, and pairs each closed eye with the same eye open."""

from itertools import groupby, islice
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import minimum_filter1d

from talkinghead.core.clock import FPS
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement, eye_opening
from talkinghead.media.footage import read_frames
from talkinghead.render.eyes.network import BLACK, COLUMNS, EYES, ROWS, lids_in, view_of
from talkinghead.render.masks import blurred, grey
from talkinghead.render.plane import FacePlane, Grid, transform
from talkinghead.training.footage import video_tracks
from talkinghead.training.workspace import Arrays, Workspace, progress

SHUT = 0.6  # of the usual opening: the mesh never quite closes
NEAR = 10  # frames from a blink, within which the open eye is taken
CLIPS_EACH = 12  # of one speaker
SLACK = 6  # pixels around the view, for aligning
LEAST_MATCH = 0.8  # the correlation of what lies around the two eyes


def blinks(points: np.ndarray, neutral: np.ndarray) -> list[tuple[int, int, float]]:
    """The frame at the bottom of each blink, the widest frame on either side, and the ratio of their openings."""
    opening = eye_opening(Placement.fit(points, neutral).to_head(points))
    usual, pairs = np.quantile(opening, 0.7), []
    for shut in np.flatnonzero((opening == minimum_filter1d(opening, 7)) & (opening < SHUT * usual)).tolist():
        for start, end in ((max(shut - NEAR, 0), shut), (shut, shut + NEAR + 1)):
            if start < end and opening[wide := start + int(opening[start:end].argmax())] > 0.85 * usual:
                pairs.append((shut, wide, float(opening[shut] / usual)))
    return pairs


def _edge(closed: np.ndarray, lids: np.ndarray) -> np.ndarray:
    """The row of the lashes' dark line in each column: the darkest of the arcs that run near the eye's corners."""
    along, light = lids[2].clip(-1, 1), blurred(np.log(grey(closed) + BLACK), 0.7)
    chord = np.interp(along, (-1, 1), lids[1, [0, -1]])
    level, slope, sag = (axis.reshape(-1, 1) for axis in np.mgrid[-2:5:0.5, -2:3.5:0.5, -2:8:0.5])
    arcs = (chord + level + slope * along + sag * (1 - along**2)).astype(np.float32)
    places = np.stack(np.broadcast_arrays(np.arange(COLUMNS, dtype=np.float32), arcs), -1)
    return arcs[Grid(0, 0, 1, COLUMNS, ROWS).sample(light, places)[:, np.abs(along) < 0.9].mean(1).argmin()]


def _pair(frames: list[np.ndarray], points: np.ndarray, neutral: np.ndarray, side: str) -> Arrays | None:
    """From the closed frame and the open one. The mesh slips in a blink, so the pixels around the eye align them."""
    shut, plane = (FacePlane(one, neutral) for one in points)
    view, outward = view_of(plane, side), EYES[side][2]
    fit = cv2.estimateAffinePartial2D(plane.points[lm.SKULL], points[0, lm.SKULL, :2].copy(), method=cv2.LMEDS)[0]
    shut.to_pixels = fit
    wider = Grid(
        view.left - SLACK * view.step, view.top - SLACK * view.step, view.step, COLUMNS + 2 * SLACK, ROWS + 2 * SLACK
    )
    closed, opened = shut.crop(frames[0], wider), plane.crop(frames[1], wider)
    eye = wider.mask(plane.points[EYES[side][0] + EYES[side][1][::-1]]).astype(np.uint8)
    around = 1 - cv2.dilate(eye, np.ones((15, 9), np.uint8))
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)
    try:
        match, warp = cv2.findTransformECC(
            grey(opened), grey(closed), np.eye(2, 3, dtype=np.float32), cv2.MOTION_TRANSLATION, criteria, around, 3
        )
    except cv2.error:  # it did not converge
        return None
    if match < LEAST_MATCH or np.abs(warp[:, 2]).max() > SLACK:
        return None
    shut.to_pixels = np.column_stack([fit[:, :2], transform(warp[:, 2] * view.step, fit)])
    closed, opened = (
        one.crop(frame, view)[:, ::outward].copy() for one, frame in zip((shut, plane), frames, strict=True)
    )
    lids = lids_in(view, plane.points, side)
    pictures = (255 * np.stack([opened, closed])).round().astype(np.uint8)
    return {"pictures": pictures, "lids": lids, "edge": _edge(closed, lids), "span": np.array(plane.span)}


def eye_pairs(work: Workspace, neutral: np.ndarray) -> Arrays:
    """`pictures` (pairs, open and closed, ROWS, COLUMNS, 3), `lids`, `edge`, `span`, `ratio` and `speaker`."""
    tracks = video_tracks(work)
    found = {path: pairs for path, points in tracks.items() if (pairs := blinks(points, neutral))}

    def of_video(path: Path) -> Arrays:
        wanted = {n for shut, wide, _ in found[path] for n in (shut, wide)}
        frames = {n: frame for n, frame in enumerate(islice(read_frames(path, FPS), max(wanted) + 1)) if n in wanted}
        pairs = [
            pair | {"ratio": np.array(ratio)}
            for shut, wide, ratio in found[path]
            for side in EYES
            if (pair := _pair([frames[shut], frames[wide]], tracks[path][[shut, wide]], neutral, side))
        ]
        return {name: np.stack([pair[name] for pair in pairs]) for name in (pairs[0] if pairs else ())}

    speakers = [list(islice(paths, CLIPS_EACH)) for _, paths in groupby(found, lambda path: path.parent)]
    clips = [
        clip | {"speaker": np.full(len(clip["edge"]), number)}
        for number, paths in enumerate(progress(speakers, "cropping blinks"))
        for path in paths
        if (clip := work.cached("blinks", path, of_video))
    ]
    return {name: np.concatenate([clip[name] for clip in clips]) for name in (clips[0] if clips else ())}
