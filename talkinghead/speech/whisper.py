"""The whole of Whisper, for one stretch of speech: its words, and when each token is heard."""

import json
import os
import threading
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.ndimage import median_filter

from talkinghead.core.clock import RATE, STEP
from talkinghead.core.errors import InputError
from talkinghead.core.models import hub

REPOSITORY = "openai/whisper-base"
FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
TOKENS_PER_SECOND, MAX_TOKENS = 14, 440
# Whisper's own signs of a failed reading.
MAX_COMPRESSION, MIN_LIKELIHOOD, MAX_NO_SPEECH = 2.4, -1.0, 0.6


@dataclass(frozen=True)
class Reading:
    tokens: list[int]
    attention: np.ndarray  # (tokens + 1, steps): where each token is heard, and then the end
    languages: np.ndarray  # the log-probability of each
    no_speech: float
    likelihood: float  # the mean log-probability of a token
    looped: bool


def find_folder(encoder: Path | None) -> Path:
    """The folder that `--encoder` names, which is used for captions too, or else the hub's model."""
    if encoder is None:
        cure = f"Copy {', '.join(FILES)} from openai/whisper-tiny into a folder, and pass that as --encoder."
        return hub.fetch(REPOSITORY, FILES, "the model for captions", cure)[-1].parent
    if missing := [name for name in FILES if not (encoder / name).is_file()]:
        raise InputError(f"{encoder}: captions also need {', '.join(missing)}. Copy them from openai/whisper-tiny.")
    return encoder


class Whisper:
    def __init__(self, folder: Path, device: str) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from tokenizers import Tokenizer
        from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration, logging

        logging.disable_progress_bar()
        try:
            model: Any = WhisperForConditionalGeneration.from_pretrained(
                folder, local_files_only=True, use_safetensors=True, dtype=torch.float32
            )
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            settings = json.loads((folder / "generation_config.json").read_bytes())
            self._heads, self._languages = settings["alignment_heads"], sorted(settings["lang_to_id"].values())
            self._task = [settings["task_to_id"]["transcribe"], settings["no_timestamps_token_id"]]
            self._start, self._end = settings["decoder_start_token_id"], settings["eos_token_id"]
            # These are the signs with which Whisper would write of "(music)" and other noises.
            self._barred = [token for token in settings["suppress_tokens"] if token < self._end]
        except Exception as error:  # the tokenizer's library raises nothing narrower
            raise InputError(f"{folder}: not a whole multilingual Whisper model. Copy its files again.") from error
        self._model, self._device = model.to(device).eval(), device
        self._features = WhisperFeatureExtractor(model.config.num_mel_bins)
        self._lock = threading.Lock()  # the hooks would hear another thread's tokens

    @torch.inference_mode()
    def read(self, sound: np.ndarray, expected: np.ndarray | float = 0.0) -> Reading:
        """At most 30 s. `expected` is added to the log-probabilities of the languages."""
        mel = self._features(sound, sampling_rate=RATE, return_tensors="pt").input_features.to(self._device)
        with self._lock:
            heard = self._model.model.encoder(mel).last_hidden_state
            first, cache = self._next(heard, [self._start], None)
            languages = first[self._languages].log_softmax(0).cpu().numpy()
            prompt = [self._start, self._languages[int(np.argmax(languages + expected))], *self._task]
            limit = min(MAX_TOKENS, 10 + TOKENS_PER_SECOND * len(sound) // RATE)
            tokens: list[int] = []
            total = 0.0
            while len(tokens) < limit:
                scores, cache = self._next(heard, tokens[-1:] or prompt[1:], cache)
                scores[self._barred] = -torch.inf
                best = scores[: self._end + 1].log_softmax(0).max(0)
                total += float(best.values)
                if best.indices == self._end:
                    break
                tokens.append(int(best.indices))
            attention = self._attention(heard, prompt + tokens, -(-len(sound) // STEP))[len(prompt) - 1 :]
        text = self.tokenizer.decode(tokens).encode()
        looped = len(tokens) == limit or len(text) > MAX_COMPRESSION * len(zlib.compress(text))
        no_speech = float(first.softmax(0)[self._task[1] - 1])  # its token comes just before "no timestamps"
        return Reading(tokens, attention, languages, no_speech, total / (len(tokens) + 1), looped)

    def _next(self, heard: torch.Tensor, tokens: list[int], cache: Any) -> tuple[torch.Tensor, Any]:
        ids = torch.tensor([tokens], device=self._device)
        output = self._model.model.decoder(ids, encoder_hidden_states=heard, cache=cache, use_cache=True)
        return self._model.proj_out(output.last_hidden_state[0, -1]), output.cache

    def _attention(self, heard: torch.Tensor, tokens: list[int], steps: int) -> np.ndarray:
        """From the heads that follow time. transformers would keep every head's map, the encoder's too: 400 MB."""
        layers = [layer.encoder_attn for layer in self._model.model.decoder.layers]
        queries: list[torch.Tensor] = []
        hooks = [layer.q_proj.register_forward_hook(lambda _, __, out: queries.append(out[0])) for layer in layers]
        try:
            self._next(heard, tokens, None)
        finally:
            for hook in hooks:
                hook.remove()
        maps = []
        for number, head in self._heads:
            width = layers[number].head_dim
            own = slice(head * width, (head + 1) * width)
            keys = layers[number].k_proj(heard[0, :steps])[:, own]
            weights = (queries[number][:, own] @ keys.T / width**0.5).softmax(1).cpu().numpy()
            maps.append(median_filter((weights - weights.mean(0)) / (weights.std(0) + 1e-9), (1, 3)))
        return np.mean(maps, 0)
