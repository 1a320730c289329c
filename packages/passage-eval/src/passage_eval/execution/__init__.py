"""Running a planner on a frozen cohort, and scoring the saved routes without it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
