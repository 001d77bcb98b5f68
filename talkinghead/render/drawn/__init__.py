"""The faces of drawings and animals."""
