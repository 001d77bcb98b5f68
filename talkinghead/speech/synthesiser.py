"""A Piper network, altered in memory so that it takes its noise from us and tells each phoneme's length."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper

from talkinghead.core.errors import InputError
from talkinghead.core.models.onnx_runtime import onnxruntime
from talkinghead.speech.phonemiser import Phonemiser

# isort: split
from piper import PiperConfig  # it imports ONNX Runtime, so it comes after ours

NOISE = 262_139  # numbers that a sentence draws on, round and round; a prime, so that no two channels keep in step
ROUNDED_UP = 0.16  # the share of speech that comes of rounding each length up to a frame, and so does not scale
MAX_SETTINGS_BYTES = 1 << 20


class Synthesiser:
    """Safe to share between threads."""

    def __init__(self, model: Path, settings: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        # Each sentence has another length, and the arena would keep a block for every one.
        options.enable_cpu_mem_arena = False
        try:
            with settings.open("rb") as file:
                config = PiperConfig.from_dict(json.loads(file.read(MAX_SETTINGS_BYTES)))
            self.rate, self.phonemes = int(config.sample_rate), Phonemiser(config)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{settings}: not the settings of a Piper voice. Download the voice again.") from error
        try:
            network = onnx.load_model_from_string(model.read_bytes())
            self._lengths, self._noises = _expose_lengths(network.graph), _feed_noise(network.graph)
            self._session = onnxruntime.InferenceSession(network.SerializeToString(), options, ["CPUExecutionProvider"])
            self.say(self.phonemes("1"), np.random.default_rng(0))
        except ImportError as error:
            cure = f"Run: pip install 'piper-tts[{self.phonemes.language}]'"
            raise InputError(f"{model.name}: this voice needs the package {error.name}. {cure}") from error
        except Exception as error:  # protobuf and onnxruntime each have errors of their own
            raise InputError(f"{model}: not a Piper voice, or a damaged one. Download it again.") from error

    def say(self, phonemes: list[str], random: np.random.Generator, speed: float = 1) -> tuple[np.ndarray, np.ndarray]:
        """The samples, and the second at which each phoneme starts, then that at which the last ends."""
        config, ids = self.phonemes.config, self.phonemes.ids(phonemes)
        length_scale = config.length_scale * (1 / speed - ROUNDED_UP) / (1 - ROUNDED_UP)
        inputs: dict[str, np.ndarray] = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array([config.noise_scale, length_scale, config.noise_w_scale], np.float32),
        }
        inputs |= {name: random.standard_normal(NOISE, np.float32) for name in self._noises}
        if config.num_speakers > 1:
            inputs["sid"] = np.array([config.default_speaker_id], np.int64)
        sound, lengths = (np.ravel(part) for part in self._session.run(["output", self._lengths], inputs))
        edges = np.concatenate([[0], np.cumsum(lengths)]) * (len(sound) / lengths.sum() / self.rate)
        # The ids are an opening mark and a blank, each phoneme's own with a blank after it, and a closing mark.
        frame = len(self.phonemes.ids([]))
        counts = [len(self.phonemes.ids([mark])) - frame for mark in phonemes]
        firsts = frame - 1 + np.concatenate([[0], np.cumsum(counts)]).astype(int)
        # A phoneme is already heard in the blank that leads into it.
        return sound, edges[firsts - 1]


def _expose_lengths(graph: Any) -> str:
    """The network rounds up in one place: to give each id a whole number of frames."""
    (name,) = (node.output[0] for node in graph.node if node.op_type == "Ceil")
    if all(output.name != name for output in graph.output):
        graph.output.add().name = name
    return name


def _feed_noise(graph: Any) -> list[str]:
    """Turns each random node into an input, since onnxruntime can seed a session but not a run."""
    names = []
    for index in reversed([n for n, node in enumerate(graph.node) if node.op_type == "RandomNormalLike"]):
        like, result, name = graph.node[index].input[0], graph.node[index].output[0], f"noise{index}"
        graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [NOISE]))
        for label, value in (("zero", 0), ("one", 1), ("period", NOISE)):
            graph.initializer.append(helper.make_tensor(f"{name}.{label}", TensorProto.INT64, [], [value]))
        steps = [
            helper.make_node("Size", [like], [f"{name}.size"]),
            helper.make_node("Shape", [like], [f"{name}.shape"]),
            helper.make_node("Range", [f"{name}.zero", f"{name}.size", f"{name}.one"], [f"{name}.count"]),
            helper.make_node("Mod", [f"{name}.count", f"{name}.period"], [f"{name}.places"]),
            helper.make_node("Gather", [name, f"{name}.places"], [f"{name}.flat"]),
            helper.make_node("Reshape", [f"{name}.flat", f"{name}.shape"], [result]),
        ]
        del graph.node[index]
        for step in reversed(steps):
            graph.node.insert(index, step)
        names.append(name)
    return names
