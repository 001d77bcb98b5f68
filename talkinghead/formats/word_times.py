"""Each word and when it is said, as JSON."""

import json
from collections.abc import Sequence
from pathlib import Path

from talkinghead.core.captions import checked
from talkinghead.core.words import Word


def write(path: Path, words: Sequence[Word]) -> None:
    rows = [
        {"word": word.text, "start": round(float(word.start), 3), "end": round(float(word.end), 3)}
        | ({} if word.speaker is None else {"speaker": word.speaker})
        for word in checked(words)
    ]
    path.write_text(json.dumps({"words": rows}, ensure_ascii=False, indent=1) + "\n", encoding="utf-8", newline="\n")
