"""Covers a long recording with each video's mannerisms, and compares the result with that video."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import correlate, find_peaks

from talkinghead.core.clock import FPS
from talkinghead.core.take.mannerisms import BLINK, SHUT, Mannerisms
from talkinghead.media.audio import open_audio
from talkinghead.media.footage import find_videos
from talkinghead.motion.transfer.matching import Piece, choose, play
from talkinghead.motion.transfer.prosody import FEATURES, heard_prosody
from talkinghead.pipeline.mannerisms import read_mannerisms
from talkinghead.training.scores import correlation

LAGS = slice(3 * FPS, 120 * FPS)  # a shorter lag shows only that heads move slowly


def steps(curves: np.ndarray, order: int = 1) -> np.ndarray:
    return np.linalg.norm(np.diff(curves[:, :3], order, axis=0), axis=1)


def blinks_a_minute(curves: np.ndarray) -> float:
    return len(find_peaks(curves[:, BLINK], SHUT, prominence=0.4)[0]) * 60 * FPS / len(curves)


def repetition(curves: np.ndarray) -> float:
    """The highest autocorrelation of the head's angles."""
    angles = curves[:, :3] - curves[:, :3].mean(0)
    sums = sum(correlate(angle, angle)[len(angle) - 1 :] for angle in angles.T) / np.arange(len(angles), 0, -1)
    return float(sums[: len(sums) // 2][LAGS].max() / sums[0])


def prosody_match(reference: Mannerisms, pieces: Iterable[Piece], prosody: np.ndarray) -> list[float]:
    """For each feature, the correlation of the new speech with the speech that the pieces were moving to."""
    borrowed = reference.prosody[np.concatenate([piece.places for piece in pieces]).round().astype(int)]
    return [correlation(theirs, ours) for theirs, ours in zip(borrowed.T, prosody.T, strict=True)]


def figures(reference: Mannerisms, prosody: np.ndarray) -> dict[str, float]:
    pieces, rng = list(choose(reference, prosody, seed=0)), np.random.default_rng(0)
    ours, real = play(reference, pieces, prosody[:, 0]), reference.curves
    drawn = [replace(piece, start=int(rng.integers(int(len(real) - piece.frames * piece.speed)))) for piece in pieces]
    joins = np.array([piece.at for piece in pieces[1:-1]])[:, None] + np.arange(-2, 3)
    other = play(reference, choose(reference, prosody, seed=1), prosody[:, 0])
    matched, chance = (prosody_match(reference, some, prosody) for some in (pieces, drawn))
    return {
        "head spread / reference's": ours[:, :3].std(0).mean() / real[:, :3].std(0).mean(),
        "head speed / reference's": steps(ours).mean() / steps(real).mean(),
        "blink rate / reference's": blinks_a_minute(ours) / blinks_a_minute(real) if reference.blinks else np.nan,
        "largest step at a join / reference's": steps(ours)[joins].max() / steps(real).max(),
        "largest change of speed at a join / reference's": steps(ours, 2)[joins].max() / steps(real, 2).max(),
        "repetition": repetition(ours),
        "repetition of a plain loop": repetition(np.resize(real, ours.shape)),
        "correlation of two seeds": np.corrcoef(ours[:, :3].ravel(), other[:, :3].ravel())[0, 1],
        **{f"{name}, matched": r for name, r in zip(FEATURES, matched, strict=True)},
        **{f"{name}, drawn at random": r for name, r in zip(FEATURES, chance, strict=True)},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder of videos with sound")
    parser.add_argument("speech", type=Path, help="a recording of several minutes")
    parser.add_argument("--shortest", type=float, default=9.5, help="seconds; shorter videos are left out")
    parser.add_argument("--keep", type=Path, help="a folder for the references, to be reused")
    args = parser.parse_args()

    prosody, rows = heard_prosody(open_audio(args.speech).chunks()), []
    for video in find_videos(args.videos):
        if open_audio(video).seconds < args.shortest:
            continue
        cache = args.keep and args.keep / f"{video.stem}.safetensors"
        reference = (
            Mannerisms.from_bytes(cache.read_bytes()) if cache and cache.exists() else read_mannerisms(video, [])
        )
        if cache:
            cache.parent.mkdir(parents=True, exist_ok=True)
            cache.write_bytes(reference.to_bytes())
        rows.append(figures(reference, prosody))
    print(f"{len(rows)} references, {len(prosody) / FPS:.0f} s of speech".ljust(50) + "  median   least    most")
    for name in rows[0]:
        quantiles = np.nanquantile([row[name] for row in rows], (0.5, 0, 1))
        print(f"{name:<50}" + "".join(f"{value:>8.2f}" for value in quantiles))


if __name__ == "__main__":
    main()
