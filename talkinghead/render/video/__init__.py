"""Dubbing: a new mouth on the frames of a video. Also several people who move in one still picture."""
