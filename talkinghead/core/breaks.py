"""Where a line may break in Japanese, Chinese and Thai, which put no spaces between words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

import budoux

UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")  # Lao, Burmese, Khmer too

_THAI, _KANA, _HAN, _HANGUL = map(re.compile, ("[\u0e00-\u0e7f]", "[\u3041-\u30fa]", "[\u3400-\u9fff]", "[가-힣]"))
_LONGEST = 16  # characters that are held together, so that a row of marks cannot outgrow a line
_PARSERS = {
    "ja": budoux.load_default_japanese_parser,
    "zh-Hans": budoux.load_default_simplified_chinese_parser,
    "zh-Hant": budoux.load_default_traditional_chinese_parser,
    "th": budoux.load_default_thai_parser,
}
# Small kana, the signs that lengthen or repeat, Thai's trailing vowels, and the skin tones of emoji.
_NEVER_FIRST = re.compile("[ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶー々ゝゞヽヾะาำๆฯ\U0001f3fb-\U0001f3ff]")
_NEVER_LAST = re.compile("[เแโใไ\u200d]")  # Thai writes these vowels before their consonant


def language_of(text: str) -> str:
    """Whose ideographs the text has, if any. That decides both where they break and how they are drawn."""
    if _KANA.search(text):
        return "ja"
    if _HANGUL.search(text):
        return "ko"
    ideographs = "".join(_HAN.findall(text))
    return (
        "zh-Hant"
        if len(ideographs.encode("big5", "ignore")) > len(ideographs.encode("gb2312", "ignore"))
        else "zh-Hans"
    )


def phrases(text: str, language: str) -> list[str]:
    """Text without spaces, split at the places where a line may break."""
    language = "th" if _THAI.search(text) else language
    if language not in _PARSERS or not UNSPACED.search(text):
        return [text]
    # BudouX knows words, but may run on past a full stop, and now and then parts a number or a Latin name.
    parts = (
        part for phrase in _parser(language).parse(text) for part in re.split("(?<=[。、\uff01\uff0c\uff1f])", phrase)
    )
    return list(_kept_together(filter(None, parts), words=True))


def clusters(text: str) -> list[str]:
    """The smallest parts into which a word that is too long for any line may be cut."""
    return list(_kept_together(iter(text), words=False))


@cache
def _parser(language: str) -> budoux.Parser:
    return _PARSERS[language]()


def _kept_together(parts: Iterator[str], words: bool) -> Iterator[str]:
    held = next(parts)
    for part in parts:
        last, first = held[-1], part[0]
        closes = unicodedata.category(first) in ("Mn", "Mc", "Me", "Cf", "Pe", "Pf", "Po") or _NEVER_FIRST.match(first)
        opens = unicodedata.category(last) in ("Ps", "Pi", "Sc") or _NEVER_LAST.match(last)
        if (closes or opens or (words and (last + first).isascii())) and len(held) < _LONGEST:
            held += part
        else:
            yield held
            held = part
    yield held
