"""Users' paths and typed text, and outputs that appear whole."""
