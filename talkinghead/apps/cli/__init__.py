"""The `talk` command."""
