"""Measures the times of words against PocketSphinx's forced alignment. Needs the `text` and `train` extras.

python benchmarks/word_times.py text ljspeech john cori
python benchmarks/word_times.py captions A.wav B.wav ...    # English, each with its words in a .txt beside it
python benchmarks/word_times.py aligned A.wav B.wav ...     # the same, as --audio with --text
"""

import argparse
import difflib
import re
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder

import talkinghead
from talkinghead.core import runtime
from talkinghead.core.clock import FPS, RATE
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.words import Word
from talkinghead.media.audio import AudioSource, open_audio
from talkinghead.speech.align import align
from talkinghead.speech.transcribe import Transcriber
from talkinghead.speech.voice import Voice

# Braces hold what is written, and then what the aligner is to listen for.
SENTENCES = (
    "A moment ago, I was only a photograph on the wall of a quiet room.",
    "{Dr.|doctor} Green paid {$25|twenty five dollars} for a cup of tea in the station.",
    "We sold {340|three hundred and forty} boats last year, and {12%|twelve percent} of them were red.",
    "Would you like to see the garden before it gets dark?",
    "The train leaves at {7:45|seven forty five} from platform {9,|nine} so please be on time!",
    "{Mr.|mister} Brown works for the {BBC,|b b c} but his sister teaches music to young children.",
    "It was cold, wet and windy; nobody wanted to walk all the way back.",
    "Mix {2.5|two point five} cups of flour with a little salt, then leave it to rest.",
)
_WORD = re.compile(r"\{(.+?)\|(.+?)\}|(\S+)")


def bare(text: str) -> str:
    return re.sub(r"[^a-z' ]", "", text.lower())


def aligned(decoder: Decoder, audio: AudioSource, words: list[str]) -> np.ndarray | None:
    """Each word's start, end and start again, or None if the aligner lacks a word or loses its way."""
    if not all(map(decoder.lookup_word, words)):
        return None
    sound = np.concatenate(list(open_audio(audio).chunks()))
    # Its models have never heard digital silence.
    sound = sound / np.abs(sound).max() * 20_000 + np.random.default_rng(0).normal(0, 4, len(sound))
    decoder.set_align_text(" ".join(words))
    decoder.start_utt()
    decoder.process_raw(sound.astype("<i2").tobytes(), full_utt=True)
    decoder.end_utt()
    times = [(part.start_frame, part.end_frame + 1) for part in decoder.seg() or () if part.word[0].isalpha()]
    return np.array(times)[:, [0, 1, 0]] / 100 if len(times) == len(words) else None


def report(label: str, errors: list[np.ndarray]) -> None:
    for edge, signed in zip(("start", "end", "lighting"), 1000 * np.array(errors).T, strict=True):
        median, most, worst = np.quantile(np.abs(signed), (0.5, 0.9, 1))
        print(
            f"{label}, {edge}s of {len(signed)} words: off by {median:.0f} ms (median), {most:.0f} (90th percentile), "
            f"{worst:.0f} (worst); late by {np.median(signed):.0f}"
        )


def spans(words: list[Word]) -> np.ndarray:
    """The start, the end, and the frame in which burned-in captions light the word."""
    return np.array([(word.start, word.end, round(word.start * FPS) / FPS) for word in words])


def measure_text(decoder: Decoder, voices: list[str]) -> None:
    for name in voices:
        voice, errors = Voice(name), []
        for sentence in SENTENCES:
            pairs = [(shown or plain, bare(said or plain).split()) for shown, said, plain in _WORD.findall(sentence)]
            spoken = voice.speak(parse_script(" ".join(shown for shown, _ in pairs)))
            if (times := aligned(decoder, spoken.audio, [word for _, said in pairs for word in said])) is not None:
                edges = np.cumsum([0, *(len(said) for _, said in pairs)])
                starts, ends = times[edges[:-1], 0], times[edges[1:] - 1, 1]
                errors += list(spans(spoken.words) - np.column_stack([starts, ends, starts]))
        report(name, errors)


def measure_captions(decoder: Decoder, paths: list[str], encoder: Path | None) -> None:
    model, transcriber = talkinghead.load(device="cpu", threads=1), Transcriber(encoder)
    errors, wrong, total = [], 0, 0
    for path in paths:
        truth = bare(Path(path).with_suffix(".txt").read_text(encoding="utf-8")).split()
        words = transcriber.transcribe(open_audio(path).chunks(), model.animate(None, path).phonemes, [])
        times = aligned(decoder, path, truth)
        matcher = difflib.SequenceMatcher(None, truth, [bare(word.text) for word in words], autojunk=False)
        total += len(truth)
        for kind, first, after, heard, heard_after in matcher.get_opcodes():
            if kind != "equal":
                wrong += max(after - first, heard_after - heard)
            elif times is not None:
                errors += list(spans(words[heard:heard_after]) - times[first:after])
    print(f"{wrong} of {total} words wrong ({wrong / total:.1%})")
    report("captions", errors)


def measure_aligned(decoder: Decoder, paths: list[str]) -> None:
    """Each recording is also given the text of the one before it, which should be noticed."""
    model, errors, doubted, caught = talkinghead.load(device="cpu", threads=1), [], list[str](), list[str]()
    texts = [bare(Path(path).with_suffix(".txt").read_text(encoding="utf-8")) for path in paths]
    for index, path in enumerate(paths):
        take = model.animate(None, path)
        words, _ = align(parse_script(texts[index]), take.phonemes, take.seconds, notices=doubted)
        align(parse_script(texts[index - 1]), take.phonemes, take.seconds, notices=caught)
        if (times := aligned(decoder, path, texts[index].split())) is not None:
            errors += list(spans(words) - times)
    print(
        f"of {len(paths)} recordings, a poor fit was told for {len(doubted)} right texts and {len(caught)} wrong ones"
    )
    report("aligned", errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("text", "captions", "aligned"))
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--encoder", type=runtime.parse_encoder)
    arguments = parser.parse_args()
    decoder = Decoder(samprate=RATE, lm=None, bestpath=False, loglevel="FATAL")
    if arguments.what == "text":
        measure_text(decoder, arguments.inputs)
    elif arguments.what == "aligned":
        measure_aligned(decoder, arguments.inputs)
    else:
        measure_captions(decoder, arguments.inputs, arguments.encoder)


if __name__ == "__main__":
    main()
