import io
import json
import zipfile
from dataclasses import replace
from fractions import Fraction
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import talkinghead
from talkinghead import InputError, Motion
from talkinghead.core.job import Files
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.face import landmarks as lm
from talkinghead.face.preview import preview
from talkinghead.media import image
from talkinghead.pipeline import run_prepare
from talkinghead.render.shot import shot

SAMPLE = ROOT / "tests" / "samples" / "version1.avatar"
TAKE = Motion(25, {"jawOpen": [0.4], "headYaw": [5]})


def edited(path, members=(), compression=zipfile.ZIP_DEFLATED, **fields):
    """The sample with other fields in its manifest, and other members. A member of None is left out."""
    with zipfile.ZipFile(SAMPLE) as sample:
        contents = {name: sample.read(name) for name in sample.namelist()}
    contents["avatar.json"] = json.dumps(json.loads(contents["avatar.json"]) | fields)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in (contents | dict(members)).items():
            if data is not None:
                archive.writestr(name, data)
    return path


def png(mode, size):
    data = io.BytesIO()
    Image.new(mode, size).save(data, "PNG")
    return data.getvalue()


def test_an_avatar_written_by_version_1_still_opens(model):
    avatar = model.prepare(SAMPLE)
    assert (avatar.image.shape, avatar.alpha[0, 0], avatar.alpha[48, 48], avatar.notices) == ((96, 96, 3), 0, 255, ())
    assert avatar.head_outline.shape == (36, 2)
    defaults = dict(avatar.defaults)
    assert defaults.pop("background")[0, 0].tolist() == [0, 0, 255, 255]
    assert defaults == {"size": (64, 96), "fit": "pad", "fps": Fraction(30000, 1001), "seed": 7, "head": 0.5}
    frame = next(model.frames(avatar, TAKE))
    assert (frame.shape, frame[0, 0].tolist()) == ((96, 64, 3), [0, 0, 255])


@pytest.mark.parametrize("marked", [False, True])
def test_an_avatar_gives_the_frames_of_its_portrait(model, avatar, portrait, tmp_path, marked):
    pixels = np.array(Image.open(portrait).convert("RGBA"))
    pixels[:20, :, 3] = np.arange(256)
    names = {"left_eye": lm.RIGHT_IRIS, "right_eye": lm.LEFT_IRIS, "chin": lm.CHIN}
    names |= {"mouth_left": lm.MOUTH_RIGHT, "mouth_right": lm.MOUTH_LEFT}
    marks = {name: avatar.points[index, :2].tolist() for name, index in names.items()}
    marks["head_outline"] = (avatar.points[lm.OVAL, :2] * 1.3 - 38.4).tolist()
    fresh = model.prepare(pixels, landmarks=marks if marked else None, aspect="3:4", seed=2**63 - 1)
    fresh.save(tmp_path / "a.avatar")
    opened = model.prepare((tmp_path / "a.avatar").rename(tmp_path / "misnamed.png"))
    assert np.array_equal(opened.alpha, pixels[..., 3])
    assert (opened.head_outline is not None, opened.defaults) == (marked, fresh.defaults)
    assert np.array_equal(*(next(model.frames(each, TAKE, alpha=True)) for each in (fresh, opened)))


def test_defaults_reach_the_take_and_can_be_changed(model, speech):
    avatar = model.prepare(SAMPLE, head=0, background="original")
    assert avatar.defaults.keys() == {"size", "fit", "fps", "seed", "head"}
    take = model.animate(avatar, speech)
    assert (take.fps, take.curves["headYaw"].any()) == (Fraction(30000, 1001), False)
    assert model.animate(avatar, speech, head=1).curves["headYaw"].any()


def test_what_a_later_release_adds_is_passed_over(model, tmp_path):
    later = edited(tmp_path / "a.avatar", {"tail.bin": b"?"}, defaults={"seed": 3, "tail": {"wag": 1}}, extra=1)
    avatar = model.prepare(later)
    assert avatar.defaults == {"seed": 3}
    assert "'tail' is unknown" in avatar.notices[0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2, "members": {"portrait.png": None}}, "version 2, newer"),
        ({"version": "1"}, "must be a whole number"),
        ({"format": "other"}, "not an avatar"),
        ({"members": {"avatar.json": None}}, "not an avatar"),
        ({"members": {"avatar.json": "[" * 100_000}}, "damaged"),
        ({"members": {"alpha.png": None}}, "'alpha.png' is missing"),
        ({"members": {"alpha.png": png("L", (8, 8))}}, "differ in size"),
        ({"members": {"portrait.png": b"text"}}, "not a PNG"),
        ({"points": [[0, 0, 0]] * 478}, "not the 478 of a face"),
        ({"points": [[float("nan")] * 3] * 478}, "not on the portrait"),
        ({"points": {"a": 1}}, "not a list of points"),
        ({"head_outline": [[1e9, 0]] * 3}, "not on the portrait"),
        ({"defaults": {"size": 99_999}}, "size must be"),
        ({"defaults": {"background": str(ROOT / "examples" / "face.png")}}, "background must be"),
        ({"compression": zipfile.ZIP_BZIP2}, "other than deflate"),
    ],
)
def test_a_bad_avatar_is_refused_with_its_cause(model, tmp_path, changes, cause):
    with pytest.raises(InputError, match=rf"a\.avatar: .*{cause}"):
        model.prepare(edited(tmp_path / "a.avatar", **changes))


