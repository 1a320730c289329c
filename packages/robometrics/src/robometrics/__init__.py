"""Robot trajectory metrics, policy comparison and CI gates."""

import importlib.util

import lazy_loader

# `registry` must be bound here: importing its module later would put the module under that name.
from robometrics.registry import registry as registry

_exported, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    # Submodules stay out of the stub, or `from robometrics import *` would replace a user's `io`.
    is_public = name.isidentifier() and not name.startswith("_")
    if is_public and name not in __all__ and importlib.util.find_spec(f"{__name__}.{name}"):
        return importlib.import_module(f"{__name__}.{name}")
    return _exported(name)
