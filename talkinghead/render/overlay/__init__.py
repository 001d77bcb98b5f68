"""What is drawn over finished frames, whatever made them: captions, a logo and the watermark."""
