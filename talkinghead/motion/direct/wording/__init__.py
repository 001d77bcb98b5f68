"""From plain words to cues."""
