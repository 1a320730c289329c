"""Reading and storing datasets, specs, routes and the files of a run."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("dataset")  # a module, which is listed so that it loads on use
