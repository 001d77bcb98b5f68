"""The queue of jobs behind the HTTP API."""
