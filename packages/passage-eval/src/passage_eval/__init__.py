"""Score terrain path planners against exact A*."""

import pkgutil
import sys

import lazy_loader

from passage_eval._aliases import AliasImporter

__version__ = "1.1.0"

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# Modules load on use too, but `import *` must not put ours in the place of Python's `io`.
__all__ = sorted({*_names} - {module.name for module in pkgutil.iter_modules(__path__)})
sys.meta_path.append(AliasImporter())
