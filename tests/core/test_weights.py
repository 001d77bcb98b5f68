import json
import shutil

import numpy as np
import pytest
import torch

import talkinghead
from talkinghead import InputError
from talkinghead.core.models import weights
from talkinghead.motion import articulator
from talkinghead.trainable.articulator import Articulator

pytestmark = pytest.mark.weights


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(weights.packaged(), tmp_path / "weights")


@pytest.mark.parametrize("name", weights.FILES)
def test_a_cut_off_file_is_refused_in_words(folder, name, portrait, speech, tmp_path):
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(InputError, match="damaged"):
        talkinghead.talk(portrait, speech, tmp_path / "out.mp4", checkpoints=folder)


def test_an_articulator_of_version_1_keeps_its_own_dilations(tmp_path):
    (written := Articulator(dilations=(1, 2, 1))).write(tmp_path)
    config = {"_format_version": 1, "dropout": 0.1, "hears_features": True, "hears_phonemes": True, "width": 96}
    (tmp_path / "config.json").write_text(json.dumps(config), "utf-8")
    given = np.sin(np.arange(16 * 768, dtype=np.float32)).reshape(1, 16, 768), np.eye(40, dtype=np.float32)[None, :16]
    wanted = written.eval()(*map(torch.from_numpy, given)).detach()
    assert np.allclose(articulator.Articulator.read(tmp_path)(*given), wanted, atol=1e-4)
    assert torch.allclose(Articulator.read(tmp_path)(*map(torch.from_numpy, given)), wanted)


def test_weights_of_a_newer_format_say_so(folder, speech):
    config = folder / "denoiser" / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text("utf-8")) | {"_format_version": 99}), "utf-8")
    with pytest.raises(InputError, match="newer"):
        talkinghead.load(checkpoints=folder).animate(None, speech)


def test_an_older_folder_is_given_our_own_of_the_networks_that_it_lacks(tmp_path):
    (tmp_path / "painter").mkdir()
    assert weights.located(tmp_path, "lids/config.json") == weights.packaged() / "lids/config.json"
    assert weights.located(tmp_path, "denoiser") == tmp_path / "denoiser"
    (tmp_path / "lids").mkdir()
    assert weights.located(tmp_path, "lids") == tmp_path / "lids"
