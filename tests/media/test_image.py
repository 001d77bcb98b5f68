import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from helpers import ffmpeg, tone, write_wav
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from talkinghead import InputError
from talkinghead.media.image import read_image, read_portrait, read_rgba


@pytest.fixture
def pixels():
    """A colour ramp that looks different under every turn and flip."""
    y, x = np.mgrid[:48, :64]
    return np.dstack([x * 4, y * 5, np.full_like(x, 90)]).astype(np.uint8)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "avif", "heic", "tif", "bmp", "gif", "jp2", "ppm"])
def test_formats_are_told_by_content(tmp_path, pixels, suffix):
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}")
    image = read_image((tmp_path / f"a.{suffix}").rename(tmp_path / "misnamed.txt"))
    assert image.dtype == np.uint8
    assert difference(image, pixels) < 5


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif", "heic"])
@pytest.mark.parametrize(("orientation", "store"), [(2, np.fliplr), (3, lambda a: np.rot90(a, 2)), (6, np.rot90)])
def test_exif_rotation_is_applied_once(tmp_path, pixels, suffix, orientation, store):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(store(pixels)).save(path, exif=exif.tobytes())
    assert difference(read_image(path), pixels) < 5
    with Image.open(path) as opened:
        assert difference(read_image(opened), pixels) < 5


def test_cmyk_keeps_its_colours(tmp_path, pixels):
    Image.fromarray(pixels).convert("CMYK").save(tmp_path / "a.jpg", quality=95)
    assert difference(read_image(tmp_path / "a.jpg"), pixels) < 3


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bit_grey_is_scaled_not_clipped(tmp_path, suffix):
    Image.fromarray(np.array([[0, 0x4000, 0xFFFF]], np.uint16)).save(tmp_path / f"a.{suffix}")
    assert read_image(tmp_path / f"a.{suffix}").tolist() == [[[0] * 3, [64] * 3, [255] * 3]]


@pytest.mark.parametrize(("mode", "colour"), [("RGBA", (0, 0, 0, 64)), ("LA", (0, 64))])
def test_alpha_is_laid_on_white(tmp_path, mode, colour):
    Image.new(mode, (2, 2), colour).save(tmp_path / "a.png")
    assert (read_image(tmp_path / "a.png") == 191).all()


@pytest.mark.parametrize("mode", ["P", "L", "RGB", "I;16"])
def test_a_transparent_colour_is_white(tmp_path, mode):
    Image.new(mode, (2, 2)).save(tmp_path / "a.png", transparency=(0, 0, 0) if mode == "RGB" else 0)
    assert (read_image(tmp_path / "a.png") == 255).all()


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_applied(tmp_path, mode):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_is_blue = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    Image.new("RGB", (2, 2), (204, 102, 0)).convert(mode).save(tmp_path / "a.png", icc_profile=red_is_blue)
    assert read_image(tmp_path / "a.png")[0, 0] == pytest.approx([0, 102, 204], abs=2)


def test_a_broken_profile_gets_a_notice(tmp_path, pixels):
    Image.fromarray(pixels).save(tmp_path / "a.png", icc_profile=b"nonsense")
    notices = []
    assert difference(read_image(tmp_path / "a.png", notices), pixels) == 0
    assert "colour profile" in notices[0]


def test_arrays_of_each_depth_give_the_same_pixels(pixels):
    for array in (pixels, pixels / 255, pixels.astype(np.uint16) * 257, np.asfortranarray(pixels)):
        assert difference(read_image(array), pixels) == 0
    assert difference(read_image(pixels[..., :1]), pixels[..., [0, 0, 0]]) == 0
    assert not np.shares_memory(read_image(pixels), pixels)


@pytest.mark.parametrize(
    "source",
    [np.zeros((3, 8, 8)), np.zeros((0, 8)), np.zeros(8), np.full((8, 8), 200.0), np.full((8, 8), np.nan), None],
)
def test_unusable_arrays_are_refused(source):
    with pytest.raises(InputError, match=r"^image"):
        read_image(source)


