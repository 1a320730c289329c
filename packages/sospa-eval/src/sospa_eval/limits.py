"""The largest input accepted. Each limit lies well above real use."""

MAX_FILE_BYTES = 8 * 2**30
MAX_COORDINATE = 1e8
MAX_LINES_PER_SCENE = 2_000
MAX_POINTS_PER_SCENE = 500_000
"""Before resampling, and again after it."""
MAX_POINTS_PER_LINE = 10_000
"""After resampling: 5 km at the default spacing."""
MAX_CLASSES = 256
MAX_THRESHOLDS = 32
MAX_THRESHOLD = 50.0
MAX_BANDS = 32
MAX_PICTURES = 100
MAX_RESAMPLES = 1_000_000
MAX_SLICES = 1_000
MAX_SYSTEMS = 100
MAX_LOOK_BACK = 100
