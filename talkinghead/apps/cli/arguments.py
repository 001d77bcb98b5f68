"""Argument parsing that the commands share."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NoReturn

from talkinghead.core.errors import InputError
from talkinghead.core.job import Files
from talkinghead.core.options import FLAGS, Options, spelt
from talkinghead.core.speakers import parse_speakers

_PATH_METAVARS = {"FILE", "DIR", "WHAT", "TEXT", "LUFS"}


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and takes paths and texts that start with a dash."""

    def __init__(self, prog: str, usage: str, description: str, epilog: str | None = None) -> None:
        # An abbreviation that works today would break when a later flag shares its prefix.
        super().__init__(
            prog, usage, description, epilog, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")

    def parse(self, arguments: Sequence[str], required: Sequence[str] = ()) -> argparse.Namespace:
        takes = self._metavars()
        joined: list[str] = []
        for word in arguments:
            is_flag = word.partition("=")[0] in takes
            if joined and takes.get(joined[-1]) in _PATH_METAVARS and word.startswith("-") and not is_flag:
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        args = self.parse_args(joined)
        # argparse would report these before a misspelt flag, which is the likelier mistake.
        if missing := [f"--{name} FILE" for name in required if not getattr(args, name)]:
            self.error(f"give {' and '.join(missing)}")
        return args

    def _metavars(self) -> dict[str, str]:
        """Each flag, and the name of its value. Only in the help does argparse tell them."""
        heads = re.findall(r"^  (-\S.*?)(?:  |$)", re.sub(r"\x1b\[[\d;]*m", "", self.format_help()), re.MULTILINE)
        return {word: head.split()[-1] for head in heads for word in re.findall(r"(?<!\S)-[\w-]+", head)}

    def add_portrait_flags(self) -> Any:
        """Gives the group, for the command's other files."""
        group = self.add_argument_group("files")
        add = group.add_argument
        add("--image", metavar="FILE", help="the portrait: JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or an .avatar")
        add("--video", metavar="FILE", help="in place of --image: a clip to dub, or an .avatar prepared from one")
        add("--landmarks", metavar="FILE", help="JSON points for a drawing or an animal, or the word face-alignment")
        return group

    def add_input_flags(self, audio_help: str) -> Any:
        """The portrait, and what it performs. Gives the group, for the command's outputs."""
        group = self.add_portrait_flags()
        add = group.add_argument
        add("--audio", metavar="FILE", help=audio_help)
        add(
            "--speaker",
            metavar="FACE=SOURCE",
            action="append",
            help="for each face that speaks, from 1 at the left: a recording, or with --text a voice",
        )
        add("--music", metavar="FILE", help="sound to loop under the voice")
        add("--drive", metavar="FILE", help="take the motion from a video, a Live Link Face CSV or a stored take")
        add("--cues", metavar="FILE", help="timed emotions, gestures and keyframes, in YAML or JSON")
        return group

    def add_option_flags(self, *, for_avatar: bool = False) -> None:
        flags = {name: flag for name, flag in FLAGS.items() if not for_avatar or flag.remembered or name == "face"}
        groups = {name: self.add_argument_group(name) for name in dict.fromkeys(flag.group for flag in flags.values())}
        for name, flag in flags.items():
            add = groups[flag.group].add_argument
            if flag.metavar:
                add(f"--{spelt(name)}", dest=name, metavar=flag.metavar, help=flag.help)
            else:
                add(f"--{spelt(name)}", dest=name, action="store_true", default=None, help=flag.help)

    def add_printing_flags(self) -> None:
        add = self.add_argument_group("what it prints").add_argument
        add("--json", action="store_true", help="print the result as JSON on standard output")
        add("--quiet", action="store_true", help="no progress or notices, only errors")

    def add_runtime_flags(self, *, checkpoints: bool = True) -> None:
        group = self.add_argument_group("where it runs")
        group.add_argument("--device", metavar="NAME", help="cpu, cuda, cuda:N or mps (default: cpu)")
        group.add_argument("--threads", metavar="N", help="CPU threads (default: the cores that we may use)")
        if checkpoints:
            group.add_argument("--checkpoints", metavar="DIR", help="weights made by talk train (default: packaged)")
        group.add_argument(
            "--encoder", metavar="DIR", help="a local copy of openai/whisper-tiny (default: the Hugging Face hub)"
        )

    def add_sign_flag(self) -> None:
        add = self.add_argument_group("provenance").add_argument
        add("--sign", nargs=2, metavar=("CERT", "KEY"), help="add signed C2PA Content Credentials, from two PEM files")


def files_of(args: argparse.Namespace) -> Files:
    given: dict[str, Any] = {field.name: getattr(args, field.name, None) for field in fields(Files)}
    speakers = parse_speakers(given.pop("speaker"))
    return Files(**given, speaker=speakers)


def options_of(args: argparse.Namespace) -> Options:
    """Those that may name a file are left to `files_of`."""
    return Options.parse(**{name: getattr(args, name, None) for name in FLAGS if not hasattr(Files, name)})


def runtime_of(args: argparse.Namespace) -> dict[str, Any]:
    """The runtime flags, as the keywords of `load`."""
    sign = tuple(args.sign) if getattr(args, "sign", None) else None
    return {name: getattr(args, name) for name in ("device", "threads", "checkpoints", "encoder")} | {"sign": sign}
