"""What our JSON formats share: one way to parse them, and one rule for their versions."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from talkinghead.core.errors import InputError


def parse_json(text: str, what: str) -> Any:
    """Refuses a key that is given twice."""
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg}). Fix line {error.lineno}, column {error.colno}.") from None
    except RecursionError:
        raise too_deep(what) from None
    except ValueError:
        raise InputError("a number has thousands of digits. Round it.") from None


def too_deep(what: str) -> InputError:
    return InputError(f"nested too deeply for a {what}. Check its brackets.")


def without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    listed = list(pairs)
    if len(entries := dict(listed)) < len(listed):
        key, count = Counter(key for key, _ in listed).most_common(1)[0]
        raise InputError(f"{key[:40]!r} is given {'twice' if count == 2 else f'{count} times'}. Keep one.")
    return entries


def check_version(version: object, known: int, what: str) -> None:
    """Check this before the other fields, since a newer file may have others."""
    if isinstance(version, bool) or not isinstance(version, int | float) or version % 1 or version < 1:
        raise InputError(f'"version" must be a whole number such as {known}, not {str(version)[:40]!r}.')
    if version > known:
        number = str(int(version))[:20]
        raise InputError(f"the {what} is version {number}, newer than the {known} we know. Upgrade talkinghead.")
