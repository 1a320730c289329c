import contextlib
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from passage_eval import scene_from_row
from passage_eval.errors import InputError
from passage_eval.io import open_cohort
from passage_eval.io.dataset import load_val_scenes, scene_fingerprint
from passage_eval.io.layout import PROVENANCE_KEY, RELEASED_MODELS, VARIANTS
from passage_eval.search import solve
from tests.passage_eval.io.released import COST, row, tensor_bytes, write_shard
from tests.support.mutation import damaged_copies

STORED = Path(__file__).parents[1] / "stored" / "scenes-v1"
STORED_SHARD = "8x8/test/part-000000.parquet"


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "données [1]"
    write_shard(folder, "b.parquet", map(row, range(80, 85)))
    write_shard(folder, "a.parquet", map(row, range(80)), row_group_size=70)
    (folder / "4x4" / "validation" / "._a.parquet").write_bytes(b"left by macOS")
    return folder


def test_a_released_row_becomes_a_scene(root):
    first, *_, last = load_val_scenes(resolution=4, dataset_path=root)
    assert (first.sample_id, last.sample_id) == ("0000000000", "0000000084")
    assert (first.start, first.goal, first.oracle_cost) == ((0, 0), (1, 3), COST)
    assert (first.elevation == 0.25 * 9197 - 430).all()
    assert np.argwhere(first.obstacles).tolist() == [[1, 1]]
    assert (first.metadata["cluster_id"], last.metadata["cluster_id"]) == (
        "geo5:18:36",
        "geo5:34:36",
    )


def test_the_free_variant_clears_obstacles_everywhere(root):
    (scene,) = load_val_scenes(resolution=4, n_samples=1, task_variant="free", dataset_path=root)
    assert not np.any([scene.obstacles, scene.input_tensor[..., 2]])
    assert scene.oracle_path[1].tolist() == [1, 1]


def test_rows_can_be_read_in_any_order_from_any_thread_or_copy(root):
    cohort = open_cohort(resolution=4, dataset_path=root)
    order = np.random.default_rng(0).permutation(85).tolist()
    with ThreadPoolExecutor(3) as threads:
        assert [
            scene.metadata["index"] for scene in threads.map(cohort.__getitem__, order)
        ] == order
    part = pickle.loads(pickle.dumps(cohort.select(order[:9])))
    assert [scene.metadata["index"] for scene in part] == order[:9]
    assert part.blocks == tuple(cohort.blocks[index] for index in order[:9])


def test_files_past_the_last_wanted_row_are_not_opened(root):
    (root / "4x4" / "validation" / "b.parquet").write_bytes(b"still downloading")
    assert len(load_val_scenes(resolution=4, n_samples=80, dataset_path=root)) == 80


def test_any_objective_can_be_read_without_references(root):
    options = {"cost_model": "absolute_elevation", "cost_weight": 2, "stored_references": False}
    scene = open_cohort(resolution=4, dataset_path=root, **options)[0]
    assert (scene.cost_weight, len(scene.oracle_path)) == (2, 0)


