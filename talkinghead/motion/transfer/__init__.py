"""Motion from elsewhere: a video, a capture or a stored take drives the face, or lends it a way of moving."""
