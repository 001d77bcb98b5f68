"""What a director may ask for, and how it is written: cues, tags and clauses."""
