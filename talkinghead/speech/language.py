"""Catches text in another language than the voice's, which would come out as gibberish."""

import functools
import re
from collections.abc import Sequence

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from talkinghead.core.directing.tags import Script
from talkinghead.core.errors import InputError
from talkinghead.core.names import shown
from talkinghead.core.voice_names import LANGUAGE_NAMES

MIN_WORDS = 3  # fewer may be a name or a greeting
SURE = 15  # by how much another language's log-likelihood must pass that of the voice's
# No neighbour of English has these words. With one, a sentence is English whatever names it holds, and a text of such
# sentences is spared the second that the model takes to load.
_ENGLISH = re.compile(
    r"\b(?:the|and|you|your|this|that|with|it|our|are|have|what|they|from|today|not|how|now|here|there|please|thanks"
    r"|hello|welcome|good|buy|try|get|meet|order|i['\u2019]m|we['\u2019]\w+)\b",
    re.IGNORECASE,
)
_NO_WORD = re.compile(r"[\d#@/]|\w\.\w")


def check_language(script: Script, sentences: Sequence[range], language: str, stated: bool) -> list[str]:
    """Refuses a text that is mostly foreign, unless the user `stated` its language. Less of it gets a notice."""
    texts = [" ".join(w for w in script.words[s.start : s.stop] if not _NO_WORD.search(w)) for s in sentences]
    doubtful = [text for text in texts if language != "en" or not _ENGLISH.search(text)]
    # Short sentences may be too little to go by alone, and enough together.
    foreign = [(text, found) for text in doubtful if (found := _other_language(text, language))]
    if doubtful[1:] and (found := _other_language(" ".join(doubtful), language)):
        foreign = [(text, found) for text in doubtful]
    if not foreign:
        return []
    text, code = max(foreign, key=lambda pair: len(pair[0]))
    own = LANGUAGE_NAMES.get(language, language)
    what = f"{shown(text)} looks like {LANGUAGE_NAMES[code]}, and the voice speaks {own}"
    if not stated and 2 * sum(len(text) for text, _ in foreign) > sum(map(len, texts)):
        raise InputError(f"text: {what}. Set the language to {code}, or to {language} to have it read as it is.")
    return [f"text: {what}, so it may be said wrongly."]


def language_in(script: Script) -> str:
    """English, unless the text is clearly in another."""
    text = " ".join(word for word in script.words if not _NO_WORD.search(word))
    return "en" if 10 * len(_ENGLISH.findall(text)) > len(script.words) else _other_language(text, "en") or "en"


def _other_language(text: str, language: str) -> str | None:
    if len(re.findall(r"[^\W\d_]+", text)) < MIN_WORDS and text.isascii():
        return None
    scores = dict(_identifier().rank(text))
    best = max(LANGUAGE_NAMES, key=scores.__getitem__)
    return best if language in scores and scores[best] - scores[language] > SURE else None


@functools.cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)
