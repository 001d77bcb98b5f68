"""Parts for other programs. Each imports its host, so nothing of ours imports them."""
