"""An agent's loop: text arrives a sentence at a time, and the avatar speaks it.

Run `talk serve`, then this, and open the address that it prints. Type a line, which may hold tags such as [nod], or
pipe in a language model's output. The line "stop" interrupts. It needs the `text` extra.
"""

import argparse
import json
import os
import sys
import threading
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import yaml
from websockets.sync.client import ClientConnection, connect

import talkinghead


def say(socket: ClientConnection, model: talkinghead.Model, sentence: str) -> None:
    """The server queues the sound, and each cue and mark keeps its place in the queue."""
    spoken = model.speak(sentence)
    rate, samples = spoken.audio
    if spoken.cues:  # each prints as a line of YAML
        socket.send(json.dumps({"type": "cue", "cues": yaml.safe_load("\n".join(map(str, spoken.cues)))}))
    pcm = (samples.clip(-1, 1) * 32767).astype("<i2")
    for second in np.split(pcm, range(rate, len(pcm), rate)):
        socket.send(second.tobytes())
    socket.send(json.dumps({"type": "mark", "id": sentence[:200]}))


def report(socket: ClientConnection) -> None:
    """Frames come here too, but this agent leaves them to the browser."""
    for message in socket:
        if isinstance(message, str) and (event := json.loads(message))["type"] in ("mark", "error"):
            print(event.get("message") or f"Said: {event['id']}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, default=Path(__file__).with_name("face.png"))
    parser.add_argument("--server", default="127.0.0.1:8000", help="its token, if any, is read from TALKINGHEAD_TOKEN")
    args = parser.parse_args()
    portrait, model = args.image.read_bytes(), talkinghead.load()
    token = {"token": secret} if (secret := os.environ.get("TALKINGHEAD_TOKEN")) else {}
    rate, _ = model.speak("Ready.").audio
    try:
        connection = connect(f"ws://{args.server}/v1/live?{urlencode(token)}", compression=None, proxy=None)
    except OSError:
        sys.exit(f"No server answers at {args.server}. Run `talk serve` first.")
    with connection as socket:
        # On the server's clock, the face idles by itself between sentences.
        socket.send(json.dumps({"type": "start", "version": 1, "rate": rate, "clock": "server"}))
        socket.send(portrait)
        ready = json.loads(socket.recv())
        if ready["type"] == "error":
            sys.exit(ready["message"])
        print(f"Watch at http://{args.server}/live/view?{urlencode({'name': ready['name']} | token)}", flush=True)
        reporter = threading.Thread(target=report, args=[socket], daemon=True)
        reporter.start()
        for sentence in filter(None, map(str.strip, sys.stdin)):
            try:
                if sentence == "stop":
                    socket.send(json.dumps({"type": "interrupt"}))
                else:
                    say(socket, model, sentence)
            except talkinghead.InputError as error:
                print(error, file=sys.stderr)
        socket.send(json.dumps({"type": "end"}))
        reporter.join()


if __name__ == "__main__":
    main()
