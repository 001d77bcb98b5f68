"""Directing a take: emotions, cues, idling and loops, and a take put back into words."""
