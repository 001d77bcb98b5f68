// The page on which a portrait follows the microphone and the webcam.

import { WEBCAM, snapshot } from "./camera.js";
import { Pace, Screen } from "./screen.js";
import { PICTURE, SOUND, connect, ofKind } from "./socket.js";

const MAX_PORTRAIT_BYTES = 15_000_000, MAX_BEHIND_SECONDS = 1.5;
const BEHIND = "Live, but some sound was skipped because the server fell behind. A smaller size is quicker.";
const NO_SERVER = "The server does not answer. Check that it runs, and press Start again.";
const LOST = "The connection was lost. Check that the server runs, and press Start again.";
const NO_FACE = "The webcam shows no face. Look at it with a plain face for a second.";
const $ = (selector) => document.querySelector(selector);
const name = streamName();
let running = null;  // the devices, the audio context, the socket and the screen, as far as they have started
let closed = Promise.resolve();  // of the last socket, whose stream holds the name until then

// Kept between visits, so that the address in OBS stays good.
function streamName() {
  const key = "talkinghead.live.name";
  const random = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0"));
  try {
    return (localStorage[key] ??= random.join(""));
  } catch {
    return random.join("");
  }
}

function show(status, error = "") {
  $("#status").textContent = status;
  $("#error").textContent = error.charAt(0).toUpperCase() + error.slice(1);
  $("#start").hidden = $("#setup fieldset").disabled = Boolean(running);
  $("#stop").hidden = !running;
  $("#placeholder").hidden = Boolean(running?.screen);
  $("canvas").hidden = $("#direct fieldset").disabled = !running?.screen;
  $("#seen").hidden = !running?.camera;
}

function stop(error) {
  const { devices, context, socket, screen } = running ?? {};
  running = null;
  devices?.getTracks().forEach((track) => track.stop());
  [context, socket, screen].forEach((part) => part?.close());
  show("", error);
}

async function start() {
  const portrait = $("#portrait").files[0];
  const options = Object.fromEntries([...new FormData($("#setup"))].filter(([, value]) => value.trim()));
  if (portrait.size > MAX_PORTRAIT_BYTES) return stop("The portrait is over 15 MB. Choose a smaller file.");
  if (!navigator.mediaDevices) return stop("Browsers give the microphone only to localhost or HTTPS. Use one of those.");
  const own = (running = { context: new AudioContext() });
  const parts = $("#camera").value, wanted = parts ? "microphone or the webcam" : "microphone";
  show(`Waiting for the ${wanted}…`);
  try {
    await own.context.audioWorklet.addModule("/live/static/microphone.js");
  } catch {
    return running === own && stop(NO_SERVER);
  }
  try {
    own.devices = await navigator.mediaDevices.getUserMedia({ audio: true, video: Boolean(parts) && WEBCAM });
  } catch (error) {
    if (running === own) stop(`The ${wanted} did not open (${error.message}). Allow it, and press Start again.`);
    return;
  }
  if (running !== own) return own.devices.getTracks().forEach((track) => track.stop());
  for (const track of own.devices.getTracks()) {
    track.onended = () => stop(`The ${wanted} has gone. Connect it, and press Start again.`);
  }
  if (parts) {
    $("video").srcObject = own.devices;
    $("video").classList.toggle("mirrored", $("#mirror").checked);
    $("#seen p").textContent = NO_FACE;
    own.camera = $("video");
  }
  show("Preparing the portrait…");
  await closed;
  const fields = { options, webcam: parts || false, live_link: $("#unreal").checked };
  if (running === own) stream(own, fields, portrait);
}

function stream(own, fields, portrait) {
  const pace = new Pace(), rate = own.context.sampleRate;
  let fps, pieces = 0, sent = 0, shown = 0;  // the last two in seconds
  own.socket = connect({ type: "start", name, rate, ...fields }, {
    ready(ready) {
      fps = ready.fps;
      own.screen = new Screen($("canvas"), ready, () => pace.now());
      const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
      own.worklet = new AudioWorkletNode(own.context, "microphone", mono);
      own.worklet.port.onmessage = ({ data }) => {
        if (running !== own) return;
        // Sound that is left out is lost, but sound that queued would be late for good.
        if (sent - shown > MAX_BEHIND_SECONDS) return ($("#status").textContent = BEHIND);
        own.socket.send(own.camera ? ofKind(SOUND, data.buffer) : data);
        sent += data.length / rate;
        const picture = own.camera && pieces++ % 2 && snapshot(own.camera, $("#mirror").checked);  // 25 a second
        if (picture) own.socket.send(ofKind(PICTURE, picture));
      };
      own.source = own.context.createMediaStreamSource(own.devices);
      own.source.connect(own.worklet);
      show(["Live.", ...ready.notices].join(" "));
    },
    binary(kind, number, body) {
      shown = number / fps;
      pace.arrived(shown);
      own.screen.add(number, body);
    },
    face: ({ seen }) => ($("#seen p").textContent = seen ? "Following your face." : NO_FACE),
    notice: ({ message }) => show(`Live. ${message}`),
    error: ({ message, fatal }) => (fatal ? stop(message) : show("Live.", message)),
    close: () => running === own && stop(own.screen ? LOST : NO_SERVER),
  }, portrait);
  closed = new Promise((resolve) => own.socket.addEventListener("close", resolve));
}

function cue(cues) {
  running.socket.send(JSON.stringify({ type: "cue", cues }));
  show("Live.");
}

const view = new URL("/live/view", location.href), token = new URLSearchParams(location.search).get("token");
view.search = new URLSearchParams(token ? { name, token } : { name });
$("#view").value = view;
$("#copy").onclick = () => {
  $("#view").select();
  navigator.clipboard?.writeText($("#view").value);
};
$("#setup").onsubmit = (event) => {
  event.preventDefault();
  start();
};
$("#stop").onclick = () => stop();
$("#cues").onclick = ({ target }) => target.value && cue(target.value);
$("#direct").onsubmit = (event) => {
  event.preventDefault();
  cue($("#direction").value);
};
