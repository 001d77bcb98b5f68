"""Outside formats that a take is written to or read from, one file for each."""
