"""The sizes past which input is refused. Each lies well above real use."""

MAX_FILE_BYTES = 256 * 2**20
"""A JSON Lines, score, COCO, KML or GeoJSON layer file, and a download from an image server."""
MAX_RECORD_BYTES = 16 * 2**20
"""One line of a JSON Lines file, or any other JSON or CSV file."""
MAX_NESTING = 16
"""GeoJSON collections, or VRT files, inside one another."""
MAX_IMAGE_SIDE = 100_000
"""The width or height that a case may declare, in pixels."""
MAX_PIXELS = 13_000**2
"""Any mask or image that is decoded, or the window of one."""
MAX_MOSAIC_PIXELS = MAX_IMAGE_SIDE**2
"""A raster that is read window by window."""
MAX_MOSAIC_BYTES = 2**36
"""The largest file whose content enters a submission's fingerprint."""
MAX_LAYER_FEATURES = 1_000_000
"""Features of a vector layer, or annotations of a COCO file."""
MAX_LAYER_VERTICES = 20_000_000
MAX_IMPORTED_CASES = 1_000_000
MAX_DECODED_BYTES = 2**30
"""All bands of a TIFF or `.npy` file, once decompressed."""
MAX_MASK_RUNS = 2_000_000
"""Horizontal stretches of pavement in one mask."""
MAX_VERTICES = 200_000
"""All rings of one gold or predicted shape."""
MAX_CROSSINGS = 20_000
"""Pairs of crossing edges in one shape."""
MAX_EDGE_NEIGHBOURS = 1_000_000
"""Pairs of edges whose boxes meet, in a shape that is large, of several parts or invalid."""
MAX_COORDINATE = 1e9
"""The magnitude of a coordinate, count, latency or cost."""
MAX_OUTLINE_PIXELS = 8_000_000
"""The length of one outline, which is sampled at every pixel."""
MAX_STALLS = 50_000
"""Markers of one case, or stalls of one prediction."""
MAX_STALL_PAIRS = 25_000_000
"""Stalls times markers in one group of neighbours that compete for matches."""
MAX_RESAMPLES = 1_000_000
MAX_TABLE_SYSTEMS = 100
