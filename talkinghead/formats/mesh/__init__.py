"""A head as triangles, with a morph for each ARKit shape. All of it is in head space."""
