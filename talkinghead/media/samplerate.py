"""The rate at which recordings are handed to the stages."""

SPEECH_RATE = 16_000  # samples a second, as Whisper hears them
