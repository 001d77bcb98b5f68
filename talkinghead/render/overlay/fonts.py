"""Finds a font for each character of the captions: our own where it can, and else one of the system's."""

import os
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import regex
import uharfbuzz as hb

from talkinghead.core.breaks import language_of
from talkinghead.core.errors import InputError
from talkinghead.core.lettering import font_file

CLUSTER = regex.compile(r"\X")

_EMOJI = regex.compile(r"\p{Emoji_Presentation}(?!\ufe0e)|\p{Emoji}[\ufe0f\p{Emoji_Modifier}]")
_UNSEEN = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_IDEOGRAPHIC = regex.compile(r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\uff00-\uffef]")
_BOLD = 700
# The same ideograph is drawn differently in each country. These are in the names of its fonts on the three systems.
_NATIVE = {
    "ja": r"\bJP\b|Hiragino (Sans$|Kaku)|Yu Gothic|Meiryo",
    "ko": r"\bKR\b|Gothic Neo|Malgun",
    "zh-Hans": r"\b(SC|GB)\b|YaHei",
    "zh-Hant": r"\bTC\b|JhengHei",
}
_OUTLINES = {"glyf", "CFF ", "CFF2"}
_PLACEHOLDERS = regex.compile(r"Last ?Resort|Blank|NotDef", regex.IGNORECASE)  # they "have" every character


def font_folders() -> list[Path]:
    """Those of Linux, macOS and Windows."""
    data = [os.environ.get("XDG_DATA_HOME") or "~/.local/share", "/usr/local/share", "/usr/share"]
    folders = [
        *(f"{folder}/fonts" for folder in data),
        "~/.fonts",
        "~/Library/Fonts",
        "/Library/Fonts",
        "/System/Library/Fonts",
    ]
    windows = {"WINDIR": "Fonts", "LOCALAPPDATA": "Microsoft/Windows/Fonts"}
    folders += [f"{os.environ[name]}/{folder}" for name, folder in windows.items() if name in os.environ]
    return [Path(os.path.expanduser(folder)) for folder in folders]


def has_colour(face: hb.Face) -> bool:
    return bool(face.has_color_png or face.has_color_layers or face.has_color_paint)


class Fonts:
    def __init__(self, text: str) -> None:
        """Refuses a text of which some character would be drawn as a box."""
        self.language = language_of(text)
        self._in_use = [hb.Font(hb.Face(hb.Blob.from_file_path(font_file())))]
        self._chosen: dict[str, hb.Font] = {}
        for cluster in dict.fromkeys(cluster for word in text.split() for cluster in CLUSTER.findall(word)):
            self.of(cluster)

    def of(self, cluster: str) -> hb.Font:
        """The font for a letter with its marks, or for an emoji with its parts."""
        if cluster not in self._chosen:
            codes, emoji = list(map(ord, _UNSEEN.sub("", cluster))), bool(_EMOJI.match(cluster))
            font = next((font for font in self._choices(emoji) if all(map(font.get_nominal_glyph, codes))), None)
            if font is None:
                raise _missing(cluster)
            if font not in self._in_use and not has_colour(font.face):
                self._in_use.append(font)
            self._chosen[cluster] = font
        return self._chosen[cluster]

    def _choices(self, emoji: bool) -> Iterator[hb.Font]:
        if emoji:
            yield from (font for font in self._installed if has_colour(font.face))
        yield from self._in_use
        yield from self._installed

    @cached_property
    def _installed(self) -> list[hb.Font]:
        """From the one that suits captions best."""
        paths = (path for folder in font_folders() for path in sorted(folder.rglob("*.[otOT][tT][fcFC]")))
        return sorted((font for path in paths for font in _fonts_in(path)), key=self._rank)

    def _rank(self, font: hb.Font) -> tuple[bool | float, ...]:
        family = _family(font.face)
        return (
            has_colour(font.face),
            font.get_style_value(hb.StyleTag.ITALIC) > 0 or bool(regex.search("Serif|Mono|Mincho|Song|Ming", family)),
            not regex.search(_NATIVE[self.language], family),
            abs(font.get_style_value(hb.StyleTag.WEIGHT) - _BOLD),
            abs(font.get_style_value(hb.StyleTag.WIDTH) - 100),
            "Sans" not in family,
            len(family),
        )


def _family(face: hb.Face) -> str:
    return face.get_name(hb.OTNameIdPredefined.FONT_FAMILY) or ""


def _fonts_in(path: Path) -> Iterator[hb.Font]:
    try:
        blob = hb.Blob.from_file_path(path)
    except hb.HarfBuzzError:  # a broken link, or another user's file
        return
    for face in (hb.Face(blob, index) for index in range(hb.Face(blob).count)):
        drawable = has_colour(face) or (_OUTLINES & set(face.table_tags) and not face.has_color_svg)
        if drawable and not _PLACEHOLDERS.search(_family(face)):
            font = hb.Font(face)
            font.set_variations({"wght": _BOLD})
            yield font


def _missing(cluster: str) -> InputError:
    letter, package = cluster[0], "fonts-noto-core"
    lack = f"captions: no font on this machine has {cluster[:8]!r} (U+{ord(letter):04X})."
    if _EMOJI.match(cluster):
        name, package = "Noto Color Emoji", "fonts-noto-color-emoji"
    elif _IDEOGRAPHIC.match(letter):
        name, package = "Noto Sans CJK", "fonts-noto-cjk"
    elif unicodedata.category(letter)[0] == "C":
        return InputError(f"{lack} Take it out of the text.")
    else:
        script = unicodedata.name(letter, "").split(" ")[0].title() if unicodedata.category(letter)[0] in "LM" else ""
        name = f"Noto Sans {script or 'Symbols'}"
    return InputError(f"{lack} Install the font {name}; on Debian or Ubuntu, run: apt install {package}")
