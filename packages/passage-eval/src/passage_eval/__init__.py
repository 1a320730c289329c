"""Score terrain path planners against exact A*."""

__version__ = "1.0.0"
