"""Where weights come from: our own checkpoints, and published models."""
