// Plays a stream's sound a fixed time after it came, which is long enough for its frames to follow.

// Clocks drift and sources stall. Sound may come so early, or for a whole second so late, before the clock is set again.
const EARLY_SECONDS = 0.5, LATE_SECONDS = 0.05;

export class Speaker {
  #context; #delay;
  #zero = null;  // the context's time at the stream's second 0
  #punctual = 0;  // the last second of the stream that came in good time
  #playing = new Set();

  constructor(rate, delay) {
    // At the stream's own rate, pieces join without a click.
    this.#context = new AudioContext({ sampleRate: rate });
    this.#delay = delay;
  }

  get running() {
    return this.#context.state === "running";
  }

  resume() {
    return this.#context.resume();
  }

  close() {
    this.#context.close();
  }

  play(sample, bytes) {
    if (!this.running) return;
    const context = this.#context, rate = context.sampleRate, seconds = sample / rate;
    const wait = this.#zero + seconds - context.currentTime;
    const early = wait > this.#delay + EARLY_SECONDS;
    if (early) for (const source of this.#playing) source.stop();
    if (wait > this.#delay - LATE_SECONDS) this.#punctual = seconds;
    if (this.#zero === null || early || wait < 0 || seconds - this.#punctual > 1) {
      this.#punctual = seconds;
      this.#zero = Math.round((context.currentTime + this.#delay - seconds) * rate) / rate;
    }
    const samples = Float32Array.from(new Int16Array(bytes), (value) => value / 32768);
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate });
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.onended = () => this.#playing.delete(source);
    source.start(this.#zero + seconds);
    this.#playing.add(source);
  }

  // The second of the stream that is being heard, or null while none is.
  now() {
    if (!this.running || this.#zero === null) return null;
    return this.#context.currentTime - (this.#context.outputLatency || 0) - this.#zero;
  }
}
