"""The whole of Whisper, for one stretch of speech: its words, and when each token is heard."""

import threading
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from scipy.ndimage import median_filter
from tokenizers import Tokenizer
from transformers import (
    GenerationConfig,
    GenerationMixin,
    WhisperConfig,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)

from talkinghead.core.clock import RATE, STEP
from talkinghead.core.errors import InputError
from talkinghead.core.models import hub
from talkinghead.core.models.inference import inference
from talkinghead.core.voice_names import language_of

REPOSITORY = "openai/whisper-base"
FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
TOKENS_PER_SECOND, MAX_TOKENS = 14, 440
PROMPT = 4  # tokens before the text: the start, the language, the task and "no timestamps"
# Whisper's own signs of a failed reading.
MAX_COMPRESSION, MIN_LIKELIHOOD, MAX_NO_SPEECH = 2.4, -1.0, 0.6


@dataclass(frozen=True)
class Reading:
    tokens: list[int]
    attention: np.ndarray  # (tokens, steps): where each token is heard
    languages: np.ndarray  # the log-probability of each
    no_speech: float  # the chance of none, as Whisper guesses before it has read a word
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
        try:
            config = WhisperConfig.from_json_file(folder / "config.json")
            # from_pretrained draws a progress bar, which can only be turned off for the whole process.
            with torch.device("meta"):
                model: Any = WhisperForConditionalGeneration(config)
            weights = load_file(folder / "model.safetensors")
            weights["proj_out.weight"] = weights["model.decoder.embed_tokens.weight"]  # tied, and stored once
            model.load_state_dict(weights, assign=True)
            self._model = model.to(device, torch.float32).eval()
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            settings: Any = GenerationConfig.from_pretrained(folder, local_files_only=True)
            self._heads, self._languages = settings.alignment_heads, sorted(settings.lang_to_id.values())
            self._task = [settings.task_to_id["transcribe"], settings.no_timestamps_token_id]
            settings.suppress_tokens += range(settings.eos_token_id + 1, model.config.vocab_size)  # all but text
            model.generation_config = settings
        except Exception as error:  # the tokenizer's library raises nothing narrower
            raise InputError(f"{folder}: not a whole multilingual Whisper model. Copy its files again.") from error
        self._features = WhisperFeatureExtractor(model.config.num_mel_bins)
        self._lock = threading.Lock()  # a reading changes how the model attends

    def only(self, language: str) -> np.ndarray:
        """What to give `read` as `expected`, so that it writes that language."""
        token = self.tokenizer.token_to_id(f"<|{language_of(language)}|>")
        if token is None or token not in self._languages:
            raise InputError(f"no captions can be made in the language {language}. Check it, or give --text as well.")
        return np.where(np.equal(self._languages, token), 0, -np.inf)

    def read(self, sound: np.ndarray, expected: np.ndarray | float = 0.0) -> Reading:
        """At most 30 s. `expected` is added to the log-probabilities of the languages."""
        with self._lock, inference(self._model.device):
            return self._read(sound, expected)

    def _read(self, sound: np.ndarray, expected: np.ndarray | float) -> Reading:
        model, settings = self._model, self._model.generation_config
        mel = self._features(sound, sampling_rate=RATE, return_tensors="pt").input_features.to(model.device)
        limit = min(MAX_TOKENS, 10 + TOKENS_PER_SECOND * len(sound) // RATE)
        model.set_attn_implementation("sdpa")
        heard = model.get_encoder()(mel)
        start = [settings.decoder_start_token_id]
        first = model(encoder_outputs=heard, decoder_input_ids=torch.tensor([start]).to(model.device)).logits[0, 0]
        languages = first[self._languages].log_softmax(0).cpu().numpy()
        prompt = torch.tensor([[*start, self._languages[np.argmax(languages + expected)], *self._task]])
        # Whisper's own generate adds only what is for longer recordings, and prints a warning at its first call.
        ids: Any = GenerationMixin.generate(
            model, encoder_outputs=heard, decoder_input_ids=prompt.to(model.device), max_length=limit
        )
        # Asked for the tokens' times, generate would keep the encoder's maps of attention too: 400 MB.
        model.set_attn_implementation("eager")
        again = model(encoder_outputs=heard, decoder_input_ids=ids[:, :-1], output_attentions=True)

        written, steps = ids[0, PROMPT:], -(-len(sound) // STEP)
        scores = again.logits[0, PROMPT - 1 :, : settings.eos_token_id + 1].log_softmax(1)
        is_text, likelihood = written != settings.eos_token_id, scores.gather(1, written[:, None]).mean()
        tokens = written[is_text].tolist()
        text = self.tokenizer.decode(tokens).encode()
        looped = bool(is_text[-1]) or len(text) > MAX_COMPRESSION * len(zlib.compress(text))
        maps = torch.stack([again.cross_attentions[layer][0, head, :, :steps] for layer, head in self._heads])
        maps = maps / maps.sum(2, keepdim=True)
        maps = (maps - maps.mean(1, keepdim=True)) / (maps.std(1, correction=0, keepdim=True) + 1e-9)
        attention = median_filter(maps[:, PROMPT - 1 :][:, is_text].cpu().numpy(), (1, 1, 3)).mean(0)
        no_speech = first.softmax(0)[settings.no_timestamps_token_id - 1]  # its token comes just before that one
        return Reading(tokens, attention, languages, float(no_speech), float(likelihood), looped)
