"""What stands in for diffusers and scipy.signal at run time is held to them."""

import json

import numpy as np
import pytest
import torch
from diffusers.schedulers.scheduling_ddim import DDIMScheduler
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from talkinghead import InputError
from talkinghead.core.models import weights
from talkinghead.motion import reflexes
from talkinghead.motion.autoencoder import LATENTS
from talkinghead.motion.generate import Animator
from talkinghead.motion.scheduler import Scheduler
from talkinghead.trainable.autoencoder import MotionAutoencoder
from talkinghead.trainable.listener import GpuListener

SETTINGS = json.loads((weights.packaged() / "scheduler" / "scheduler_config.json").read_text())


def saved(folder, settings):
    (folder / "scheduler_config.json").write_text(json.dumps(settings))
    return folder


@pytest.mark.parametrize("steps", [8, 7])
@pytest.mark.parametrize("settings", [SETTINGS, SETTINGS | {"beta_start": 0.1, "beta_end": 0.5, "steps_offset": 1}])
def test_the_scheduler_steps_as_diffusers_does(settings, steps, tmp_path):
    ours, theirs = Scheduler(saved(tmp_path, settings), steps), DDIMScheduler.from_config(settings)
    theirs.set_timesteps(steps)
    assert ours.timesteps == theirs.timesteps.tolist()
    clean, noisy = torch.randn(2, 1, 9, LATENTS, generator=torch.Generator().manual_seed(0))
    for timestep in ours.timesteps:
        expected = theirs.step(clean, timestep, noisy).prev_sample
        assert np.allclose(ours.step(clean.numpy(), timestep, noisy.numpy()), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("prediction_type", "epsilon", "prediction_type"),
        ("beta_schedule", "linear", "beta_schedule"),
        ("num_train_timesteps", 500, "num_train_timesteps"),
        ("trained_betas", [0.1], "trained_betas"),
        ("thresholding", True, "thresholding"),
        ("rescale_betas_zero_snr", True, "rescale_betas_zero_snr"),
        ("timestep_spacing", "leading", "timestep_spacing"),
        ("clip_sample", True, "clip_sample"),
    ],
)
def test_a_setting_that_is_not_honoured_is_refused(name, value, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Scheduler(saved(tmp_path, SETTINGS | {name: value}), 8)


def test_a_network_comes_back_as_it_was_written_and_draws_no_random_number(tmp_path):
    written = MotionAutoencoder(5, [4], [3])
    written.write(tmp_path / "new")
    state = torch.get_rng_state()
    read = MotionAutoencoder.read(tmp_path / "new")
    assert torch.equal(state, torch.get_rng_state())
    MotionAutoencoder(5, [4], [3]).write(tmp_path / "new")
    assert read.config == {"width": 5, "channels": [4], "latents": [3]} and read.device == torch.device("cpu")
    assert all(torch.equal(weight, read.state_dict()[name]) for name, weight in written.state_dict().items())
    config = json.loads((tmp_path / "new" / "config.json").read_text())
    assert config == {"_class_name": "MotionAutoencoder", "_format_version": 3} | read.config


def test_few_steps_keep_the_size_of_what_is_sampled(tmp_path):
    """For data of unit variance, the best guess is known. Plain steps would give 0.85."""
    scheduler, signal = Scheduler(saved(tmp_path, SETTINGS), 8), DDIMScheduler.from_config(SETTINGS).alphas_cumprod
    made = scheduler.solve(lambda noisy, step: signal[scheduler.timesteps[step]].item() ** 0.5 * noisy, np.ones(1))
    assert made.item() == pytest.approx(1, abs=0.05)


class OnAnotherDevice(torch.overrides.TorchFunctionMode):
    """The meta device stands for a GPU. It holds no values, so zeros come back from it."""

    layers = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.Tensor.cpu and args[0].is_meta:
            return torch.zeros(args[0].shape)
        given = [one for arg in args for one in (arg if isinstance(arg, list) else [arg]) if torch.is_tensor(one)]
        assert len({one.device for one in given if one.dim()}) <= 1 or "shallow_copy" in function.__name__, function
        if function is torch.nn.functional.linear:
            assert given[0].is_meta
            self.layers += 1
        made = function(*args, **kwargs or {})
        assert not (torch.is_tensor(made) and made.is_meta and made.dtype == torch.float64), "Apple's GPUs have none"
        return made


@pytest.mark.weights
def test_a_gpus_listener_keeps_to_its_device_and_to_32_bits():
    animator = Animator(weights.packaged(), GpuListener(weights.packaged(), None, "meta"))
    with OnAnotherDevice() as device:
        motion = animator.animate([np.zeros(8000, np.float32)], None, seed=0)
    assert motion.frames == 13 and device.layers > 25


@given(st.integers(0, 2**32), st.integers(1, 400))
def test_blinks_are_at_peaks_that_scipy_finds_and_none_that_stands_alone_is_missed(seed, length):
    urge = np.random.default_rng(seed).random(length) ** 3
    smooth, found = gaussian_filter1d(urge, 1.5), set(reflexes.peaks(urge))
    assert found <= set(find_peaks(smooth, height=reflexes.URGE_THRESHOLD, distance=reflexes.BLINKS_APART)[0])
    for peak in (every := find_peaks(smooth, height=reflexes.URGE_THRESHOLD)[0]):
        assert (peak in found) == (smooth[peak] == smooth[every[abs(every - peak) < reflexes.BLINKS_APART]].max())
