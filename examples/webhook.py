"""Orders a video from `talk serve`, and is called when it is ready.

export TALKINGHEAD_WEBHOOK_SECRET=whsec_$(openssl rand -base64 32)
talk serve --webhook-host 127.0.0.1:9000 &
python examples/webhook.py --image examples/face.png --audio examples/line.wav
"""

import argparse
import os
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
from standardwebhooks import Webhook, WebhookVerificationError

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--image", type=Path, required=True)
parser.add_argument("--audio", type=Path, required=True)
parser.add_argument("--server", default="http://127.0.0.1:8000")
parser.add_argument("--port", type=int, default=9000, help="on which this program is called")
args = parser.parse_args()
signatures, ended = Webhook(os.environ["TALKINGHEAD_WEBHOOK_SECRET"]), {}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            event = signatures.verify(self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers))
        except WebhookVerificationError:
            return self.send_error(401)
        ended[event["data"]["id"]] = event["data"]
        self.send_response(204)
        self.end_headers()


with HTTPServer(("127.0.0.1", args.port), Receiver) as receiver:
    reply = httpx.post(
        f"{args.server}/v1/talks",
        files={"image": args.image.read_bytes(), "audio": args.audio.read_bytes()},
        data={"webhook": f"http://127.0.0.1:{args.port}/"},
        headers={"Idempotency-Key": str(uuid.uuid4())},  # with it, this request is safe to send again
        timeout=60,
    )
    if reply.is_error:
        raise SystemExit(reply.json()["detail"])
    while not (job := ended.get(reply.json()["id"])):
        receiver.handle_request()
print(job["result_url"] or job["error"])