def test_other_files_are_named_for_what_they_are(tmp_path):
    write_wav(tmp_path / "a.wav", tone(0.1))
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=1", tmp_path / "a.mp4")
    (tmp_path / "text.png").write_text("<html>Not found</html>")
    (tmp_path / "empty.png").touch()
    causes = {"a.wav": "swapped", "a.mp4": "is a video", "text.png": "not a picture", "empty.png": "file is empty"}
    for name, cause in (causes | {"gone.png": "no such file", "": "is a folder"}).items():
        with pytest.raises(InputError, match=cause):
            read_image(tmp_path / name)


def test_a_truncated_picture_is_refused(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:1000])
    with pytest.raises(InputError, match="corrupt"):
        read_image(tmp_path / "a.jpg")


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["PNG", "JPEG", "WEBP", "GIF", "TIFF", "AVIF"]), st.integers(0, 999), st.integers(0, 255))
def test_a_damaged_picture_is_read_or_refused_in_one_line(tmp_path_factory, kind, place, byte):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(buffer, kind)
    data = bytearray(buffer.getvalue())
    data[place % len(data)] = byte
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(data)
    try:
        assert read_image(path).shape[2] == 3
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("orientation", range(10))
def test_bands_of_rows_make_up_the_picture_that_pillow_turns_upright(tmp_path, monkeypatch, orientation):
    monkeypatch.setattr("talkinghead.media.pixels._BAND_PIXELS", 30)
    stored, exif = np.random.default_rng(0).integers(0, 256, (11, 7, 4), np.uint8), Image.Exif()
    stored[:5, :, 3], exif[0x0112] = 255, orientation
    Image.fromarray(stored).save(tmp_path / "a.png", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "a.png"))
    assert np.array_equal(read_rgba(tmp_path / "a.png"), upright)
    on_white, alpha = read_portrait(tmp_path / "a.png")
    assert np.array_equal(alpha, upright.getchannel("A"))
    assert np.array_equal(on_white, Image.composite(upright, Image.new("RGB", upright.size, "white"), upright))


def test_odd_exif_data_does_not_spoil_a_picture(tmp_path, pixels):
    # Some cameras write text where a resolution belongs. Pillow reads that, but cannot write it.
    tags = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0) + struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\x02\0" + tags + bytes(4))
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=b"nonsense")
    assert difference(read_image(tmp_path / "a.jpg"), pixels) < 5
    assert difference(read_image(tmp_path / "a.png"), pixels) == 0


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif", "tif", "mpo"])
def test_an_animation_gives_its_first_frame(tmp_path, suffix):
    first, second = (Image.new("RGB", (16, 16), colour) for colour in ("red", "blue"))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[second])
    assert read_image(tmp_path / f"a.{suffix}")[8, 8].tolist() == pytest.approx([255, 0, 0], abs=4)


@pytest.mark.parametrize(("name", "layout"), [("a.png", "rgb48be"), ("a.png", "rgba64be"), ("a.tif", "rgb48le")])
def test_16_bit_colour_is_scaled(tmp_path, pixels, name, layout):
    Image.fromarray(pixels).save(tmp_path / "8.png")
    ffmpeg("-i", tmp_path / "8.png", "-pix_fmt", layout, tmp_path / name)
    assert difference(read_image(tmp_path / name), pixels) < 1.5


def test_lab_keeps_its_colours(tmp_path, pixels):
    Image.fromarray(pixels).convert("LAB").save(tmp_path / "a.tif")
    notices = []
    assert difference(read_image(tmp_path / "a.tif", notices), pixels) < 2 and not notices


@pytest.mark.parametrize("suffix", ["png", "webp", "avif", "heic", "tif", "bmp", "gif", "jp2", "ppm"])
def test_half_a_picture_is_refused_in_every_format(tmp_path, suffix):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(
        path := tmp_path / f"a.{suffix}"
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="corrupt"):
        read_image(path)


SKIN = np.linspace((226, 177, 160), (90, 56, 37), 64).round().astype(np.uint8)[None].repeat(64, axis=0)
CURVES = {16: "smpte2084", 18: "arib-std-b67", 13: "iec61966-2-1"}


