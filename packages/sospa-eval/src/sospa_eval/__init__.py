"""Score predicted map polylines with SOSPA/PLD, Chamfer and Fréchet."""

__version__ = "1.0.0"
