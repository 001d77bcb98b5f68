"""Puts the face, hand and silhouette networks of Google's MediaPipe into the package when it is built.

They come from Google's own wheel, by way of pip, so from the index that the user has set. The wheel is never installed.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from flatbuffers import flexbuffers
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The last release that holds the networks. They are the same on every platform, so one wheel serves all.
RELEASE = "mediapipe==0.10.21"
SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
WHEEL_TAGS = ["--platform=manylinux_2_28_x86_64", "--python-version=3.11", "--implementation=cp", "--abi=cp311"]
FOLDER = "talkinghead/face/models"

# Our name, Google's file, and the numbers in that file of the tensors where our part of it begins and ends.
_MESH, _IMAGE = "face_landmark/face_landmark_with_attention", {"image": 0}
_PATCHES = {"lips": 199, "right": 200, "left": 201}
_DETAILS = {"lips_points": 697, "right_points": 700, "left_points": 704, "right_iris": 703, "left_iris": 707}
NETWORKS = {
    "near_faces": ("face_detection/face_detection_short_range", _IMAGE, {"boxes": 175, "logits": 174}),
    "far_faces": ("face_detection/face_detection_full_range_sparse", _IMAGE, {"boxes": 576, "logits": 562}),
    # Cut in two, around the operators that only MediaPipe has. face/networks.py does their work.
    "mesh": (_MESH, _IMAGE, {"points": 187, "presence": 710, "features": 35}),
    "mesh_details": (_MESH, _PATCHES, _DETAILS),
    "palms": ("palm_detection/palm_detection_full", _IMAGE, {"boxes": 279, "logits": 276}),
    "hand": ("hand_landmark/hand_landmark_full", _IMAGE, {"joints": 165, "presence": 164}),
    "silhouette": ("selfie_segmentation/selfie_segmentation", _IMAGE, {"mask": 249}),
}
NOTICE = f"""The networks in this folder are from MediaPipe ({RELEASE}), copyright The MediaPipe Authors.
They are under the Apache License 2.0, which is in the file LICENSE.
talkinghead has changed their format from TFLite to ONNX, and has cut the face mesh in two. The weights are unchanged.
"""


class FaceModels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        scratch = Path(self._scratch.name)
        # An editable install runs from the source tree. Any other build leaves that tree alone.
        folder = Path(self.root, FOLDER) if version == "editable" else scratch / "models"
        convert(download(scratch), folder)
        if version != "editable":
            build_data["force_include"][str(folder)] = FOLDER

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def download(folder: Path) -> Path:
    wanted = folder / "requirements.txt"
    wanted.write_text(f"{RELEASE} --hash=sha256:{SHA256}\n", encoding="utf-8")
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", *WHEEL_TAGS]
    command += ["--require-hashes", "--requirement", str(wanted), "--dest", str(folder)]
    settings = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    if index := os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL"):
        settings["PIP_INDEX_URL"] = os.environ.get("PIP_INDEX_URL", index)
    if subprocess.run(command, env=os.environ | settings).returncode:
        raise SystemExit(
            f"pip could not download {RELEASE}, which holds the face networks. Check the connection, "
            "or set PIP_INDEX_URL to an index that has it, or PIP_FIND_LINKS to a folder with its Linux x86-64 wheel."
        )
    return next(folder.glob("*.whl"))


def convert(wheel: Path, folder: Path) -> None:
    # Hatch loads this file by its path, so its neighbour cannot be imported by name.
    translator = runpy.run_path(str(Path(__file__).with_name("to_onnx.py")))
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel) as archive:
        for name, (source, inputs, outputs) in NETWORKS.items():
            network = translator["Network"](archive.read(f"mediapipe/modules/{source}.tflite"))
            (folder / f"{name}.onnx").write_bytes(translator["to_onnx"](network, inputs, outputs))
            if inputs is _PATCHES:
                parts = {part: _patch(network, tensor) for part, tensor in inputs.items()}
                (folder / f"{name}.json").write_text(json.dumps(parts), encoding="utf-8")
        (folder / "LICENSE").write_bytes(archive.read(f"{RELEASE.replace('==', '-')}.dist-info/LICENSE"))
    (folder / "NOTICE").write_text(NOTICE, encoding="utf-8")


def _patch(network: Any, tensor: int) -> dict[str, Any]:
    """Which points of the mesh a patch is cut around. They are options of the operator that gives its matrix."""
    operator = network.makers[network.makers[tensor].Inputs(1)]
    options = flexbuffers.Loads(operator.CustomOptionsAsNumpy().tobytes())
    level = [options["left_rotation_idx"], options["right_rotation_idx"]]
    return {"subset": options["subset_idxs"], "level": level, "margin": options["scale_x"]}
