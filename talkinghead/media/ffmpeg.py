"""Runs the ffmpeg that imageio-ffmpeg ships, and leaves no process behind."""

import functools
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import imageio_ffmpeg

# Formats whose content names other files or addresses, which ffmpeg would open while it reads the header.
_PLAYLISTS = {"avisynth", "concat", "dash", "hls", "imf", "sdp", "vapoursynth", "vobsub"}


def url(path: Path) -> str:
    """Names a file so that a colon or a leading dash is not taken for a protocol or an option."""
    return f"file:{path.absolute()}"


def input_arguments(path: Path) -> list[str]:
    """Opens a file without letting its content send ffmpeg to the network, or to another file."""
    return ["-protocol_whitelist", "file", "-format_whitelist", _whole_formats(), "-i", url(path)]


@functools.cache
def _whole_formats() -> str:
    """All that this ffmpeg reads but playlists. It takes no list of formats to leave out."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-hide_banner", "-demuxers"]
    listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout.decode(errors="replace")
    return ",".join(
        name for name in re.findall(r"^ D +(?:d +)?(\w\S*)", listing, re.MULTILINE) if name not in _PLAYLISTS
    )


@dataclass(frozen=True)
class Contents:
    """What a file's header claims. All is false for a file that ffmpeg cannot open."""

    audio: bool
    video: bool
    playlist: bool
    seconds: float | None


def probe(path: Path) -> Contents:
    # imageio-ffmpeg ships no ffprobe. Given no output, ffmpeg describes its input and fails.
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-hide_banner", *input_arguments(path)]
    report = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stderr.decode(errors="replace")
    length = re.search(r"^  Duration: (\d+):(\d+):([\d.]+)", report, re.MULTILINE)
    length = None if "Estimating duration from bitrate" in report else length  # it can be out by a factor of ten
    streams = re.findall(r"^ +Stream #0:\d+\S*: (Audio|Video): (.*)", report, re.MULTILINE)
    return Contents(
        audio=any(kind == "Audio" for kind, _ in streams),
        video=any(kind == "Video" and "(attached pic)" not in details for kind, details in streams),
        playlist=re.search(r"^\[.*\] Format not on whitelist", report, re.MULTILINE) is not None,
        seconds=int(length[1]) * 3600 + int(length[2]) * 60 + float(length[3]) if length else None,
    )


@dataclass(frozen=True)
class Run:
    """A running ffmpeg."""

    process: subprocess.Popen[bytes]
    stdin: IO[bytes]
    stdout: IO[bytes]
    log: IO[bytes]

    def failure(self) -> str | None:
        """Waits for the end. Gives the reason in one line if ffmpeg failed."""
        status = self.process.wait()
        if status < 0:
            return f"ffmpeg was killed by signal {-status}"
        return (self.complaint() or f"ffmpeg exited with status {status}") if status else None

    def complaint(self) -> str:
        """The first error that a finished ffmpeg logged. Later ones are its consequences."""
        self.log.seek(0)
        return re.sub(r"^(\[.*?\] )+", "", self.log.readline(500).decode(errors="replace")).strip().rstrip(".")


@contextmanager
def running(arguments: Sequence[str]) -> Iterator[Run]:
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-loglevel", "error", *arguments]
    # The log goes to a file, because a pipe that nobody reads would fill up and stall ffmpeg.
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        assert process.stdin is not None and process.stdout is not None
        try:
            yield Run(process, process.stdin, process.stdout, log)
        finally:
            process.kill()
            process.wait()
            process.stdout.close()
            with suppress(BrokenPipeError):
                process.stdin.close()
