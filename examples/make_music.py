"""Makes music.opus: eight bars of our own that loop without a seam, from sines and noise."""

from pathlib import Path

import av
import numpy as np

from talkinghead.media import samples
from talkinghead.media.encoding import writing

RATE, BEAT = 48_000, 0.5  # 120 beats a minute
BARS = 8
# A chord for every two bars, in MIDI's numbers, with its bass first: C add 9, A minor 7, F major 7 and G 6.
CHORDS = ((36, 60, 64, 67, 74), (33, 60, 64, 67, 69), (41, 60, 64, 65, 69), (43, 59, 62, 64, 67))
PICKING = (1, 3, 2, 4, 3, 2, 4, 3)  # which of the chord's notes falls on each half beat


def clock(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def note(pitch: int, seconds: float, attack: float, decay: float, partials: tuple[float, ...]) -> np.ndarray:
    """The higher partials die away sooner, as a string's do."""
    time, hertz = clock(seconds), 440 * 2 ** ((pitch - 69) / 12)
    waves = [
        size * np.sin(2 * np.pi * n * hertz * time) * np.exp(-n * time / decay) for n, size in enumerate(partials, 1)
    ]
    return np.sum(waves, 0) * np.minimum(time / attack, 1) * np.minimum((seconds - time) / 0.1, 1)


def music() -> np.ndarray:
    mix, random = np.zeros((round(4 * BARS * BEAT * RATE), 2)), np.random.default_rng(0)

    def play(sound: np.ndarray, beat: float, level: float, pan: float = 0) -> None:
        """What rings past the end comes round to the start."""
        places = (round(beat * BEAT * RATE) + np.arange(len(sound))) % len(mix)
        mix[places] += level * sound[:, None] * (1 - pan, 1 + pan)

    time = clock(0.25)
    kick = np.sin(2 * np.pi * (50 * time - 2 * np.expm1(-time / 0.03))) * np.exp(-time / 0.05)
    for half in range(8 * BARS):
        beat, chord = half / 2, CHORDS[half // 16]
        pluck, side = note(chord[PICKING[half % 8]] + 12, 1.2, 0.004, 0.35, (1, 0.4, 0.15)), (-1) ** half
        play(pluck, beat, 0.09, 0.3 * side)
        play(pluck, beat + 0.75, 0.025, -0.7 * side)  # its echo
        hat = np.diff(random.standard_normal(len(time) + 2), 2) * np.exp(-time / 0.015)
        play(hat, beat, 0.012 if half % 2 else 0.005, 0.2)
        if half % 4 == 0:
            play(kick, beat, 0.3)
        if half % 8 in (0, 3, 6):
            play(note(chord[0], 0.7, 0.01, 0.9, (1, 0.6, 0.3, 0.1)), beat, 0.13)
        if half % 16 == 0:
            for index, pitch in enumerate(chord[1:]):
                play(note(pitch, 8.4 * BEAT, 0.4, 6, (1, 0.2)), beat, 0.035, 0.5 * (-1) ** index)
    return (0.7 * mix / np.abs(mix).max()).astype(np.float32)


def main() -> None:
    path = Path(__file__).with_name("music.opus")
    with writing(path, path, "opus") as file:
        track = file.add_stream("libopus", RATE, layout="stereo")
        assert isinstance(track, av.AudioStream)
        track.bit_rate = 80_000
        frame = samples.frame_of(music(), RATE, "stereo")
        frame.pts = 0
        file.mux([*track.encode(frame), *track.encode(None)])


if __name__ == "__main__":
    main()
