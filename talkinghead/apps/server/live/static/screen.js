// Shows each frame at its moment. Frames come several at a time, so they wait here.

const MAX_WAITING = 100;
const TICK_MS = 8;

export class Screen {
  #canvas; #ready; #now; #timer;
  #waiting = [];
  #decoding = false;

  // `now()` gives the second of the stream that should be showing.
  constructor(canvas, ready, now) {
    [this.#canvas, this.#ready, this.#now] = [canvas, ready, now];
    [canvas.width, canvas.height] = [ready.width, ready.height];
    this.#timer = setInterval(() => this.#show(), TICK_MS);
  }

  add(number, bytes) {
    this.#waiting.push({ number, bytes });
    if (this.#waiting.length > MAX_WAITING) this.#waiting.shift();
  }

  close() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#canvas.getContext("2d").clearRect(0, 0, this.#canvas.width, this.#canvas.height);
  }

  async #show() {
    if (this.#decoding) return;
    // A frame is on show from half a period before its time to half a period after.
    const latest = this.#now() * this.#ready.fps + 0.5;
    let frame;
    while (this.#waiting[0]?.number <= latest) frame = this.#waiting.shift();
    if (!frame) return;
    this.#decoding = true;
    try {
      const picture = await createImageBitmap(new Blob([frame.bytes], { type: this.#ready.picture }));
      if (this.#timer !== null) {
        const pen = this.#canvas.getContext("2d");
        pen.globalCompositeOperation = "copy";
        pen.drawImage(picture, 0, 0);
        this.#canvas.dataset.frame = frame.number;
      }
      picture.close();
    } finally {
      this.#decoding = false;
    }
  }
}

// Plays frames evenly, as early as the latest of the recent ones would have allowed.
export class Pace {
  #offsets = [];

  arrived(seconds) {
    this.#offsets = [...this.#offsets.slice(-50), performance.now() / 1000 - seconds];
  }

  now() {
    return performance.now() / 1000 - Math.max(...this.#offsets);
  }
}
