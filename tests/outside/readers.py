"""Opens the exports in programs that we did not write. pytest collects this file only when it is named.

It needs `blender` and `node` on PATH, and Khronos's gltf-validator under NODE_PATH: see docs/export.md.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT
from scipy.spatial.transform import Rotation

from talkinghead import Motion
from talkinghead.core.models import weights
from talkinghead.face.rig import Rig
from talkinghead.formats.export import export
from talkinghead.pipeline.loading import glb_writer

RIG = Rig.load(weights.packaged() / "rig")
VALIDATE = """
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[1]));
require("gltf-validator").validateBytes(bytes).then(report => console.log(JSON.stringify(report.issues)));
"""
# At rest; down; to the picture's right; anticlockwise; all three and a shift; a wink.
TAKE = Motion(
    25,
    {
        "headPitch": [0, 20, 0, 0, 10, 0],
        "headYaw": [0, 0, 20, 0, -25, 0],
        "headRoll": [0, 0, 0, 20, 15, 0],
        "headX": [0, 0, 0, 0, 0.5, 0],
        "eyeBlinkLeft": [0, 0, 0, 0, 0, 1],
    },
)
FROM_BLENDER = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # it has Z up, and the face looks along -Y


def blender(script, *arguments):
    command = ["blender", "--background", "--python-exit-code", "1", "--python", script, "--", *arguments]
    subprocess.run(list(map(str, command)), check=True)


def imported(path):
    blender(Path(__file__).with_name("in_blender.py"), path, path.with_suffix(".report"))
    return json.loads(path.with_suffix(".report").read_text("utf-8"))


def assert_poses(frames, unit):
    matrices = np.array([frame["matrix"] for frame in frames])
    turns = FROM_BLENDER @ matrices[:, :3, :3] @ np.linalg.inv(matrices[0, :3, :3]) @ FROM_BLENDER.T
    nose, crown = turns[:, :, 2], turns[:, :, 1]
    assert nose[1, 1] < -0.3 and nose[2, 0] > 0.3 and crown[3, 0] < -0.3
    assert Rotation.from_matrix(turns[4]).as_euler("yxz", degrees=True) == pytest.approx([-25, 10, 15], abs=0.01)
    assert FROM_BLENDER @ (matrices[4] - matrices[0])[:3, 3] == pytest.approx([0.045 / unit, 0, 0], abs=1e-4)


@pytest.mark.parametrize("textured", [True, False])
def test_khronos_finds_no_fault(tmp_path, avatar, textured):
    path = export(tmp_path / "take.glb", TAKE, rig=RIG, load_glb=glb_writer, avatar=avatar if textured else None)
    issues = json.loads(subprocess.run(["node", "-e", VALIDATE, path], check=True, stdout=subprocess.PIPE).stdout)
    assert (issues["numErrors"], issues["numWarnings"]) == (0, 0), issues["messages"]


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_blender_turns_the_head_and_shuts_its_left_eye(tmp_path, avatar, suffix):
    path = export(tmp_path / "take.glb", TAKE, rig=RIG, load_glb=glb_writer, avatar=avatar)
    if suffix == ".fbx":
        blender(ROOT / "examples" / "to_fbx.py", path, path.with_suffix(suffix), 25)
    report = imported(path.with_suffix(suffix))
    assert_poses(report["frames"], unit=1)
    assert (report["shapes"], report["textured"]) == (52, 7)
    assert [frame["active"] for frame in report["frames"]] == [[]] * 5 + [["eyeBlinkLeft"]]
    assert min(report["frames"][5]["moved_x"]) > 0


def test_blender_turns_the_head_bone(tmp_path):
    assert_poses(imported(export(tmp_path / "take.bvh", TAKE, rig=RIG))["frames"], unit=0.01)
