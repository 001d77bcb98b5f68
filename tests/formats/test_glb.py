import io
import json
import struct

import numpy as np
import pytest
from helpers import ROOT
from PIL import Image
from scipy.spatial.transform import Rotation

from talkinghead import Motion
from talkinghead.core.models import weights
from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.marks import marked
from talkinghead.face.rig import Rig, sides
from talkinghead.formats.export import export
from talkinghead.formats.glb import build_head
from talkinghead.pipeline.loading import glb_writer

RIG = Rig.load(weights.packaged() / "rig")

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module", params=["plain", "photo", "drawing"])
def head(request):
    if request.param == "drawing":
        image = np.array(Image.open(ROOT / "examples" / "drawing.png").convert("RGB"))
        return build_head(RIG, marked(image, ROOT / "examples" / "drawing.json", RIG, None, "drawing"))
    return build_head(RIG, request.getfixturevalue("avatar") if request.param == "photo" else None)


def posed(part, **shapes):
    moves = (value * part.moves[SHAPES.index(side)] for name, value in shapes.items() for side in sides(name))
    return part.points + sum(moves)


def seen(head, places, **shapes):
    """The name of the part that a ray from the front meets first, at each X and Y."""
    depths = []
    for part in head:
        a, b, c = posed(part, **shapes)[part.triangles.T]
        rays = places[:, None, :2]
        shares = np.stack(
            [np.linalg.det(np.stack([q[:, :2] - rays, r[:, :2] - rays], -2)) for q, r in ((b, c), (c, a), (a, b))]
        )
        shares /= shares.sum(0) + 1e-30
        depth = (shares * np.stack([a[:, 2], b[:, 2], c[:, 2]])[:, None]).sum(0)
        depths.append(np.where((shares >= 0).all(0) & (shares.sum(0) > 0.5), depth, -np.inf).max(1))
    return {head[index].name for index in np.argmax(depths, 0)}


def between(head, first, second, **shapes):
    points = posed(head[0], **shapes)
    return np.linspace(points[first], points[second], 11)[1:-1].reshape(-1, 3) + (1e-4, 0, 0)


class Glb:
    def __init__(self, path):
        data = path.read_bytes()
        magic, version, length, text = struct.unpack_from("<4s3I", data)
        assert (magic, version, length, text % 4) == (b"glTF", 2, len(data), 0)
        self.tree, self.binary = json.loads(data[20 : 20 + text]), data[28 + text :]

    def view(self, index):
        view = self.tree["bufferViews"][index]
        return self.binary[view["byteOffset"] :][: view["byteLength"]]

    def floats(self, index):
        accessor = self.tree["accessors"][index]
        return np.frombuffer(self.view(accessor["bufferView"]), "<f4").reshape(accessor["count"], -1)


def test_a_blink_covers_its_own_eye_alone(head):
    left = between(head, lm.LEFT_UPPER_LID[2:-2], lm.LEFT_LOWER_LID[2:-2])
    right = between(head, lm.RIGHT_UPPER_LID[2:-2], lm.RIGHT_LOWER_LID[2:-2])
    assert left[:, 0].min() > 0 > right[:, 0].max()
    assert seen(head, left) == seen(head, left, eyeBlinkRight=1) == seen(head, left, eyeLookOut=1) == {"EyeLeft"}
    assert seen(head, left, eyeBlinkLeft=1) == seen(head, right, eyeBlinkRight=1) == {"Skin"}


def test_an_iris_slides_the_way_that_its_shape_says(head):
    eye = next(part for part in head if part.name == "EyeLeft")
    iris = np.linalg.norm(eye.points[:, :2] - head[0].points[lm.LEFT_IRIS, :2], axis=1).argmin()
    assert (posed(eye, eyeLookOutLeft=1, eyeLookUpLeft=1) - eye.points)[iris, :2].min() > 0.04


def test_lips_meet_at_rest_and_part_on_teeth_and_a_cavity(head):
    np.testing.assert_allclose(head[0].points[lm.UPPER_INNER], head[0].points[lm.LOWER_INNER], atol=1e-6)
    shapes = {"jawOpen": 0.5, "mouthUpperUp": 0.3, "mouthLowerDown": 0.6}
    inside = seen(head, between(head, lm.UPPER_INNER[1:-1], lm.LOWER_INNER[1:-1], **shapes), **shapes)
    assert {"UpperTeeth", "Cavity"} <= inside <= {"UpperTeeth", "LowerTeeth", "Cavity", "Tongue"}


@pytest.mark.parametrize("shapes", [{}, {"jawOpen": 0.8}, {"mouthPucker": 1}, {"mouthSmile": 1, "browDown": 1}])
def test_nothing_pokes_through_the_skin(head, shapes):
    chin = between(head, lm.LOWER_OUTER[2:-2], lm.OVAL[15:22][::-1], **shapes)
    cheeks = between(
        head, lm.UPPER_OUTER[1:-1], lm.RIGHT_LOWER_LID[2:6] + [lm.NOSE_BRIDGE] + lm.LEFT_LOWER_LID[3:7], **shapes
    )
    assert seen(head, np.vstack([chin, cheeks]), **shapes) == {"Skin"}


def test_the_animation_is_the_takes(tmp_path):
    curves = {"mouthLeft": [0, 2], "headPitch": [0, 20], "headYaw": [0, 30], "headRoll": [0, 40], "headX": [0, 1]}
    glb = Glb(export(tmp_path / "take.glb", Motion(50, curves), rig=RIG, load_glb=glb_writer))
    [mesh], [animation] = glb.tree["meshes"], glb.tree["animations"]
    samplers = {
        channel["target"]["path"]: animation["samplers"][channel["sampler"]] for channel in animation["channels"]
    }
    last = {path: glb.floats(sampler["output"]).reshape(2, -1)[1] for path, sampler in samplers.items()}
    assert all(len(primitive["targets"]) == 52 for primitive in mesh["primitives"])
    assert {name: w for name, w in zip(mesh["extras"]["targetNames"], last["weights"], strict=True) if w} == {
        "mouthLeft": 1
    }
    assert glb.floats(samplers["weights"]["input"])[:, 0] == pytest.approx([0, 0.02])
    assert Rotation.from_quat(last["rotation"]).as_euler("yxz", degrees=True) == pytest.approx([30, 20, 40], abs=1e-3)
    assert last["translation"] == pytest.approx([0.09, 0, 0])


def test_the_skin_wears_the_portrait(tmp_path, avatar):
    glb = Glb(export(tmp_path / "take.glb", Motion(25, {"jawOpen": [0]}), rig=RIG, load_glb=glb_writer, avatar=avatar))
    texture = np.array(Image.open(io.BytesIO(glb.view(glb.tree["images"][0]["bufferView"])))).astype(int)
    places = glb.floats(glb.tree["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_0"])[: lm.SKIN_COUNT]
    u, v = (places * texture.shape[1::-1]).astype(int).T
    x, y = avatar.points[: lm.SKIN_COUNT, :2].round().astype(int).T
    assert np.median(np.abs(texture[v, u] - avatar.image[y, x])) <= 2
