"""The largest input that is accepted. Each limit lies above real use."""

MAX_SIDE = 8192
"""Rows or columns of a scene. The released data go up to 4096."""

MAX_ROUTE_CELLS = 2_000_000
"""Waypoints of one route."""

MAX_HEIGHT_M = 1e6
"""Size of a height. Anything larger is a nodata marker that was taken for terrain."""

MAX_COST_WEIGHT = 1e9
"""Weight of a cost model's terrain term. The largest released weight is 8886.2."""

MIN_CELL_M, MAX_CELL_M = 1e-3, 1e6
"""Side of a cell, in metres."""

MAX_SCENES = 10_000_000
"""Scenes in one cohort or one build. The largest released split has 900,000."""

MAX_DEM_CELLS = 2**32
"""Cells of one elevation file, before and after resampling. It is read a window at a time."""

MAX_WINDOW_CELLS = 2**28
"""Cells of an elevation file that lie under one scene, or in one of the file's own blocks."""
