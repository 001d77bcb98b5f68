"""Fuzzes parsers with atheris, which is installed apart: `pip install atheris`.

    python tests/fuzz/run.py TARGET FOLDER CPU_SECONDS

The targets are in targets.py. FOLDER keeps the corpus, from which a later run goes on. An input that raises
anything but InputError, or that is slow, is saved in FOLDER/findings, one for each line that fails.
"""

import itertools
import os
import sys
import time
import traceback
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["talkinghead"]):
    import targets

SLOW_SECONDS = 1
WORDS = (
    "null",
    "true",
    "NaN",
    "-Infinity",
    "1e999",
    "3e38",
    "-1",
    "1e-320",
    "9" * 30,
    "[]",
    "{}",
    '""',
    r"\ud800",
    r"\n",
)


def main(name, folder, seconds):
    corpus, findings = Path(folder, name), Path(folder, "findings")
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for number, seed in enumerate(targets.SEEDS[name]):
        (corpus / f"seed{number}").write_bytes(seed)
    dictionary = Path(folder, "words")
    dictionary.write_text(
        "".join('"' + "".join(rf"\x{byte:02x}" for byte in word.encode()) + '"\n' for word in WORDS), "ascii"
    )
    warnings.simplefilter("ignore")
    warnings.filterwarnings("error", category=RuntimeWarning, module="talkinghead|numpy|scipy")

    counter, deadline = itertools.count(), time.process_time() + float(seconds)

    def run(data):
        count, start = next(counter), time.process_time()
        if start > deadline:
            print(f"DONE {name}: {count:,} inputs", flush=True)
            targets.FOLDER.cleanup()
            os._exit(0)  # libFuzzer's own limit is on the wall clock
        try:
            targets.check(name, data)
            assert time.process_time() - start < SLOW_SECONDS, "slow"
        except Exception as error:
            ours = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
            ]
            path = findings / f"{name}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}-{type(error).__name__}"
            if not path.exists():
                path.write_bytes(data)
                print(f"FOUND {path.name}: {str(error)[:200]!r}", flush=True)

    settings = [f"-dict={dictionary}", f"-artifact_prefix={findings}/{name}-", "-timeout=60"]
    atheris.Setup([sys.argv[0], str(corpus), *settings], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
