// An audio worklet that posts the microphone's sound as 16-bit PCM. It keeps running in a hidden tab.

const PIECES = 50;  // in a second

registerProcessor("microphone", class extends AudioWorkletProcessor {
  piece = new Int16Array(Math.round(sampleRate / PIECES));
  filled = 0;

  process([[samples = new Float32Array(128)]]) {
    for (const sample of samples) {
      this.piece[this.filled++] = 32767 * Math.max(-1, Math.min(1, sample));
      if (this.filled === this.piece.length) {
        this.port.postMessage(this.piece.slice());
        this.filled = 0;
      }
    }
    return true;
  }
});
