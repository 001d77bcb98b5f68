"""The rates that tie sound to motion."""

RATE = 16_000  # samples a second, as Whisper hears them
MEL_HOP = 160
STEP = 2 * MEL_HOP  # samples for each feature: the encoder's second convolution has a stride of 2
STEPS_PER_SECOND = RATE // STEP  # 50
FPS = STEPS_PER_SECOND // 2  # motion is generated at 25 frames a second
FRAME = RATE // FPS  # samples for each frame
