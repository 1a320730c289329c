"""The most that the readers accept. Each limit lies well above real use."""

MAX_TEXT_BYTES = 256 * 2**20
"""One CSV, JSON or pose file."""

MAX_DECODED_BYTES = 2**30
"""What one `.npy`, `.npz` or Parquet file holds once decompressed, with numbers as float64."""

MAX_CHUNK_BYTES = 256 * 2**20
"""One chunk or message of a bag or MCAP file, once decompressed. Recorders write about 1 MiB."""

MAX_UNPACKED_BYTES = 16 * 2**30
"""One file of a ROS 2 bag that was compressed as a whole, once unpacked."""

MAX_COLUMNS = 1_000
"""Columns of a table."""

MAX_TITLE_LINES = 50
"""Lines above a table's header, or above the first pose, not counting blanks and comments."""

MAX_POSES = 5_000_000
"""Poses in one file or bag topic: nearly seven hours at 200 Hz."""

MAX_EPISODES = 1_000_000
"""Episodes that a table of counts, a matrix, an array or `--expect` may stand for."""

MAX_FOLDER_FILES = 500_000
"""Files in a dataset folder."""

MAX_MESSAGE_DEPTH = 16
"""Nested `pose` and `position` fields in an exported ROS message."""

MAX_COORDINATE = 1e100
"""The size of a coordinate, or of a number in an episode log; beyond it, squares overflow."""

MAX_RESULT_BYTES = 2**30
"""One result file: about 50 million per-sample values."""


MAX_RESAMPLES = 1_000_000
"""Draws of a bootstrap."""
