from talkinghead.motion.direct.styling import scale_blinks, scale_head, scale_lips  # noqa: F401
