"""Live streaming over a WebSocket, and its pages."""

from talkinghead.apps.server.live.routes import router

__all__ = ["router"]
