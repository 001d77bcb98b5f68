"""From text to the marks that a Piper voice reads: phonemes, stress, spaces and punctuation."""

from itertools import pairwise
from typing import cast

from huggingface_hub import cached_assets_path

from talkinghead.core.errors import InputError
from talkinghead.core.models.onnx_runtime import onnxruntime

# isort: split
from piper import PiperConfig, PiperVoice  # it imports ONNX Runtime, so it comes after ours
from piper.config import PhonemeType
from piper.phoneme_ids import DEFAULT_PHONEME_ID_MAP

_ESPEAK_NAMES = {"en": "en-us", "en_GB": "en-gb-x-rp", "pt": "pt-br", "pt_PT": "pt", "zh": "cmn", "no": "nb"}


class Phonemiser:
    """Safe to share between threads."""

    def __init__(self, config: PiperConfig) -> None:
        self.config, self.dialect = config, config.espeak_voice
        self.language = self.dialect.split("-")[0].replace("cmn", "zh")
        self._piper = PiperVoice(cast(onnxruntime.InferenceSession, None), config)  # no network is needed for this
        if config.phoneme_type == PhonemeType.PINYIN:  # Piper would download its dictionary into the current folder
            self._piper.download_dir = cached_assets_path("piper")

    @classmethod
    def of_language(cls, language: str) -> "Phonemiser":
        """Without a voice. `language` is such as "es" or "pt_BR"."""
        family = language.partition("_")[0]
        name = _ESPEAK_NAMES.get(language, _ESPEAK_NAMES.get(family, family))
        phonemiser = cls(PiperConfig(0, 1, 0, name, DEFAULT_PHONEME_ID_MAP, PhonemeType.ESPEAK))
        try:
            phonemiser("a")
        except RuntimeError:
            raise InputError(f"the sounds of the language {language} are not known. Check --language.") from None
        return phonemiser

    def __call__(self, text: str) -> list[str]:
        """IPA between [[ and ]] is taken as it is."""
        marks = [mark for sentence in self._piper.phonemize(text) for mark in (*sentence, " ")]
        marks = [mark for mark, following in pairwise(marks) if not mark == following == " "]
        return [mark for mark in marks if mark in self.config.phoneme_id_map]

    def ids(self, marks: list[str]) -> list[int]:
        return self._piper.phonemes_to_ids(marks)
