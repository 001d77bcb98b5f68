"""The video's shape, and what surrounds the portrait."""
