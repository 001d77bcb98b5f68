// Takes small JPEGs from a webcam. It has no timer of its own, since those stall in a hidden tab.

const WIDTH = 480, QUALITY = 0.85;
export const WEBCAM = { width: 640, height: 480, facingMode: "user" };

const canvas = document.createElement("canvas"), pen = canvas.getContext("2d", { willReadFrequently: true });

// The bytes of the present picture, or null while there is none.
export function snapshot(video, mirrored) {
  if (!video.videoWidth) return null;
  [canvas.width, canvas.height] = [WIDTH, Math.round((WIDTH * video.videoHeight) / video.videoWidth)];
  if (mirrored) pen.setTransform(-1, 0, 0, 1, WIDTH, 0);
  pen.drawImage(video, 0, 0, canvas.width, canvas.height);
  // Not toBlob, whose result comes later: the picture would lose its place in the sound.
  const jpeg = atob(canvas.toDataURL("image/jpeg", QUALITY).split(",")[1]);
  return new Uint8Array(jpeg.length).map((_, index) => jpeg.charCodeAt(index));
}
