"""Binary glTF 2.0: the head as one mesh with 52 named morph targets, and the take as its animation."""

import io
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from talkinghead import __version__
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import NECK, rotation_of
from talkinghead.face.rig import Rig
from talkinghead.formats.bvh import EYE_SPAN_CM
from talkinghead.formats.mesh.eyes import eye_part
from talkinghead.formats.mesh.face import LIDS, build_face
from talkinghead.formats.mesh.mouth import Mouth
from talkinghead.formats.mesh.part import Part, Texture
from talkinghead.formats.mesh.portrait import Portrait
from talkinghead.formats.mesh.skull import skin_parts

METRES = EYE_SPAN_CM / 100
# The specification's numbers.
_FLOAT, _UNSIGNED_SHORT = 5126, 5123
_VERTICES, _INDICES = 34962, 34963
_CLAMP_TO_EDGE = 33071
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}


class _Document:
    """The JSON, and the binary chunk that it points into."""

    def __init__(self) -> None:
        self.tree: dict[str, Any] = {"asset": {"version": "2.0", "generator": f"talkinghead {__version__}"}}
        self.binary = bytearray()

    def add(self, kind: str, entry: dict[str, Any]) -> int:
        self.tree.setdefault(kind, []).append(entry)
        return len(self.tree[kind]) - 1

    def view(self, data: bytes, target: int | None = None) -> int:
        entry = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data
        self.binary += bytes(-len(data) % 4)
        return self.add("bufferViews", entry | ({"target": target} if target else {}))

    def accessor(self, values: np.ndarray, target: int | None = None) -> int:
        rows = np.asarray(values, "<u2" if target == _INDICES else "<f4").reshape(len(values), -1)
        entry = {
            "bufferView": self.view(rows.tobytes(), target),
            "componentType": _UNSIGNED_SHORT if target == _INDICES else _FLOAT,
            "count": len(rows),
            "type": _TYPES[rows.shape[1]],
        }
        return self.add("accessors", entry | {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()})

    def save(self, path: Path) -> None:
        tree = self.tree | {"buffers": [{"byteLength": len(self.binary)}]}
        text = json.dumps(tree, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % 4)
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(self.binary)))
            file.write(struct.pack("<I4s", len(text), b"JSON") + text)
            file.write(struct.pack("<I4s", len(self.binary), b"BIN\0"))
            file.write(self.binary)


def build_head(rig: Rig, avatar: Avatar | None) -> list[Part]:
    """The avatar's head, facing forward, or else the rig's own in plain colours."""
    portrait = None if avatar is None else Portrait(avatar, rig)
    face = build_face(rig.neutral if portrait is None else portrait.head, rig)
    light = 1.0
    if portrait is not None:
        skin = portrait.at(portrait.image, portrait.pixels(face.seen[: lm.SKIN_COUNT]))
        light = float(np.clip(0.35 + np.percentile(skin.max(1), 90) / 320, 0.5, 1))
    eyes = [eye_part(face, side, portrait) for side in LIDS]
    return [*skin_parts(face, portrait), *eyes, *Mouth(face, light).parts()]


def write(path: Path, motion: Motion, rig: Rig, avatar: Avatar | None) -> None:
    """In metres, with the origin at the top of the neck. Head space has glTF's own axes."""
    document = _Document()
    primitives = [_primitive(document, part) for part in build_head(rig, avatar)]
    mesh = {"name": "Head", "primitives": primitives, "weights": [0] * len(SHAPES), "extras": {"targetNames": SHAPES}}
    node = document.add("nodes", {"name": "Head", "mesh": document.add("meshes", mesh)})
    document.tree["scene"] = document.add("scenes", {"nodes": [node]})
    _animate(document, node, motion)
    document.save(path)


def _primitive(document: _Document, part: Part) -> dict[str, Any]:
    attributes = {"POSITION": METRES * (part.points - NECK), "NORMAL": part.normals()}
    surface: dict[str, Any] = {"metallicFactor": 0, "roughnessFactor": 1}  # the picture has its own highlights
    if isinstance(part.paint, Texture):
        attributes["TEXCOORD_0"] = (part.paint.pixels + 0.5) / part.paint.image.shape[1::-1]
        surface["baseColorTexture"] = {"index": _texture(document, part.name, part.paint.image)}
    else:
        surface["baseColorFactor"] = [*map(_linear, part.paint), 1]
    # Parts that a shape leaves alone share one accessor of zeros.
    still = document.accessor(np.zeros_like(part.points), _VERTICES) if not part.moves.any((1, 2)).all() else None
    targets = [document.accessor(METRES * move, _VERTICES) if move.any() else still for move in part.moves]
    material = {"name": part.name, "pbrMetallicRoughness": surface, "doubleSided": True}
    return {
        "attributes": {name: document.accessor(values, _VERTICES) for name, values in attributes.items()},
        "indices": document.accessor(part.triangles.ravel(), _INDICES),
        "material": document.add("materials", material),
        "targets": [{"POSITION": target} for target in targets],
    }


def _texture(document: _Document, name: str, image: np.ndarray) -> int:
    data = io.BytesIO()
    Image.fromarray(image).save(data, "JPEG", quality=95, subsampling=0)
    view = document.view(data.getvalue())
    source = document.add("images", {"name": name, "mimeType": "image/jpeg", "bufferView": view})
    document.tree["samplers"] = [{"wrapS": _CLAMP_TO_EDGE, "wrapT": _CLAMP_TO_EDGE}]
    return document.add("textures", {"source": source, "sampler": 0})


def _linear(srgb: float) -> float:
    return float(srgb / 12.92 if srgb <= 0.04045 else ((srgb + 0.055) / 1.055) ** 2.4)


def _animate(document: _Document, node: int, motion: Motion) -> None:
    weights, pose = motion.matrix(SHAPES).clip(0, 1), motion.matrix(POSE)
    # As in the renderer: mouthClose exists to undo jawOpen, and alone it would push one lip through the other.
    close, jaw = SHAPES.index("mouthClose"), SHAPES.index("jawOpen")
    weights[:, close] = np.minimum(weights[:, close], weights[:, jaw] + 0.1)
    turns = Rotation.from_matrix(rotation_of(pose[:, :3])).as_quat()
    # q and -q are one turn, but some players go the long way round between them.
    turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(1) < 0, -1, 1))[:, None]
    times = document.accessor(np.arange(motion.frames) / float(motion.fps))
    outputs = {"weights": weights.ravel(), "rotation": turns, "translation": METRES * pose[:, 3:]}
    samplers = [{"input": times, "output": document.accessor(values)} for values in outputs.values()]
    channels = [{"sampler": index, "target": {"node": node, "path": path}} for index, path in enumerate(outputs)]
    document.add("animations", {"name": "Take", "samplers": samplers, "channels": channels})
