"""The engine's messages, for someone who has a page and no command line."""

import re
from collections.abc import Mapping

_FLAG = re.compile(r"(?<!\S)--([a-z][a-z-]*)")
_QUOTED = re.compile(r"""(?<!\w)('[^']*'|"[^"]*")(?!\w)""")  # the visitor's own words
_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z])")
_ALTERNATIVES = re.compile(r",? or (?=(?:else |give |use |set |pass |add |with )?(?:\w+ ){0,2}--)|, or ")
_MASK = "\0"


def without_flags(message: str, controls: Mapping[str, str]) -> str:
    """`controls` has the page's words for phrases with flags. Advice that needs any other flag is left out."""
    quoted: list[str] = []

    def mask(found: re.Match[str]) -> str:
        quoted.append(found[0])
        return f"{_MASK}{len(quoted) - 1}{_MASK}"

    message = _QUOTED.sub(mask, message.replace(_MASK, ""))
    for phrase, words in controls.items():
        message = re.sub(rf"(?<!\S){re.escape(phrase)}(?![\w-])", words, message)
    cause, *advice = _SENTENCES.split(message)
    message = " ".join(filter(None, [_FLAG.sub(r"\1", cause), *map(_possible, advice)]))
    return re.sub(rf"{_MASK}(\d+){_MASK}", lambda found: quoted[int(found[1])], message)


def _possible(advice: str) -> str:
    if not _FLAG.search(advice):
        return advice
    kept = ", or ".join(way for way in _ALTERNATIVES.split(advice.removesuffix(".")) if not _FLAG.search(way))
    return kept and f"{kept[0].upper()}{kept[1:]}."
