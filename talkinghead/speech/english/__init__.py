"""How English reads its written forms."""
