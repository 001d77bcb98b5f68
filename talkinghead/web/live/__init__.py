"""Live streaming over a WebSocket, and its pages."""

from talkinghead.web.live.routes import router

__all__ = ["router"]
