"""A BVH skeleton of two joints: the neck carries the shifts, and the head turns on top of it."""

from pathlib import Path

import numpy as np

from talkinghead.core.take.motion import Motion

EYE_SPAN_CM = 9.0
# A BVH multiplies its turns in the order of its channels, so Z X Y is the take's own R = Rz Rx Ry.
HIERARCHY = """\
HIERARCHY
ROOT Neck
{
\tOFFSET 0.0 0.0 0.0
\tCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
\tJOINT Head
\t{
\t\tOFFSET 0.0 10.0 0.0
\t\tCHANNELS 3 Zrotation Xrotation Yrotation
\t\tEnd Site
\t\t{
\t\t\tOFFSET 0.0 18.0 0.0
\t\t}
\t}
}
"""


def write(path: Path, motion: Motion) -> None:
    shifts = EYE_SPAN_CM * motion.matrix(("headX", "headY", "headZ")).astype(float)
    turns = motion.matrix(("headRoll", "headPitch", "headYaw"))
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(f"{HIERARCHY}MOTION\nFrames: {motion.frames}\nFrame Time: {float(1 / motion.fps):.10f}\n")
        np.savetxt(file, np.hstack([shifts, np.zeros_like(turns), turns]), fmt="%.4f")
