"""Finds the action that a phrase means, by a sentence-embedding model. Sides are left to the words."""

import os
import re
import threading
from typing import Any

import numpy as np

from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.errors import InputError
from talkinghead.core.models import hub
from talkinghead.core.names import folded, shown
from talkinghead.motion.direct.wording.examples import CAMERA, EXAMPLES, LOOK, OTHER, STILL

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
MIN_LIKENESS = 0.45
SURE_LIKENESS = 0.6  # for a look with no word for where: "look" alone makes any idiom seem one
RUNNER_UP = 0.3  # the weight of an action's second nearest example
MAX_TOKENS, BATCH = 64, 64

_KNOWN = {folded(name): name for name in (*EMOTIONS, *GESTURES)} | {folded(text): it for text, it in EXAMPLES.items()}
_WAY = re.compile(
    r"\b(?:(?P<left>left(?:wards?)?)|(?P<right>right(?:wards?)?(?! at| into))"
    r"|(?P<up>up(?:wards?)?|above|overhead|ceiling|sky(?:wards?)?|heavens?|stars|clouds|rais\w+|lift\w*)"
    r"|(?P<down>down(?:wards?)?|below|floor|ground|feet|lap|desk|notes|lower\w*|drop\w*|hang\w*|bow\w*))\b"
)
_ASIDE = re.compile(r"\b(?:away|off|a?side\w*|break\w*|past|elsewhere)\b")
_AS_SEEN = re.compile(r"\b(?:screen|camera|frame|picture|viewer|audience|our|my)(?:'s)?[ -](?:left|right)|"
                      r"(?:left|right)(?: side)? of the (?:screen|frame|picture)")  # fmt: skip
_OTHER_SIDE = {"left": "right", "right": "left"}
_MANNERS = {
    "happy": "happily|cheerfully|joyfully|gladly",
    "sad": "sadly|sorrowfully|mournfully|unhappily|glumly",
    "angry": "angrily|furiously|crossly",
    "fearful": "fearfully|nervously|anxiously",
    "disgusted": "in disgust|disgustedly",
    "surprised": "in surprise|in amazement",
}


class Matcher:
    """Safe to share between threads. The model loads when a phrase first needs it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._model: Any = None

    def actions(self, phrase: str) -> list[str]:
        """The emotion or the gestures, in order, or CAMERA or STILL."""
        action = _KNOWN.get(folded(phrase))
        if action in (None, OTHER):
            ranking = self.ranking(phrase)
            action, likeness = ranking[0]
            vague = action in (LOOK, CAMERA) and not (_WAY.search(phrase) or _ASIDE.search(phrase))
            if action == OTHER or likeness < (SURE_LIKENESS if vague else MIN_LIKENESS):
                nearest = [_by_words(name, phrase)[0] for name, _ in ranking if name not in (OTHER, CAMERA, STILL)]
                raise InputError(
                    f"direction: {shown(phrase)} matches no gesture or emotion. "
                    f"The nearest are {', '.join(nearest[:3])}."
                )
        return _by_words(action, phrase)

    def ranking(self, phrase: str) -> list[tuple[str, float]]:
        """Each action and its likeness to the phrase, the best first."""
        with self._lock:
            if self._model is None:
                self._load()
            likeness = self._examples @ self._embed([phrase])[0]
        owners = np.array(list(EXAMPLES.values()))
        scores = {}
        for action in dict.fromkeys(EXAMPLES.values()):
            second, first = np.sort(likeness[owners == action])[-2:]
            # The examples of OTHER have nothing to do with each other.
            scores[action] = float(first if action == OTHER else first + RUNNER_UP * (second - first))
        return sorted(scores.items(), key=lambda entry: -entry[1])

    def _load(self) -> None:
        cure = "Connect once, or name the gestures exactly, or use --cues."
        folder = hub.fetch(REPOSITORY, FILES, "the model for directions", cure)[-1].parent
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from tokenizers import Tokenizer
        from transformers import BertModel, logging

        logging.disable_progress_bar()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._model = BertModel.from_pretrained(folder, local_files_only=True, use_safetensors=True)
        # Phrases of like length are padded least.
        phrases = sorted(EXAMPLES, key=len)
        rows = np.vstack([self._embed(phrases[first : first + BATCH]) for first in range(0, len(phrases), BATCH)])
        self._examples = rows[[phrases.index(phrase) for phrase in EXAMPLES]]

    def _embed(self, phrases: list[str]) -> np.ndarray:
        """The mean over tokens, at unit length, as the model was trained."""
        import torch

        encoded = [self._tokenizer.encode(phrase).ids for phrase in phrases]
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in encoded], batch_first=True)
        with torch.inference_mode():
            states = self._model(ids, attention_mask=ids > 0).last_hidden_state
            return torch.nn.functional.normalize((states * (ids > 0)[..., None]).sum(1)).numpy()


def manner(phrase: str) -> tuple[str, str | None]:
    """Parts "nod sadly" into a phrase and an emotion."""
    for emotion, words in _MANNERS.items():
        rest = " ".join(re.sub(rf"\b(?:{words})\b", "", phrase).split())
        if rest != phrase:
            return (emotion, None) if re.fullmatch(r"((speak|talk|say|look|act|it) ?)*", rest) else (rest, emotion)
    return phrase, None


def _by_words(action: str, phrase: str) -> list[str]:
    """To an embedding, opposites are nearly the same."""
    ways = list(dict.fromkeys(str(match.lastgroup) for match in _WAY.finditer(phrase)))
    if _AS_SEEN.search(phrase):
        ways = [_OTHER_SIDE.get(way, way) for way in ways]
    sideways = "left" in ways or "right" in ways
    turned = (
        action in (CAMERA, STILL) or (action == "tilt" and not sideways) or (action == "squint" and "peer" in phrase)
    )
    if action == LOOK or (turned and ways):
        return [f"look_{way}" for way in ways or ["away"]]
    if action == CAMERA and _ASIDE.search(phrase):
        return ["look_away"]
    if action in ("wink", "tilt") and sideways:
        return [f"{action}_right" if way == "right" else action for way in ways if way in _OTHER_SIDE]
    if action in ("lean_in", "lean_back"):
        if sideways:
            return _by_words("tilt", phrase)
        if re.search(r"\b(?:back(?:wards?)?|away|f[au]rther)\b", phrase):
            return ["lean_back"]
        if re.search(r"\b(?:forwards?|closer?|towards?|nearer)\b", phrase):
            return ["lean_in"]
    if action in ("raise_brows", "raise_one_brow", "frown") and "brow" in phrase and ways:
        if "down" in ways:
            return ["frown"]
        return ["raise_one_brow" if sideways else "raise_brows" if action == "frown" else action]
    if action == "close_eyes" and re.search(r"\bopen", phrase):
        return ["widen_eyes"]
    return [action]
