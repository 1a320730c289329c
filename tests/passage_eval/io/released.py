"""Files in the released layout, written with none of the package's own code."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

COST = 60 + 30 * math.sqrt(2)


def tensor_bytes(edit=None):
    tensor = np.stack([np.full((4, 4), 0.25), np.full((4, 4), -1), np.zeros((4, 4))], axis=-1)
    tensor[0, 0, 1], tensor[1, 3, 1], tensor[1, 1, 2] = 0, 1, 1
    if edit:
        tensor[edit[0]] = edit[1]
    return pa.compress(tensor.astype("<f4").tobytes(), "zstd", asbytes=True)


def row(index):
    route = {"status": "success", "cost": COST, "length": 4, "expansions": 9}
    solver = {"cost_model": "elevation", "weight": 62.4, "diagonal_movement": "always"}
    return {
        "id": f"{index:010d}",
        "tensor": tensor_bytes(),
        "metadata": {
            "index": index,
            "resolution": 4,
            "split": "validation",
            "calibration": {"min": -430, "max": 8767},
            "markers": {"start_point": {"i": 0, "j": 0}, "end_point": {"i": 1, "j": 3}},
            "tile": {"source": {"lat": index, "lon": 2}, "used": [{"lat": index, "lon": 2}]},
            "solvers": {"astar_elevation": solver | {"graph_spec": '{"pixel_size_m": 30}'}},
            "paths": {"astar_elevation": {"free": dict(route), "obstacles": route}},
            "generator": {"version": "1.0"},
        },
        "scene_receipt": "{}",
        "path_astar_elevation_free": [[0, 0], [1, 1], [1, 2], [1, 3]],
        "path_astar_elevation_obstacles": [[0, 0], [0, 1], [0, 2], [1, 3]],
    }


def write_shard(root, name, rows, **options):
    folder = root / "4x4" / "validation"
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(list(rows)), folder / name, **options)
    return folder / name
