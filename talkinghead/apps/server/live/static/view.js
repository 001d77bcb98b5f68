// The bare view. It waits for the stream that its address names, and outlives that stream and the server.

import { Pace, Screen } from "./screen.js";
import { PICTURE, SOUND, connect } from "./socket.js";
import { Speaker } from "./speaker.js";

const RETRY_MS = 1000, NO_STREAM = 4404, DONE = 1000;
const query = new URLSearchParams(location.search);
const delay = Math.min(Math.max(Number(query.get("delay")) || 500, 100), 2000) / 1000;
const canvas = document.querySelector("canvas"), note = document.querySelector("p");

function tell(text) {
  note.textContent = text;
  note.hidden = !text;
}

function watch() {
  let screen, speaker, fps, problem = "";
  const pace = new Pace();
  connect({ type: "watch", name: query.get("name") }, {
    ready(ready) {
      if (ready.output !== "frames") return tell("This stream has curves alone, and no picture.");
      fps = ready.fps;
      speaker = new Speaker(ready.rate, delay);
      screen = new Screen(canvas, ready, () => speaker.now() ?? pace.now());
      onclick = () => speaker.resume();  // OBS needs no click, but a browser does
    },
    binary(kind, number, body) {
      if (kind === SOUND) speaker?.play(number, body);
      if (kind !== PICTURE) return;
      pace.arrived(number / fps);
      screen.add(number, body);
      tell(speaker.running || window.obsstudio ? "" : "Click for sound.");
    },
    error: ({ message }) => (problem = message),
    close(code) {
      // Between streams the view is empty, since it may be on the air.
      tell(code === NO_STREAM ? "" : problem);
      setTimeout(() => {
        screen?.close();
        speaker?.close();
        onclick = null;
        watch();
      }, code === DONE ? 1000 * delay + 100 : RETRY_MS);
    },
  });
}

watch();
