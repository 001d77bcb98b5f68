"""Times short clips as one batch, against the same clips as separate commands."""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import imageio_ffmpeg

from talkinghead.core.runtime import usable_cores

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
TALK = [sys.executable, "-m", "talkinghead"]
TARGET = 0.5  # of the separate commands' time
STEP_SECONDS = 0.25  # between the clips' starts, so that no two are the same recording


def cut_clips(audio: Path, count: int, seconds: float, folder: Path) -> list[Path]:
    clips = [folder / f"clip{number}.wav" for number in range(count)]
    source = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-v", "error", "-stream_loop", "-1", "-i", f"file:{audio}"]
    for number, clip in enumerate(clips):
        subprocess.run([*source, "-vn", "-ss", str(number * STEP_SECONDS), "-t", str(seconds), clip], check=True)
    return clips


def timed(*commands: list[str]) -> float:
    start = time.perf_counter()
    for arguments in commands:
        subprocess.run([*TALK, *arguments, "--quiet"], check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("image", nargs="?", type=Path, default=EXAMPLES / "face.png", help="the portrait")
    parser.add_argument("audio", nargs="?", type=Path, default=EXAMPLES / "line.wav", help="speech to cut clips from")
    parser.add_argument("--clips", type=int, default=20, help="how many")
    parser.add_argument("--seconds", type=float, default=2, help="the length of each")
    parser.add_argument("--size", type=int, default=512, help="the videos' longer side")
    parser.add_argument("--workers", type=int, default=2, help="also time so many processes; 0 skips it")
    args = parser.parse_args()
    shared = [f"--image={args.image}", f"--size={args.size}"]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clips = cut_clips(args.audio, args.clips, args.seconds, folder)
        with (folder / "jobs.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["audio"], *([clip.name] for clip in clips)])
        alone = [[*shared, f"--audio={clip}", f"--output={clip.with_suffix('.mp4')}"] for clip in clips]
        batch = ["batch", str(folder / "jobs.csv"), *shared]

        timed(alone[0])  # so that neither side pays for empty caches
        seconds = {"separate commands": timed(*alone), "one batch": timed([*batch, f"--out={folder / 'one'}"])}
        if args.workers:
            flags = [f"--out={folder / 'many'}", f"--workers={args.workers}"]
            seconds[f"--workers {args.workers}"] = timed([*batch, *flags])
        seconds["again, all skipped"] = timed([*batch, f"--out={folder / 'one'}"])

    print(f"{args.clips} clips of {args.seconds:g} s at {args.size} px, {usable_cores()} cores\n")
    print(f"{'':<20}{'seconds':>9}{'share':>8}")
    for case, taken in seconds.items():
        print(f"{case:<20}{taken:>9.1f}{taken / seconds['separate commands']:>8.2f}")
    is_met = seconds["one batch"] <= TARGET * seconds["separate commands"]
    print(f"\nThe target for one batch, a share of at most {TARGET}, is {'met' if is_met else 'missed'}.")


if __name__ == "__main__":
    main()