def test_the_fingerprint_covers_the_input_and_not_the_label(root):
    scene = open_cohort(resolution=4, dataset_path=root)[0]
    assert scene_fingerprint(replace(scene, oracle_cost=1)) == scene_fingerprint(scene)
    changes = [{}, {"goal": (3, 3)}, {"obstacles": None}, {"elevation": np.ones((4, 4))}]
    changes += [{"pixel_size_m": 10}, {"cost_weight": 1}, {"sample_id": "other"}]
    assert len({scene_fingerprint(replace(scene, **each)) for each in changes}) == len(changes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_samples": 86}, "only 85 scenes"),
        ({"n_samples": 0}, "n_samples must be"),
        ({"split": "test"}, "no Parquet file in 4x4/test; it holds 4x4/validation"),
        ({"split": "../.."}, "unknown split"),
        ({"resolution": 10**6}, "resolution must be"),
        ({"cost_weight": 62.5}, "cost_weight 62.4, not 62.5"),
        ({"cost_model": "energy"}, "stores references for elevation, not for energy"),
        ({"cost_model": "distance"}, "independent_analytic_reference"),
        ({"task_variant": "blocked"}, "free or obstacles"),
        ({"block_rule": "country"}, "unknown block rule"),
        ({"dataset_path": "nowhere", "dataset_revision": "a" * 40}, "no such dataset folder"),
        ({"dataset_path": None}, "no dataset is named"),
        ({"dataset_path": None, "dataset_revision": "main"}, "40 hex digits"),
    ],
)
def test_a_cohort_that_is_not_there_is_refused(root, options, cause):
    with pytest.raises(InputError, match=cause):
        open_cohort(**{"resolution": 4, "dataset_path": root} | options)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("id", "0000000000", "occurs twice"),
        ("tensor", b"junk", "not the zstd"),
        ("tensor", None, "not the zstd"),
        ("tensor", pa.compress(bytes(10**8), "zstd", asbytes=True), "not the zstd"),
        ("tensor", pa.compress(bytes(12), "zstd", asbytes=True), "not the zstd"),
        ("tensor", tensor_bytes(((2, 2, 0), np.nan)), "from 0 to 1"),
        ("tensor", tensor_bytes(((2, 2, 1), 1)), "more than one"),
        ("tensor", tensor_bytes(((2, 2, 2), 0.5)), "obstacle channel"),
        ("tensor", tensor_bytes(((0, 0, 2), 1)), "start .* is blocked"),
        ("metadata.index", 7, "index as 7, not 1"),
        ("metadata.resolution", 8, "resolution as 8"),
        ("metadata.split", "train", "split as train"),
        ("metadata.calibration.max", -430, "no range"),
        ("metadata.markers.end_point.j", -1, "does not mark"),
        ("metadata.markers", None, "markers"),
        ("metadata.tile.source.lat", 120, "no place on Earth"),
        ("metadata.solvers.astar_elevation.weight", 60.0, "cost_weight 60.0, not 62.4"),
        (
            "metadata.solvers.astar_elevation.diagonal_movement",
            "never",
            "diagonal_movement 'never'",
        ),
        ("metadata.solvers.astar_elevation.graph_spec", '{"pixel_size_m": 9}', "cell size"),
        ("metadata.paths.astar_elevation.obstacles.cost", None, "no positive cost"),
        ("path_astar_elevation_obstacles", [[0, 0], [1, 1], [1, 2], [1, 3]], "illegal.*blocked"),
        ("path_astar_elevation_obstacles", [[0, 0, 0], [1]], "pairs"),
        ("path_astar_elevation_obstacles", [[0, 0], [None, 1]], "whole cells"),
        ("path_astar_elevation_obstacles", None, "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_refused_by_file_sample_and_cause(tmp_path, field, value, cause):
    holder = bad = row(1)
    *parents, name = field.split(".")
    for parent in parents:
        holder = holder[parent]
    holder[name] = value
    write_shard(tmp_path, "a.parquet", [row(0), bad])
    with pytest.raises(InputError, match=rf"^4x4/validation/a\.parquet: sample 0+1?: .*{cause}"):
        load_val_scenes(resolution=4, dataset_path=tmp_path)


@pytest.mark.parametrize("column", ["id", "tensor", "metadata", "path_astar_elevation_obstacles"])
@pytest.mark.parametrize("value", ["missing", 5, "text", [1, 2], {"a": 1}])
def test_a_column_that_is_missing_or_of_another_type_is_refused(tmp_path, column, value):
    value = "" if (column, value) == ("id", "text") else value  # any other text is an id
    write_shard(
        tmp_path,
        "a.parquet",
        [{k: v for k, v in (row(0) | {column: value}).items() if v != "missing"}],
    )
    with pytest.raises(InputError, match=r"a\.parquet"):
        load_val_scenes(resolution=4, dataset_path=tmp_path)


def test_rows_that_unpack_past_the_limit_are_refused_unread(tmp_path):
    write_shard(tmp_path, "a.parquet", [row(0) | {"tensor": bytes(20 << 20)}], compression="zstd")
    with pytest.raises(InputError, match="unpack to more than"):
        open_cohort(resolution=4, dataset_path=tmp_path)


def stored_scenes(root=STORED, **options):
    return load_val_scenes(resolution=8, split="test", dataset_path=root, **options)


@pytest.mark.parametrize("model", RELEASED_MODELS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_stored_dataset_opens_whole(model, variant):
    scenes = stored_scenes(cost_model=model, task_variant=variant)
    assert [scene.pixel_size_m for scene in scenes] == [45, 45, 45]
    for scene in scenes:
        assert solve(scene).cost == pytest.approx(scene.oracle_cost, rel=1e-12)
        assert solve(scene).path.tolist() == scene.oracle_path.tolist()


def test_a_newer_format_is_refused(tmp_path):
    shard = shutil.copytree(STORED, tmp_path / "copy") / STORED_SHARD
    table = pq.read_table(shard)
    newer = json.loads(table.schema.metadata[PROVENANCE_KEY]) | {"format_version": 3}
    pq.write_table(table.replace_schema_metadata({PROVENANCE_KEY: json.dumps(newer)}), shard)
    with pytest.raises(InputError, match="version 3 is newer"):
        stored_scenes(tmp_path / "copy")


def test_a_damaged_file_gives_a_message_or_the_same_scenes(tmp_path):
    def contents(root):
        return [
            (scene_fingerprint(each), each.oracle_cost) for each in stored_scenes(root, n_samples=3)
        ]

    shard, clean = shutil.copytree(STORED, tmp_path / "copy") / STORED_SHARD, contents(STORED)
    whole = shard.read_bytes()
    flipped = [
        whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(0, len(whole), 151)
    ]
    for data in [*damaged_copies(whole, 100), *flipped]:
        shard.write_bytes(data)
        with contextlib.suppress(InputError):
            assert contents(tmp_path / "copy") == clean


def open_parquet_files():
    return [file.path for file in psutil.Process().open_files() if file.path.endswith(".parquet")]


def test_a_cohort_that_was_read_to_its_end_holds_no_file_open(tmp_path):
    for name, indices in (("a.parquet", [0, 1]), ("b.parquet", [2, 3])):
        write_shard(tmp_path, name, map(row, indices))
    before, cohort = open_parquet_files(), open_cohort(resolution=4, dataset_path=tmp_path)
    counts = [len(set(open_parquet_files()) - set(before)) for _ in cohort]
    assert counts == [1, 1, 1, 0]


def test_a_row_given_as_a_dict_is_read_with_the_same_checks():
    options = {"resolution": 4, "cost_model": "elevation", "split": "val"}
    scene = scene_from_row(row(3) | {"id": "named"}, **options, task_variant="free")
    assert (scene.sample_id, scene.goal, scene.obstacles.any()) == ("named", (1, 3), False)
    assert scene.oracle_path.tolist() == row(3)["path_astar_elevation_free"]
    with pytest.raises(InputError, match="index as 3, not 4"):
        scene_from_row(row(3) | {"id": "4"}, **options)
