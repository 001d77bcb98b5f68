"""Puts the face, hand and silhouette networks of Google's MediaPipe into the package when it is built.

They come from Google's own wheel, by way of pip, so from the index that the user has set. The wheel is never installed.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))  # Hatch loads this file by its path
import attention
import to_onnx

# The last release that holds the networks. They are the same on every platform, so one wheel serves all.
RELEASE = "mediapipe==0.10.21"
SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
WHEEL_TAGS = ["--platform=manylinux_2_28_x86_64", "--python-version=3.11", "--implementation=cp", "--abi=cp311"]
FOLDER = "talkinghead/face/models"

MESH = "face_landmark/face_landmark_with_attention"
# Our name for each of the others, Google's file, and the number in that file of each output's tensor.
NETWORKS = {
    "near_faces": ("face_detection/face_detection_short_range", {"boxes": 175, "logits": 174}),
    "far_faces": ("face_detection/face_detection_full_range_sparse", {"boxes": 576, "logits": 562}),
    "palms": ("palm_detection/palm_detection_full", {"boxes": 279, "logits": 276}),
    "hand": ("hand_landmark/hand_landmark_full", {"joints": 165, "presence": 164}),
    "silhouette": ("selfie_segmentation/selfie_segmentation", {"mask": 249}),
}
NOTICE = f"""The networks in this folder are from MediaPipe ({RELEASE}), copyright The MediaPipe Authors.
They are under the Apache License 2.0, which is in the file LICENSE.
talkinghead has changed their format from TFLite to ONNX, and replaced their custom operators.
The weights are unchanged.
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
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel) as archive:

        def opened(source: str) -> to_onnx.Builder:
            return to_onnx.Builder(to_onnx.Network(archive.read(f"mediapipe/modules/{source}.tflite")))

        for name, (source, tensors) in NETWORKS.items():
            builder = opened(source)
            outputs = {output: builder.output(tensor) for output, tensor in tensors.items()}
            (folder / f"{name}.onnx").write_bytes(builder.to_bytes(outputs))
        builder = opened(MESH)
        (folder / "face_mesh.onnx").write_bytes(builder.to_bytes(attention.face_mesh(builder)))
        (folder / "LICENSE").write_bytes(archive.read(f"{RELEASE.replace('==', '-')}.dist-info/LICENSE"))
    (folder / "NOTICE").write_text(NOTICE, encoding="utf-8")
