"""Trains the mouth's two networks: its shape on footage, and its look on footage and stills."""
