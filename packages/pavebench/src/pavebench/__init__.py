"""Score aerial pavement masks, polygons and stall counts."""

__version__ = "1.0.0"
