"""Runs the reel's command in docs/posts.md beside the plain video of its size, and checks time, loudness and label."""

import argparse
import re
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

from timing import EXAMPLES, FFMPEG, TALK, cost_of, print_table, verdict

from talkinghead.media.provenance import SOURCE_TYPE

MAX_RATIO, LUFS = 1.25, -14
FINISHING = ("--preset", "--music", "--logo", "--thumbnail")


def commands(folder: Path) -> tuple[list[str], list[str]]:
    """The plain one and the reel's, writing to `folder`."""
    page = (EXAMPLES.parent / "docs" / "posts.md").read_text("utf-8")
    _, *words = shlex.split(page.split("```sh\n")[1].split("```")[0].replace("\\\n", ""))
    flags = dict(zip(words[::2], words[1::2], strict=True))
    flags |= {flag: str(EXAMPLES.parent / value) for flag, value in flags.items() if value.startswith("examples/")}
    reel = flags | {"-o": str(folder / "reel.mp4"), "--thumbnail": str(folder / "reel.jpg")}
    plain = {flag: value for flag, value in flags.items() if flag not in FINISHING}
    plain |= {"-o": str(folder / "plain.mp4"), "--size": "1080x1920"}
    first, second = ([*TALK, *(word for pair in each.items() for word in pair)] for each in (plain, reel))
    return first, second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each command, in turn; the medians count")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cost_of([*commands(folder)[1], "--size", "72x128", "--fps", "2"])  # a first run downloads and compiles
        pairs = [[cost_of(command) for command in commands(folder)] for _ in range(runs)]
        meter = [
            FFMPEG[0],
            "-nostdin",
            "-i",
            str(folder / "reel.mp4"),
            "-vn",
            "-af",
            "ebur128=peak=true",
            "-f",
            "null",
            "-",
        ]
        heard = subprocess.run(meter, capture_output=True, encoding="utf-8", check=True).stderr
        labelled = all(SOURCE_TYPE.encode() in (folder / file).read_bytes() for file in ("reel.mp4", "reel.jpg"))
    loudness, peak = (float(re.findall(rf"{label}: +(\S+)", heard)[-1]) for label in (" I", "Peak"))
    rows = []
    for kind, field in (("Time", "seconds"), ("CPU time", "cpu_seconds")):
        plain, reel = (statistics.median(getattr(cost, field) for cost in costs) for costs in zip(*pairs, strict=True))
        rows.append((kind, f"{reel:.1f} s over {plain:.1f} s: {reel / plain:.2f}", verdict(reel <= MAX_RATIO * plain)))
    rows += [
        ("Loudness", f"{loudness} LUFS", verdict(abs(loudness - LUFS) <= 1)),
        ("True peak", f"{peak} dB", verdict(peak < -1)),
        ("Label", "in the video and the thumbnail", verdict(labelled)),
    ]
    print_table(("The reel", "Measured", "Holds"), rows)


if __name__ == "__main__":
    main()