def test_bombs_are_refused_before_they_are_unpacked(model, tmp_path, monkeypatch):
    for name in ("avatar.json", "portrait.png"):
        with pytest.raises(InputError, match="would unpack to 20 MB"):
            model.prepare(edited(tmp_path / "a.avatar", {name: bytes(20_000_000)}))
    monkeypatch.setattr(image, "MAX_MEGAPIXELS", 1)
    with pytest.raises(InputError, match="limit of 1 megapixels"):
        model.prepare(edited(tmp_path / "a.avatar", {"portrait.png": png("RGB", (1001, 1000))}))


@given(st.integers(-400, 400) | st.integers(0, 40_000), st.integers(0, 255), st.booleans())
def test_damage_anywhere_is_harmless_or_refused_in_one_line(model, tmp_path_factory, place, value, cut):
    data, path = bytearray(SAMPLE.read_bytes()), tmp_path_factory.getbasetemp() / "damaged.avatar"
    data[place % len(data)] = value
    path.write_bytes(data[: place % len(data)] if cut else data)
    try:
        opened, whole = model.prepare(path), model.prepare(SAMPLE)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert np.array_equal(opened.image, whole.image) and np.array_equal(opened.points, whole.points)


def test_the_preview_enlarges_a_small_face_and_follows_its_points(avatar):
    wide = replace(avatar, image=np.full((256, 2048, 3), 128, np.uint8))
    drawn = (preview(wide) != 128).any(axis=2)
    assert min(drawn.any(axis=0).sum(), drawn.any(axis=1).sum()) > 400
    chin = preview(wide)[np.flatnonzero(drawn.any(axis=1))[-6]]
    assert [255, 80, 220] in chin.tolist()


def prepared_file(model, portrait, path, **options):
    run_prepare(model, Files(portrait), Options.parse(**options), path, None, Progress())
    return path


@pytest.mark.weights
@pytest.mark.parametrize("options", [{}, {"size": 128, "aspect": "9:16"}, {"camera": "push"}, {"background": "green"}])
def test_a_prepared_file_gives_the_same_frames_without_splitting_again(model, portrait, tmp_path, monkeypatch, options):
    avatar = model.prepare(prepared_file(model, portrait, tmp_path / "a.avatar", **options))
    wanted = next(talkinghead.load().frames(replace(avatar, split=None), TAKE))
    monkeypatch.setattr(shot, "split", splitting := Mock(wraps=shot.split))
    assert np.array_equal(next(talkinghead.load().frames(avatar, TAKE)), wanted) and not splitting.called
    assert next(talkinghead.load().frames(avatar, TAKE, size=96)).shape[0] == 96 and splitting.call_count == 1
    monkeypatch.setattr(shot, "__version__", "99")
    assert np.array_equal(next(talkinghead.load().frames(avatar, TAKE)), wanted) and splitting.call_count == 2


@pytest.mark.weights
def test_a_split_neither_shows_nor_is_saved_once_the_portrait_is_edited(model, portrait, tmp_path):
    avatar = model.prepare(prepared_file(model, portrait, tmp_path / "a.avatar"))
    avatar.save(tmp_path / "same.avatar")
    assert (tmp_path / "same.avatar").read_bytes() == (tmp_path / "a.avatar").read_bytes()
    avatar.image[:20, :20] = 0
    assert next(model.frames(avatar, TAKE))[:15, :15].max() == 0
    avatar.save(tmp_path / "edited.avatar")
    with zipfile.ZipFile(tmp_path / "edited.avatar") as archive:
        assert archive.namelist() == ["avatar.json", "portrait.png"]


@pytest.mark.parametrize("split", [7, {"source": "", "key": ""}, {"source": "", "key": "", "plate": True}])
def test_a_split_that_is_not_whole_is_refused(model, tmp_path, split):
    members = {"person.png": png("RGBA", (96, 96)), "plate.png": png("RGB", (90, 96))}
    with pytest.raises(InputError, match="damaged"):
        model.prepare(edited(tmp_path / "a.avatar", members, split=split))
