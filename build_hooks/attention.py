"""Rebuilds, from standard operators, the parts of the face mesh that only MediaPipe's runtime has.

The network fits the whole face. Then it cuts a patch around the lips and each eye from its own early features, and
fits those again. MediaPipe merges the results outside the network, and we do it inside.
"""

from collections.abc import Callable

import numpy as np
from flatbuffers import flexbuffers
from to_onnx import Builder

# Tensors, by their numbers in the TFLite file.
SKIN, PRESENCE = 187, 710
PATCHES = {199: (697, None), 200: (700, 703), 201: (704, 707)}  # each patch, with its points and its iris

SKIN_POINTS, IRIS_POINTS = 468, 5
LID_POINTS = 16  # an eye's first points, whose mean depth is given to its iris
SIDE, STRIDE, SAMPLES = 192, 4, 16  # the picture's pixels, those in a feature's cell, and the samples along a patch


def face_mesh(builder: Builder) -> dict[str, tuple[str, list[int]]]:
    """The outputs and their shapes: 478 points in shares of the picture's side, and a logit for there being a face."""
    node = builder.node
    skin = node("Reshape", builder.value(SKIN), np.array([SKIN_POINTS, 3]))
    flat = node("Gather", skin, np.array([0, 1]), axis=1)
    # Each final point takes its place from one row of all the fits, and its depth from a mix of the skin's.
    fits, rows, count, depths = [flat], list(range(SKIN_POINTS)), SKIN_POINTS, np.eye(SKIN_POINTS)
    for patch, (points, iris) in PATCHES.items():
        subset, to_picture = _cut(builder, patch, flat)
        for tensor in filter(None, (points, iris)):
            pixels = node("Reshape", builder.value(tensor), np.array([-1, 2]))
            fits.append(to_picture(node("Sub", node("Div", pixels, np.array(1.0 * SAMPLES * STRIDE)), np.array(0.5))))
        for point in subset:
            rows[point], count = count, count + 1
        if iris:
            rows, count = rows + list(range(count, count + IRIS_POINTS)), count + IRIS_POINTS
            depths = np.vstack([depths, *[depths[subset[:LID_POINTS]].mean(0)] * IRIS_POINTS])
    depth = node("Gather", skin, np.array([2]), axis=1)
    depth = node("Concat", depth, node("MatMul", depths[SKIN_POINTS:], depth), axis=0)
    mesh = node("Concat", node("Gather", node("Concat", *fits, axis=0), np.array(rows)), depth, axis=1)
    shape = [1, len(rows), 3]
    shares = node("Reshape", node("Div", mesh, np.array(1.0 * SIDE)), np.array(shape))
    return {"points": (shares, shape), "presence": builder.output(PRESENCE)}


def _cut(builder: Builder, patch: int, flat: str) -> tuple[list[int], Callable[[str | np.ndarray], str]]:
    """Samples a patch: the box around some of the points, turned so that two of them are level.

    Gives those points' indices, and the map to the picture from places in the patch, which run from -0.5 to 0.5.
    """
    node, makers = builder.node, builder.network.makers
    features, matrix = makers[patch].InputsAsNumpy().tolist()
    options = flexbuffers.Loads(makers[matrix].CustomOptionsAsNumpy().tobytes())
    start, end = (node("Gather", flat, np.array([options[f"{side}_rotation_idx"]])) for side in ("left", "right"))
    across = node("Sub", end, start)
    across = node("Div", across, node("ReduceL2", across, axes=[1]))
    unturn = node("Concat", across, node("MatMul", across, np.array([[0.0, 1], [-1, 0]])), axis=0)
    upright = node("MatMul", node("Gather", flat, np.array(options["subset_idxs"])), node("Transpose", unturn))
    low, high = node("ReduceMin", upright, axes=[0]), node("ReduceMax", upright, axes=[0])
    size = node("Mul", node("Sub", high, low), np.array([options["scale_x"], options["scale_y"]]))
    middle = node("Mul", node("Add", low, high), np.array(0.5))

    def to_picture(places: str | np.ndarray) -> str:
        return node("MatMul", node("Add", node("Mul", places, size), middle), unturn)

    samples = (np.indices((SAMPLES, SAMPLES)).T.reshape(-1, 2) + 0.5) / SAMPLES - 0.5
    grid = node("Sub", node("Div", to_picture(samples), np.array(SIDE / 2)), np.array(1.0))
    # Past the centre of an outer cell, MediaPipe's sample is zero at once, and GridSample's would fade.
    grid = node("Where", node("Greater", node("Abs", grid), np.array(1 - STRIDE / SIDE)), np.array(9.0), grid)
    grid = node("Reshape", grid, np.array([1, SAMPLES, SAMPLES, 2]))
    builder.names[patch] = node("GridSample", builder.value(features), grid, mode="bilinear", padding_mode="zeros")
    return options["subset_idxs"], to_picture
