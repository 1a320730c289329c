"""Polygons, run-length masks and the pixel grid. Nothing here knows about files or scores."""
