"""Score aerial pavement masks, polygons and stall counts."""

import lazy_loader

__version__ = "1.1.0"

# The names stand in __init__.pyi. Each loads on first use, so that `--help` stays fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
