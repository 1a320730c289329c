"""The largest input that is accepted. Each limit lies above real use."""

MAX_SIDE = 8192
"""Rows or columns of a scene. The released data go up to 4096."""

MAX_ROUTE_CELLS = 2_000_000
"""Waypoints of one route, and borders between cells that one line may cross."""

MAX_HEIGHT_M = 1e6
"""Size of a height. Anything larger is a nodata marker that was taken for terrain."""

MAX_COST_WEIGHT = 1e9
"""Weight of a cost model's terrain term. The largest released weight is 8886.2."""

MIN_FRICTION, MAX_FRICTION = 1e-9, 1e9
"""Friction of a cell, which multiplies the cost of crossing it."""

MIN_CELL_M, MAX_CELL_M = 1e-3, 1e6
"""Side of a cell, in metres."""

MAX_SCENES = 10_000_000
"""Scenes in one cohort or one build. The largest released split has 900,000."""

MAX_ROW_EXTRA_BYTES = 16 << 20
"""Unpacked size of a Parquet row, beyond 24 bytes for each cell of its scene."""

MAX_DEM_CELLS = 2**34
"""Cells of one elevation file. It is read a window at a time."""

MAX_DEM_BLOCK_CELLS = 2**27
"""Cells of one strip or tile inside an elevation file, which must be decompressed whole."""

MAX_SHEETS = 1000
"""Pieces, 300 km a side, of one elevation file: 90 million km², or twice Asia."""

MAX_TILES = 1_000_000
"""Tiles into which the elevation files of one build are cut: all the Earth's land at 30 m."""

MAX_SCENE_SPAN_M = 500_000
"""Side of a built scene on the ground. A flat grid cannot keep true distances much further."""

MAX_LAYER_BYTES = 256 << 20
"""Size of a GeoJSON, CSV, VRT or MovingAI file, each of which is read whole."""

MAX_LAYER_POINTS = 20_000_000
"""Points of the shapes over one tile, once long edges are divided so that they can bend."""

MAX_VRT_FILES = 10_000
"""Files that one VRT names, directly or through other VRT files."""

MAX_SPEC_BYTES = 1 << 20
"""Size of a run spec or a strata spec."""

MAX_SPEC_VALUES = 100_000
"""Values in a spec, once its YAML aliases are expanded."""

MAX_SPEC_DEPTH = 32
"""Nesting of a spec."""

MAX_LINE_BYTES = 64 << 20
"""One answer of a planner, or one line of a routes file."""

MAX_LINE_VALUES = 2 * MAX_ROUTE_CELLS + 100_000
"""Values in such a line, counted by its commas."""

MAX_PASSES = 1000
"""Warm-up passes, or timed repeats, over a cohort."""

MAX_WORKERS = 1024
"""Workers on one machine."""

MAX_RESAMPLES = 1_000_000
"""Bootstrap draws, or swaps, of one comparison."""

MAX_RESULT_BYTES = 1 << 30
"""One stored JSON result, or the arrays of one `per_sample.npz` once unpacked."""

MAX_SIDECAR_BYTES = 16 << 20
"""Size of a reproducibility sidecar."""
