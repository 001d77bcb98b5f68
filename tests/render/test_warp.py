"""The path of a frame: sources, sampling, threads, and the colours that the encoder gets."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import ffmpeg
from scipy.ndimage import map_coordinates

from talkinghead import Motion
from talkinghead.core.models import weights
from talkinghead.core.options import Options
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.media.yuv import yuv420p
from talkinghead.render.head.flow import backward
from talkinghead.render.head.overhang import continued
from talkinghead.render.kernels.sampling import Texture
from talkinghead.render.plane import Grid
from talkinghead.render.renderer import Renderer
from talkinghead.render.scene import Controls
from talkinghead.render.shot.background import planes
from talkinghead.render.shot.shot import Shot
from talkinghead.render.warp import Warp, lattice, resampled


def pixels(width, height):
    return Grid(0, 0, 1, width, height).points()


def sampled(image, places, behind=None, margin=6):
    rows, columns, _ = places.shape
    behind = np.zeros((rows, columns, 4), np.uint8) if behind is None else behind
    colours, alpha = planes(behind)
    texture = Texture(continued(image, margin, 100), margin, 100)
    texture.lay(colours, alpha, (0, 0), Warp(np.float32(places), 1, (rows, columns)))
    return np.dstack([colours, alpha])


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("seed", range(4))
def test_at_whole_pixels_the_picture_comes_back_exactly(seed):
    width, height = np.random.default_rng(seed).integers(2, 70, 2)
    image = cv2.cvtColor(noise(seed, height, width, 4), cv2.COLOR_RGBA2mRGBA)
    assert np.array_equal(sampled(image, pixels(width, height)), image)


@pytest.mark.parametrize("period", [3, 4, 9])
@pytest.mark.parametrize("shift", [(0.5, 0), (0.23, 0.5), (0.9, 0.71)])
def test_fine_stripes_keep_their_contrast_between_pixels(period, shift):
    def stripes(places):
        return 128 + 50 * np.sin(2 * np.pi * places / period).sum(2)

    image = cv2.cvtColor(stripes(pixels(48, 48)).round().astype(np.uint8), cv2.COLOR_GRAY2RGBA)
    places = pixels(28, 28) + 10 + shift
    assert np.abs(sampled(image, places)[..., 1] - stripes(places)).max() < (7 if period == 3 else 2.5)


def test_the_person_is_laid_over_the_background_by_their_opacity():
    front, back = (cv2.cvtColor(noise(seed, 40, 40, 4), cv2.COLOR_RGBA2mRGBA) for seed in (0, 1))
    assert np.array_equal(sampled(front, pixels(40, 40), back), (front + back * (1 - front[..., 3:] / 255)).round())


def test_wild_places_read_the_edge_and_not_other_memory():
    places = np.array([[(x, y) for x in (-1e30, np.nan, 1e9, np.inf)] for y in (-np.inf, np.nan, 3e38)])
    assert (sampled(np.full((8, 8, 4), (10, 20, 30, 255), np.uint8), places) == (10, 20, 30, 255)).all()


def test_no_mirror_image_of_a_head_hangs_over_the_top_edge():
    head = cv2.circle(np.zeros((60, 60, 4), np.uint8), (30, 28), 24, (90, 60, 30, 255), -1)
    assert sampled(head, pixels(60, 12) - (0, 12), margin=12).max() == 0


@pytest.mark.parametrize("step", [2, 5, 8])
def test_each_pixel_finds_the_source_that_moves_onto_it(step):
    size, linear = (20 * step - 1, 16 * step), np.array([[0.08, -0.1], [0.05, -0.04]], np.float32)
    grid = Grid((step - 1) / 2, (step - 1) / 2, step, 20, 16)
    backward(grid.points().reshape(-1, 2).T.copy(), linear, step, flow := grid.points())
    sources = pixels(*size) + resampled(grid.layer(flow), *map(np.arange, size))
    assert np.abs(sources + sources @ linear - pixels(*size))[3 * step : -3 * step, 3 * step : -3 * step].max() < 0.03


@pytest.mark.parametrize("seed", range(12))
def test_a_warp_shows_what_its_nodes_and_its_patch_say_of_each_pixel(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(3, 60, 2).tolist()
    grid, image = lattice((rows, columns), 30 * seed), cv2.GaussianBlur(noise(seed, 64, 64, 4), (0, 0), 2)
    image[:40, :, 3] = 255
    nodes = grid.points() + rng.normal(0, 1, (grid.rows, grid.columns, 2)).astype(np.float32)
    patch = rng.uniform(0, 60, (rows // 2, columns // 2, 2)).astype(np.float32)
    warp = Warp(nodes, grid.step, (rows, columns), patch, (1, 1))
    places = np.dstack(
        [map_coordinates(axis, np.indices(warp.shape) / grid.step, order=1) for axis in cv2.split(nodes)]
    )
    assert np.allclose(warp.places(), places, atol=0.02)
    assert np.allclose(
        warp.places(np.s_[1:, 2:], np.array([[0, 2, 5], [1, 0, 0]])), places[1:, 2:, ::-1] * (2, 1) + (5, 0), atol=0.04
    )
    places[1 : 1 + rows // 2, 1 : 1 + columns // 2] = patch
    colours, alpha = planes(np.zeros((rows + 2, columns + 5, 4), np.uint8))
    Texture(continued(image, 6, 100), 6, 100).lay(colours, alpha, (1, 2), warp)
    wanted = np.pad(sampled(image, places), ((1, 1), (2, 3), (0, 0))).astype(int)
    assert np.abs(np.dstack([colours, alpha]) - wanted).max() <= 3


def test_yuv_is_what_ffmpeg_makes_by_bt709(tmp_path):
    colours = np.vstack([noise(0, 64, 3), np.arange(0, 256, 17).repeat(3).reshape(-1, 3)]).astype(np.uint8)
    rgb = np.ascontiguousarray(np.broadcast_to(colours.repeat(8, 0), (8, 640, 3)))
    rgb.tofile(tmp_path / "rgb")
    convert = "scale=out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd,format=yuv420p"
    source = ["-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", "640x8", "-i", tmp_path / "rgb"]
    ffmpeg(*source, "-vf", convert, "-f", "rawvideo", tmp_path / "yuv")
    ours = yuv420p(rgb).astype(int)
    errors = ours - np.fromfile(tmp_path / "yuv", np.uint8)
    assert np.abs(errors).max() <= 1 and abs(errors.mean()) < 0.1
    assert (ours[8 * 640 :].reshape(8, 320)[:, 256:] == 128).all()


def lively(seed, frames):
    rng = np.random.default_rng(seed)
    shapes = rng.random((frames, len(SHAPES))) * (rng.random((frames, len(SHAPES))) < 0.3)
    return shapes.astype(np.float32), (rng.normal(size=(frames, 6)) * (6, 6, 6, 0.1, 0.1, 0.1)).astype(np.float32)


def test_eight_threads_on_one_shot_give_the_frames_that_one_gives(model, avatar):
    options = Options.parse(size="200x128", fit="pad", watermark="AI")
    draw = Shot(avatar, options).finisher(Renderer(weights.packaged(), 2), True, options.fps, 2)
    values = np.column_stack([*lively(0, 48), np.linspace(0, 1, 48), np.linspace(1, 0, 48)])
    curves = [dict(zip((*SHAPES, *POSE, "breath", "relax"), row, strict=True)) for row in values]
    controls = [[Controls.of(frame)] for frame in curves]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(draw, range(48), controls))
    assert np.array_equal(together, list(map(draw, range(48), controls)))
    assert len({frame.tobytes() for frame in together}) == 48


def test_four_threads_on_one_model_give_the_frames_that_each_gives_alone(model, avatar):
    def render(seed):
        take = Motion(25, dict(zip((*SHAPES, *POSE), np.hstack(lively(seed, 4)).T, strict=True)))
        return np.array(list(model.frames(avatar, take, size=64 + 8 * seed, background=(None, "green")[seed % 2])))

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(render, range(4)))
    assert all(np.array_equal(frames, render(seed)) for seed, frames in enumerate(together))


def test_a_renderer_works_a_portrait_out_once_and_never_takes_it_for_another(avatar):
    renderer = Renderer(weights.packaged(), 2)

    def cast(image=avatar.image, **options):
        return Shot(replace(avatar, image=image.copy()), Options.parse(**{"size": 128} | options)).cast(renderer)

    for other in ({"image": avatar.image // 2}, {"size": 96}, {"background": "red"}, {"camera": "push"}):
        first = cast()
        assert cast(watermark="AI") is first and cast(**other) is not first
