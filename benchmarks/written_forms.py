"""Speaks sentences with written forms, and has Whisper tell what it hears. Needs the `text` and `captions` extras.

python benchmarks/written_forms.py benchmarks/forms_held_out.tsv

Whisper may write no digits or signs, or it would turn "three dash five" back into "3-5" and hide the fault.
"""

import argparse
import re
from pathlib import Path

import soxr
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from talkinghead.core.clock import RATE
from talkinghead.core.directing.tags import parse_script
from talkinghead.speech.voice import Voice

# Without an example of numbers in words, Whisper loses its way when it may not write digits.
PROMPT = "Sixty-one people paid forty-three dollars each, or ninety-two point four percent, in eighteen twelve."
UNSPOKEN = re.compile(r"[\d$€£¥%#@/°\ufffd]|^ ?[IVX]{2,}$")
SPELLINGS = {"metre": "meter", "litre": "liter", "per cent": "percent", "&": "and"}


def letters(text: str) -> str:
    """Sound has no spaces or hyphens."""
    text = re.sub(r"\.(?=[a-z]{3})", " dot ", text).lower()
    for spelling, usual in SPELLINGS.items():
        text = text.replace(spelling, usual)
    return re.sub(r"[^a-z]", "", text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("forms", type=Path, help="a sentence with a form in braces, then its readings, with tabs")
    parser.add_argument("--voice", default="ljspeech")
    parser.add_argument("--whisper", default="openai/whisper-base")
    arguments = parser.parse_args()
    voice, processor = Voice(arguments.voice), WhisperProcessor.from_pretrained(arguments.whisper)
    model = WhisperForConditionalGeneration.from_pretrained(arguments.whisper)
    tokenizer = processor.tokenizer
    banned = [n for n in range(tokenizer.eos_token_id) if UNSPOKEN.search(tokenizer.decode([n]))]
    prompt = processor.get_prompt_ids(PROMPT, return_tensors="pt")
    rows = [line.split("\t") for line in arguments.forms.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    right = 0
    for sentence, *readings in rows:
        rate, samples = voice.speak(parse_script(re.sub("[{}]", "", sentence))).audio
        mel = processor(soxr.resample(samples, rate, RATE), sampling_rate=RATE, return_tensors="pt").input_features
        with torch.inference_mode():
            ids = model.generate(mel, language="en", prompt_ids=prompt, suppress_tokens=banned, max_length=80)
        heard = tokenizer.decode(ids[0], skip_special_tokens=True).strip()
        right += (found := any(letters(reading) in letters(heard) for reading in readings))
        print("right" if found else "WRONG", sentence, heard, sep="\t", flush=True)
    print(f"{right} of {len(rows)} heard as intended")


if __name__ == "__main__":
    main()
