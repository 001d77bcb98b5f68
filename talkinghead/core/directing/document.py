"""Reads YAML or JSON into texts, lists and mappings that remember their lines.

Every scalar stays the text that was typed, so YAML's own guesses (1:30 is 90, `no` is false, 010 is 8) never apply.
"""

import re
from dataclasses import dataclass

import yaml

from talkinghead.core.errors import InputError
from talkinghead.core.names import shown

MAX_DEPTH = 8
MAX_VALUES = 200_000  # with every alias written out
_LOOKALIKES = str.maketrans(
    dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')
    | dict.fromkeys("\u2018\u2019\u201a", "'")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2013\u2014\u2212\u2022", "-")
    | dict.fromkeys("\u200b\u200e\u200f\u2060", "")
    | {"\uff1a": ":", "\uff0c": ","}
)
_ASIDES = re.compile(r"^ *(```|//).*", re.MULTILINE)  # the fence around pasted code, and a comment in JSON
_UNSPACED = re.compile(r"(?<=[A-Za-z]):(?=[^\s/])")  # "at:1" is one word to YAML


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    line: int
    size: int = 1  # the values in it


def parse(text: str) -> Node:
    text = _UNSPACED.sub(": ", _ASIDES.sub("", text.translate(_LOOKALIKES).expandtabs(4)))
    try:
        return _Reader(text).document()
    except yaml.MarkedYAMLError as error:
        # An unclosed bracket or quote is noticed lines later than it was opened.
        unclosed = error.context_mark and ("flow" in str(error.context) or "quoted" in str(error.context))
        mark = error.context_mark if unclosed else error.problem_mark
        where = f"line {mark.line + 1}: " if mark else ""
        raise InputError(f"{where}not valid YAML or JSON ({error.problem}). Check indents and brackets.") from None
    except yaml.YAMLError:
        raise InputError("holds a character that YAML does not allow. Save it as plain text.") from None


class _Reader:
    """Builds from the parser's events, because PyYAML's own composer has no limit on depth or on aliases."""

    def __init__(self, text: str) -> None:
        self.events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self.anchors: dict[str, Node] = {}

    def document(self) -> Node:
        found = [self._node(event, 0) for event in self.events if isinstance(event, yaml.NodeEvent)]
        found = [node for node in found if node.value != ""]
        if found[1:]:
            raise InputError(f"line {found[1].line}: a second document starts here. Join the two into one list.")
        return found[0] if found else Node("", 1)

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(f"line {line}: the alias {shown(event.anchor)} names nothing above it. Write it out.")
            return self.anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value.strip(), line)
        else:
            if depth == MAX_DEPTH:
                raise InputError(f"line {line}: nested more than {MAX_DEPTH} deep. Give a plain list of cues.")
            children, size = [], 1
            while isinstance(child := next(self.events), yaml.NodeEvent):
                children.append(self._node(child, depth + 1))
                if (size := size + children[-1].size) > MAX_VALUES:
                    raise InputError(f"line {line}: expands to more than {MAX_VALUES:,} values. Use fewer aliases.")
            node = Node(_mapping(children) if isinstance(event, yaml.MappingStartEvent) else children, line, size)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node


def _mapping(children: list[Node]) -> dict[str, Node]:
    entries: dict[str, Node] = {}
    merged: dict[str, Node] = {}
    for key, node in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise InputError(f"line {key.line}: a list or a mapping stands where a name should. Check the brackets.")
        if key.value[:1].isdigit() and node.value == "" and entries:
            # Between braces, YAML reads the 1,5 of a decimal comma as a 1 and then a name without a value.
            last = next(reversed(entries))
            if isinstance(whole := entries[last].value, str):
                entries[last] = Node(f"{whole},{key.value}", entries[last].line)
                continue
        if key.value == "<<" and isinstance(node.value, dict):
            merged |= node.value
        elif key.value in entries:
            raise InputError(f"line {key.line}: {shown(key.value)} is given twice. Keep one, or start a cue with '-'.")
        else:
            entries[key.value] = Node(node.value, key.line, node.size)
    return merged | entries
