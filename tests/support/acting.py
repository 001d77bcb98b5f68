"""Two seconds of a known performance, to show to a camera. It begins at rest."""

import numpy as np

from talkinghead import Motion

FRAMES, BLINK, WINK = 50, slice(16, 20), slice(36, 44)


def _pulse(first, *values):
    return np.pad(np.array(values, float), (first, FRAMES - first - len(values)))


_BOTH = _pulse(BLINK.start, 0.4, 1, 1, 0.4)
TAKE = Motion(
    25,
    {
        "jawOpen": _pulse(12, 0.1, 0.25, 0.35, 0.3, 0.15, 0, 0, 0.15, 0.3, 0.2) + _pulse(29, 0.1, 0.3, 0.35, 0.2, 0.1),
        "headYaw": _pulse(10, *7 * np.sin(np.arange(40) * np.pi / 20)),
        "headRoll": _pulse(10, *-4 * np.sin(np.arange(40) * np.pi / 20)),
        "eyeBlinkLeft": _BOTH + _pulse(WINK.start, 0.5, *[1] * 7),
        "eyeBlinkRight": _BOTH,
    },
)


def acted(model, avatar):
    return list(model.frames(avatar, TAKE))
