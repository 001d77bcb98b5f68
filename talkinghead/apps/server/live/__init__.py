"""Live streaming over a WebSocket, and its pages."""
