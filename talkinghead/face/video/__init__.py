"""A face in a video: who it is, where it is in each frame, and the frames that its new mouth is drawn on."""