def save_bt2020(path, transfer, light):
    """From linear sRGB with white at 1. The colours are converted by ffmpeg's zimg, which puts white at 203 nits."""
    (raw := path.with_suffix(".raw")).write_bytes(light.transpose(2, 0, 1)[[1, 2, 0]].astype("<f4").tobytes())
    source = ("-f", "rawvideo", "-pix_fmt", "gbrpf32le", "-s", "64x64", "-i", raw)
    convert = f"zscale=tin=linear:pin=709:min=gbr:rin=full:t={CURVES[transfer]}:p=2020:r=full:npl=203"
    if transfer == 18:  # zimg would take each channel alone through HLG's gamma
        scene = light * (203 / 1000) * (light @ (0.2126, 0.7152, 0.0722) * (203 / 1000))[..., None] ** (-1 / 6)
        raw.write_bytes(scene.transpose(2, 0, 1)[[1, 2, 0]].astype("<f4").tobytes())
        convert = "zscale=tin=linear:pin=709:min=gbr:rin=full:t=linear:p=2020:r=full"
        wide = np.frombuffer(ffmpeg(*source, "-vf", convert, "-f", "rawvideo", "-"), "<f4")
        signal = np.where(wide < 1 / 12, np.sqrt(3 * wide), 0.178833 * np.log(np.abs(12 * wide - 0.284669)) + 0.559911)
        raw.write_bytes(signal.astype("<f4").tobytes())
        convert = "null"
    planes = np.frombuffer(ffmpeg(*source, "-vf", convert, "-f", "rawvideo", "-"), "<f4").reshape(3, 64, 64)
    codes = np.rint(planes[[2, 0, 1]].transpose(1, 2, 0).clip(0, 1) * 65535).astype("<u2")
    raw.write_bytes(codes.tobytes())
    source = ("-f", "rawvideo", "-pix_fmt", "rgb48le", "-s", "64x64", "-i", raw)
    if path.suffix == ".heic":
        tags = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
        picture = pillow_heif.from_bytes("RGB;16", (64, 64), codes.tobytes())
        picture.save(path, quality=-1, chroma=444, full_range_flag=1, **tags)
    elif path.suffix == ".avif":
        tagged = f"scale=out_color_matrix=bt2020,setparams=color_primaries=9:color_trc={transfer}:colorspace=9"
        ffmpeg(*source, "-vf", tagged, "-pix_fmt", "yuv444p10le", "-crf", 0, "-cpu-used", 8, path)
    else:
        data, chunk = ffmpeg(*source, "-c:v", "png", "-f", "image2pipe", "-"), b"cICP" + bytes([9, transfer, 0, 1])
        path.write_bytes(data[:33] + struct.pack(">I8sI", 4, chunk, zlib.crc32(chunk)) + data[33:])
    return path


def linear(pixels):
    return ((pixels / 255 + 0.055) / 1.055) ** 2.4


@pytest.mark.parametrize("suffix", ["avif", "heic", "png"])
@pytest.mark.parametrize("transfer", CURVES, ids=CURVES.get)
def test_hdr_and_wide_gamut_stills_keep_their_skin_tones(tmp_path, suffix, transfer):
    path = save_bt2020(tmp_path / f"a.{suffix}", transfer, linear(SKIN))
    assert np.abs(read_image(path).astype(int) - SKIN).max() <= 3
    with Image.open(path) as opened:
        assert difference(read_image(opened), SKIN) < 2


def test_hdr_highlights_keep_their_detail_and_leave_the_skin_alone(tmp_path):
    light = linear(SKIN)
    light[:8] = np.geomspace(1, 5, 64)[:, None]
    pixels = read_image(save_bt2020(tmp_path / "a.png", 16, light)).astype(int)
    assert np.abs(pixels[8:] - SKIN[8:]).max() <= 2
    assert 230 < pixels[0, 0, 0] < pixels[0, 20, 0] < pixels[0, 40, 0] < pixels[0, 63, 0] == 255


@pytest.mark.weights
def test_reading_a_heic_teaches_the_programs_pillow_no_new_format(tmp_path, pixels):
    Image.fromarray(pixels).save(tmp_path / "a.heic")
    code = "import sys, PIL.Image, talkinghead.media.image as i; i.read_image(sys.argv[1]); print(*PIL.Image.ID)"
    assert b"HEIF" not in subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.heic"])
