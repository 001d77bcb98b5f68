"""An agent's loop: text arrives a sentence at a time, and the avatar speaks it.

Run `talk serve`, then this, and open the address that it prints. Type a line, which may hold tags such as [nod], or
pipe in a language model's output. The line "stop" interrupts. It needs the `text` extra.
"""

import argparse
import json
import os
import queue
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import yaml
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import ClientConnection, connect

import talkinghead

AHEAD = 60  # pieces of sound, of up to a second each. The server queues at most 120 s.


class Agent:
    def __init__(self, socket: ClientConnection, model: talkinghead.Model) -> None:
        self.socket, self.model = socket, model
        self.lines = queue.SimpleQueue[tuple[int, str] | None]()  # each with the number of stops so far
        self.stops = self.sent = self.heard = 0
        self.reporter = threading.Thread(target=self.report, daemon=True)

    def run(self) -> None:
        self.reporter.start()
        threading.Thread(target=self.read, daemon=True).start()
        for stops, sentence in iter(self.lines.get, None):
            if sentence == "stop":
                self.send("interrupt")
                self.heard = self.sent  # the server drops their marks too
            elif stops == self.stops:
                try:
                    self.say(sentence, stops)
                except talkinghead.InputError as error:
                    print(error, file=sys.stderr)
        self.send("end")
        self.reporter.join()

    def read(self) -> None:
        """On a thread of its own, so that "stop" is seen however much is still to be said."""
        try:
            with open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False) as text:
                for sentence in filter(None, map(str.strip, text)):
                    self.stops += sentence == "stop"
                    self.lines.put((self.stops, sentence))
        finally:
            self.lines.put(None)

    def say(self, sentence: str, stops: int) -> None:
        """The server queues the sound, and each cue and mark keeps its place in the queue."""
        spoken = self.model.speak(sentence)
        rate, samples = spoken.audio
        if spoken.cues:  # each prints as a line of YAML
            self.send("cue", cues=yaml.safe_load("\n".join(map(str, spoken.cues))))
        pcm = (samples.clip(-1, 1) * 32767).astype("<i2")
        for second in np.split(pcm, range(rate, len(pcm), rate)):
            while self.sent - self.heard >= AHEAD and stops == self.stops and self.reporter.is_alive():
                time.sleep(0.05)
            if stops != self.stops:
                return
            self.sent += 1
            self.socket.send(second.tobytes())
            self.send("mark", id=self.sent)
        self.send("mark", id=sentence[:200])

    def report(self) -> None:
        """Frames come here too, but this agent leaves them to the browser."""
        with suppress(ConnectionClosed):
            for event in (json.loads(message) for message in self.socket if isinstance(message, str)):
                if isinstance(event.get("id"), int):
                    self.heard = max(self.heard, event["id"])
                elif event["type"] in ("mark", "error"):
                    print(event.get("message") or f"Said: {event['id']}", flush=True)

    def send(self, kind: str, **fields: object) -> None:
        self.socket.send(json.dumps({"type": kind, **fields}))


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
    except InvalidStatus:
        sys.exit(f"The server at {args.server} needs its token. Set TALKINGHEAD_TOKEN.")
    with connection as socket:
        # On the server's clock, the face idles by itself between sentences.
        socket.send(json.dumps({"type": "start", "version": 1, "rate": rate, "clock": "server"}))
        socket.send(portrait)
        ready = json.loads(socket.recv())
        if ready["type"] == "error":
            sys.exit(ready["message"])
        print(f"Watch at http://{args.server}/live/view?{urlencode({'name': ready['name']} | token)}", flush=True)
        try:
            Agent(socket, model).run()
        except ConnectionClosed:
            sys.exit("The server ended the stream. Check that it runs, and start again.")


if __name__ == "__main__":
    main()
