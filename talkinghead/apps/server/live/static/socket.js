// The client's side of /v1/live.

export const PICTURE = 1, SOUND = 3;

// `on` has a handler for each type of text message that matters, and `binary(kind, number, body)` and `close(code)`.
export function connect(greeting, on, portrait) {
  const address = new URL("/v1/live", location.href.replace(/^http/, "ws"));
  const token = new URLSearchParams(location.search).get("token");
  if (token) address.searchParams.set("token", token);
  const socket = new WebSocket(address);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    socket.send(JSON.stringify({ ...greeting, version: 1 }));
    if (portrait) socket.send(portrait);
  };
  socket.onmessage = ({ data }) => {
    if (typeof data === "string") {
      const message = JSON.parse(data);
      on[message.type]?.(message);
    } else {
      const header = new DataView(data);
      on.binary(header.getUint8(0), Number(header.getBigUint64(1, true)), data.slice(9));
    }
  };
  socket.onclose = ({ code }) => on.close(code);
  return socket;
}

// A binary message of a stream that has a camera.
export function ofKind(kind, bytes) {
  const message = new Uint8Array(1 + bytes.byteLength).fill(kind, 0, 1);
  message.set(new Uint8Array(bytes), 1);
  return message;
}
