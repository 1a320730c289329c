"""Score predicted map polylines: SOSPA/PLD, Chamfer and Fréchet AP, C-mAP and OpenLane-V2."""

import sys

import lazy_loader

from sospa_eval import AP as AP
from sospa_eval import PLD

__version__ = "1.1.0"

# The names stand in __init__.pyi. Each loads on first use, so that `--help` stays fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# A file pld.py beside PLD.py could not exist on macOS or Windows.
pld = sys.modules[f"{__name__}.pld"] = PLD
