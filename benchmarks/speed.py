"""Measures each speed target against a baseline from the same run, and prints the tables of docs/speed.md."""

import argparse
import functools
import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from timing import (
    EXAMPLES,
    FPS,
    TALK,
    Cost,
    cost_of,
    encoding_floor,
    print_table,
    repeated,
    resized,
    upright,
    verdict,
)

from talkinghead.core.runtime import usable_cores

SHORT_SECONDS, TRIES = 2, 3
TALL = (1080, 1920)
MORE = (4, 8, 16)  # cores, for which the gain is projected
PEER_HELP = """another tool's command, in which {image}, {audio} and {output} stand for the files of the 512 px case;
may be repeated. It is timed as a whole, unless its last line of output is JSON with its own "name", "frames" and
"seconds"."""

Row = list[str]


def median(costs: Sequence[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def row(case: str, seconds: float, frames: int | None, against: str, megabytes: float, target: str, met: bool) -> Row:
    rate, memory = f"{frames / seconds:.0f}" if frames else "", f"{megabytes:.0f} MB" if megabytes else ""
    return [case, f"{seconds:.2f}", rate, against, memory, target, verdict(met)]


class Bench:
    def __init__(self, image: Path, audio: Path, seconds: int, folder: Path, older: Path | None) -> None:
        self.image, self.audio, self.seconds, self.folder, self.older = image, audio, seconds, folder, older
        self.output = folder / "out.mp4"
        self.stages: dict[str, dict[str, float]] = {}  # for each warm case, CPU milliseconds a frame
        self.frame_seconds: dict[str, float] = {}  # for each of our cases at 512 px
        self.floor = functools.cache(self._floor)

    def pixels(self, side: int) -> np.ndarray:
        return upright(self.image, *TALL) if side == TALL[1] else resized(self.image, side)

    def inputs(self, side: int, seconds: int) -> tuple[Path, Path]:
        path = self.folder / f"{side}.png"
        if not path.exists():
            Image.fromarray(self.pixels(side)).save(path)
        return path, repeated(self.audio, seconds, self.folder)

    def _floor(self, side: int, seconds: int) -> float:
        return encoding_floor(self.pixels(side), seconds * FPS, self.folder, 1 if side == TALL[1] else TRIES)

    def talk(self, side: int, seconds: int) -> Cost:
        image, audio = self.inputs(side, seconds)
        return cost_of([*TALK, "--image", image, "--audio", audio, "--output", self.output])

    def cold(self, side: int, limit: float) -> Iterator[Row]:
        cost = median([self.talk(side, self.seconds) for _ in range(TRIES)])
        floor, frames = self.floor(side, self.seconds), self.seconds * FPS
        if side == 512:
            self.frame_seconds["cold"] = cost.seconds / frames
        case, ratio = f"Cold, {self.seconds} s, {side} px", cost.seconds / floor
        against = f"{ratio:.1f} times the floor of {floor:.1f} s"
        yield row(case, cost.seconds, frames, against, cost.megabytes, f"{limit} times", ratio <= limit)

    def _warm_script(self, side: int, seconds: int) -> list[Path]:
        short = repeated(self.audio, 0.2, self.folder)
        return [Path(__file__).with_name("warm.py"), *self.inputs(side, seconds), short, self.output]

    def _warm(self, name: str, side: int, seconds: int) -> tuple[float, float]:
        cost = cost_of([sys.executable, *self._warm_script(side, seconds), "--stages"])
        found = json.loads(cost.printed)
        self.stages[name] = {stage: 1000 * cpu / (seconds * FPS) for stage, cpu in found["stages"].items()}
        return found["seconds"], cost.megabytes

    def warm(self) -> Iterator[Row]:
        (seconds, megabytes), frames = self._warm("512 px", 512, self.seconds), self.seconds * FPS
        floor, self.frame_seconds["warm"] = self.floor(512, self.seconds), seconds / frames
        against, met = (
            f"{seconds / floor:.1f} times the floor of {floor:.1f} s",
            seconds <= min(4 * floor, frames / 100),
        )
        yield row(f"Warm, {self.seconds} s, 512 px", seconds, frames, against, megabytes, "4 times, 100 a second", met)

    def tall(self) -> Iterator[Row]:
        length, name = max(1, self.seconds // 2), "{}x{}".format(*TALL)
        (seconds, megabytes), floor = self._warm(name, TALL[1], length), self.floor(TALL[1], length)
        against, met = f"{seconds / floor:.1f} times the floor of {floor:.1f} s", seconds <= length and megabytes < 2000
        yield row(f"Warm, {length} s, {name}", seconds, length * FPS, against, megabytes, "Real time, 2 GB", met)
        if self.older:
            before = cost_of([sys.executable, *self._warm_script(TALL[1], length)], 0, PYTHONPATH=str(self.older))
            then = json.loads(before.printed)["seconds"]
            against, met = f"ours is {then / seconds:.2f} times as fast", then >= 1.25 * seconds
            yield row("The same, by `--older`", then, length * FPS, against, before.megabytes, "1.25 times", met)

    def short(self) -> Iterator[Row]:
        pairs = [(self.talk(512, SHORT_SECONDS), cost_of([sys.executable, "-c", "import torch"])) for _ in range(TRIES)]
        ours, torch = (median(costs) for costs in zip(*pairs, strict=True))
        case, ratio = f"Cold, {SHORT_SECONDS} s, 512 px", ours.seconds / torch.seconds
        against = f"{ratio:.1f} times the {torch.seconds:.1f} s of `import torch`"
        yield row(case, ours.seconds, None, against, ours.megabytes, "1.5 times", ratio <= 1.5)

    def help(self) -> Iterator[Row]:
        missing = ["--image", str(self.folder / "missing.png"), "--audio", str(self.audio)]
        for case, flags, status in (("`talk --help`", ["--help"], 0), ("Refusing a missing file", missing, 2)):
            seconds = median([cost_of([*TALK, *flags], status) for _ in range(TRIES)]).seconds
            yield row(case, seconds, None, "", 0, "0.3 s", seconds < 0.3)

    def peer(self, command: list[str]) -> Row:
        """A tool that times itself has left out its start, so it is held against our warm case."""
        image, audio = self.inputs(512, self.seconds)
        words = command
        for name, path in {"{image}": image, "{audio}": audio, "{output}": self.folder / "peer.mp4"}.items():
            words = [word.replace(name, str(path)) for word in words]
        cost = cost_of(words)
        try:
            own = json.loads(cost.printed.splitlines()[-1])
            name, frames, seconds, ours = str(own["name"]), int(own["frames"]), float(own["seconds"]), "warm"
        except (IndexError, KeyError, TypeError, ValueError):
            name, frames, seconds, ours = f"`{shlex.join(command)}`", self.seconds * FPS, cost.seconds, "cold"
        if ours not in self.frame_seconds:
            list(ROWS[ours](self))
        each, our_each = seconds / frames, self.frame_seconds[ours]
        return [name, str(frames), f"{1000 * each:,.1f}", f"{1000 * our_each:.1f}, {ours}", f"{each / our_each:,.1f}"]

    def scaling(self) -> Iterator[Row]:
        """Amdahl's law, from what more speech adds to a run's time, which leaves the start out."""
        cores, long = usable_cores(), 3 * self.seconds
        process = psutil.Process()
        allowed, seconds = process.cpu_affinity(), []
        for chosen in (allowed[:1], allowed):  # --threads 1 would still leave the encoder a core of its own
            process.cpu_affinity(chosen)
            seconds.append(self.talk(512, long).seconds - self.talk(512, SHORT_SECONDS).seconds)
        one, every = seconds
        serial = max(0, (cores * every / one - 1) / (cores - 1))
        yield [f"{one:.1f} s", f"{every:.1f} s", f"{serial:.0%}", *(f"{n / (1 + serial * (n - 1)):.1f}" for n in MORE)]

    def shares(self) -> Iterator[Row]:
        cases = list(self.stages.values())
        for stage in cases[0]:
            yield [stage, *(f"{case[stage]:.2f} ms, {case[stage] / sum(case.values()):.0%}" for case in cases)]


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "cold": lambda bench: bench.cold(512, 4),
    "large": lambda bench: bench.cold(1024, 2.8),
    "warm": Bench.warm,
    "tall": Bench.tall,
    "short": Bench.short,
    "help": Bench.help,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, default=EXAMPLES / "face.png", help="head and shoulders")
    parser.add_argument("audio", nargs="?", type=Path, default=EXAMPLES / "line.wav", help="speech, repeated to length")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="the cases (default: all)")
    parser.add_argument("--seconds", type=int, default=60, help="of speech (default: 60, which the targets are for)")
    parser.add_argument("--peer", action="append", default=[], type=shlex.split, metavar="COMMAND", help=PEER_HELP)
    parser.add_argument(
        "--older", type=Path, metavar="DIR", help="a built checkout of 0.2 or later, to time at 1080x1920"
    )
    parser.add_argument("--scaling", action="store_true", help="also measure the serial share, on Linux or Windows")
    args = parser.parse_args()
    if args.scaling and usable_cores() < 2:
        parser.error("--scaling needs two cores")
    for command in args.peer:
        if not command or not shutil.which(command[0]):
            parser.error(f"--peer {shlex.join(command)}: no such program")

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.image, args.audio, args.seconds, Path(folder), args.older)
        if args.rows != ["help"] or args.peer:
            bench.talk(512, SHORT_SECONDS)  # a first run downloads the encoder and compiles the renderer's loops
        print(f"{usable_cores()} cores")
        head = ["Case", "Seconds", "Frames a second", "Against its baseline", "Peak memory", "Target", "Met"]
        print_table(head, (found for name in args.rows for found in ROWS[name](bench)))
        if args.peer:
            print_table(["Peer", "Frames timed", "ms a frame", "Ours", "Times ours"], map(bench.peer, args.peer))
        if args.scaling:
            head = ["One core", "All cores", "Serial share", *(f"Projected gain on {n}" for n in MORE)]
            print_table(head, bench.scaling())
        if bench.stages:
            print_table(["CPU time for each frame, warm", *bench.stages], bench.shares())


if __name__ == "__main__":
    main()
