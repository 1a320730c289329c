"""What a task, an answer, a spec and a run's results are."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

DEFAULT_RESULTS_ROOT = "outputs/passage-eval/qualified-v1"
