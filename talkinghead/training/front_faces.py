"""The bare faces over which occluders are drawn: stills, and a few frames of each speaker."""

from itertools import groupby, islice
from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.face import landmarks as lm
from talkinghead.media.footage import read_frames
from talkinghead.media.image import read_image
from talkinghead.render.front.network import VIEW
from talkinghead.render.plane import FacePlane
from talkinghead.training.footage import still_meshes, video_tracks
from talkinghead.training.workspace import Arrays, Workspace, progress

ANCHORS = [lm.RIGHT_IRIS, lm.LEFT_IRIS, lm.MOUTH_RIGHT, lm.MOUTH_LEFT, lm.UPPER_LIP_TOP, lm.LOWER_LIP_BOTTOM]
FRAMES = slice(5, 46, 20)
# Stills that have something in front of the face already. Model-labelled.
NOT_BARE = {
    "accessories_r2_c06", "accessories_r5_c04", "accessories_r7_c03", "accessories_r7_c04", "accessories_r7_c09",
    "background_r1_c09", "background_r4_c06", "expression_r4_c02", "expression_x_sex_r4_c04", "eye_gaze_r2_c00",
    "facial_features_r1_c03", "facial_features_r1_c06", "facial_features_r1_c07", "facial_features_r1_c08",
    "glasses_style_r4_c02", "glasses_style_r4_c07", "glasses_style_r5_c00", "glasses_style_r5_c02",
    "glasses_style_r5_c05", "glasses_style_r5_c09", "hair_color_r2_c02", "hair_color_r5_c07", "hats_r5_c06",
    "jewelry_r4_c04", "lighting_r2_c05", "physical_characteristics_r0_c04", "physical_characteristics_r2_c00",
    "physical_characteristics_r2_c03", "variability_ethnicity_r4_c11",
}  # fmt: skip


def _face(image: np.ndarray, points: np.ndarray, neutral: np.ndarray) -> Arrays:
    plane = FacePlane(points, neutral)
    picture = (255 * plane.crop(image, VIEW)).round().astype(np.uint8)
    return {"pictures": picture[None], "anchors": plane.points[None, ANCHORS]}


def _joined(faces: list[Arrays]) -> Arrays:
    return {name: np.concatenate([face[name] for face in faces]) for name in faces[0]}


def bare_faces(work: Workspace, neutral: np.ndarray) -> Arrays:
    """`pictures` of VIEW, and their `anchors` in the face plane."""
    meshes, tracks = still_meshes(work), video_tracks(work)

    def of_still(path: Path) -> Arrays:
        return _face(read_image(path), meshes[path], neutral)

    def of_video(path: Path) -> Arrays:
        frames = islice(zip(read_frames(path, FPS), tracks[path], strict=True), FRAMES.start, FRAMES.stop, FRAMES.step)
        return _joined([_face(frame, points, neutral) for frame, points in frames])

    stills = [path for path in meshes if path.stem not in NOT_BARE]
    videos = [next(paths) for _, paths in groupby(tracks, lambda path: path.parent)]
    faces = [work.cached("faces", path, of_still) for path in progress(stills, "cropping stills")]
    return _joined(faces + [work.cached("faces", path, of_video) for path in progress(videos, "cropping videos")])
