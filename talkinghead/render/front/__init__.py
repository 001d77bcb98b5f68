"""What stands in front of the face, and stays there."""
