"""Names for the 478 points of the face mesh. Left and right are the subject's; runs go from the picture's left."""

COUNT = 478
SKIN_COUNT = 468  # the rest are irises

RIGHT_EYE_OUTER, RIGHT_EYE_INNER, LEFT_EYE_INNER, LEFT_EYE_OUTER = 33, 133, 362, 263
RIGHT_UPPER_LID = [33, 246, 161, 160, 159, 158, 157, 173, 133]
RIGHT_LOWER_LID = [33, 7, 163, 144, 145, 153, 154, 155, 133]
LEFT_UPPER_LID = [362, 398, 384, 385, 386, 387, 388, 466, 263]
LEFT_LOWER_LID = [362, 382, 381, 380, 374, 373, 390, 249, 263]
RIGHT_IRIS, LEFT_IRIS = 468, 473
EYES = sorted({*RIGHT_UPPER_LID, *RIGHT_LOWER_LID, *LEFT_UPPER_LID, *LEFT_LOWER_LID})
LEFT_BROW_INNER, LEFT_BROW_MIDDLE, RIGHT_BROW_MIDDLE = 336, 334, 105

FOREHEAD_TOP, NOSE_BRIDGE, NOSE_TIP, NOSE_BASE, CHIN = 10, 168, 4, 2, 152
LEFT_NOSTRIL, LEFT_CHEEK, LEFT_CHEEKBONE = 358, 427, 347
RIGHT_CHEEK_EDGE, LEFT_CHEEK_EDGE = 234, 454

MOUTH_RIGHT, MOUTH_LEFT = 61, 291
UPPER_LIP_TOP, UPPER_LIP_EDGE, LOWER_LIP_EDGE, LOWER_LIP_BOTTOM = 0, 13, 14, 17
UPPER_INNER = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308]
LOWER_INNER = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308]
UPPER_OUTER = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291]
LOWER_OUTER = [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291]
# Each lip is four runs, from its inner edge to its outline.
UPPER_LIP_RUNS = [
    UPPER_INNER,
    [62, 183, 42, 41, 38, 12, 268, 271, 272, 407, 292],
    [76, 184, 74, 73, 72, 11, 302, 303, 304, 408, 306],
    UPPER_OUTER,
]
LOWER_LIP_RUNS = [
    LOWER_INNER,
    [62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292],
    [76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306],
    LOWER_OUTER,
]
UPPER_LIP = [point for run in UPPER_LIP_RUNS for point in run[1:-1]]
LOWER_LIP = [point for run in LOWER_LIP_RUNS for point in run[1:-1]]
MOUTH_CORNERS = [point for run in UPPER_LIP_RUNS for point in (run[0], run[-1])]
LIPS = UPPER_LIP + LOWER_LIP + MOUTH_CORNERS

# Clockwise in the picture, from the top of the forehead.
OVAL = [
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
]  # fmt: skip

# Skin that neither speech nor a blink moves: the head's pose is fitted to it.
SKULL = [
    33, 133, 362, 263, 168, 6, 197, 195, 5, 4, 10, 109, 338, 67, 297, 151,
    127, 356, 234, 454, 162, 389, 21, 251, 122, 351, 196, 419, 143, 372,
]  # fmt: skip

# The nearest mesh point to each of face-alignment's 68: jaw, brows, nose, eyes, the lips' outline, their inner edge.
SIXTY_EIGHT = [
    127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356,
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,
    168, 197, 5, 4, 98, 97, 2, 326, 327,
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181,
    78, 82, 13, 312, 308, 317, 14, 87,
]  # fmt: skip
