"""Makes line.wav: our own sentence, in Piper's LJSpeech voice, whose recordings are in the public domain.

Needs the `text` extra. The committed file is another reading of the same words.
"""

from pathlib import Path

import numpy as np
from scipy.io import wavfile

from talkinghead.core.directing.tags import parse_script
from talkinghead.speech.voice import Voice

TEXT = "Hello! A moment ago, I was only a photograph. Now, with a bit of sound, I can speak my mind."


def main() -> None:
    rate, samples = Voice("ljspeech").speak(parse_script(TEXT)).audio
    wavfile.write(Path(__file__).with_name("line.wav"), rate, np.round(samples * 32767).astype(np.int16))


if __name__ == "__main__":
    main()
