import contextlib
import json
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import rasterio
from rasterio import Affine

from passage_eval import InputError, InputWarning, build_dataset, open_cohort
from passage_eval.cli import main
from passage_eval.io.dataset import scene_fingerprint
from passage_eval.io.layout import RELEASED_MODELS, VARIANTS
from passage_eval.io.writer import replacing_splits
from passage_eval.scoring import route_cost
from tests.passage_eval.graph_oracle import costs_from
from tests.passage_eval.real_maps import DEMS
from tests.passage_eval.terrain import UTM, hills, write_dem
from tests.passage_eval.workflow import posix_only
from tests.support.mutation import damaged_copies
from tests.support.shared import shared_path

HEIGHTS = hills(40)
VOIDS = np.zeros((40, 40), bool)
VOIDS[:20, :20] = VOIDS[21, 21] = True


@pytest.fixture
def dem(tmp_path):
    return write_dem(tmp_path / "dem.tif", HEIGHTS)


def cohort_in(folder, split="test", resolution=8, **options):
    return open_cohort(resolution=resolution, split=split, dataset_path=folder, **options)


def built(dems, folder, **options):
    build_dataset(dems, folder, **{"resolution": 8, "n_samples": 6} | options)
    return list(cohort_in(folder, resolution=options.get("resolution", 8)))


def contents(scenes):
    return [(scene_fingerprint(scene), scene.oracle_path.tolist()) for scene in scenes]


def test_every_reference_is_optimal_on_the_heights_that_readers_get(dem, tmp_path):
    built(dem, tmp_path, cell_size=20)
    for model in RELEASED_MODELS:
        for variant in VARIANTS:
            for scene in cohort_in(tmp_path, cost_model=model, task_variant=variant):
                optimum = pytest.approx(costs_from(scene, scene.start)[scene.goal], rel=1e-12)
                assert scene.pixel_size_m == 20
                assert (scene.oracle_cost, route_cost(scene.oracle_path, scene)) == (optimum,) * 2


def test_scenes_depend_on_the_seed_and_not_on_the_executor_or_their_number(tmp_path):
    dem = write_dem(tmp_path / "dem.tif", np.where(VOIDS, np.nan, HEIGHTS))
    options = {"n_samples": 40, "cell_size": 25}
    serial = contents(built(dem, tmp_path, **options))
    for executor in (ThreadPoolExecutor(3), ProcessPoolExecutor(1, get_context("spawn"))):
        with executor:
            assert contents(built(dem, tmp_path, executor=executor, **options)) == serial
    assert contents(built(dem, tmp_path, cell_size=25)) == serial[:6]
    assert contents(built(dem, tmp_path, cell_size=25, seed=1))[0] != serial[0]


def test_blocks_and_splits_share_no_ground(tmp_path):
    numbered = write_dem(tmp_path / "dem.tif", np.arange(45 * 45.0).reshape(45, 45))
    splits = {"train": 0.8, "val": 0.2}
    summary = build_dataset(numbered, tmp_path, resolution=8, n_samples=150, splits=splits)
    assert [(each.n_scenes, each.n_blocks) for each in summary.splits.values()] == [
        (120, 20),
        (30, 5),
    ]
    owners = {}
    for split in splits:
        for scene in cohort_in(tmp_path, split):
            owner = split, scene.metadata["cluster_id"]
            assert {owners.setdefault(round(cell), owner) for cell in scene.elevation.flat} == {
                owner
            }


def test_thirty_five_degree_cells_become_the_blocks(tmp_path):
    def at(index):
        return {"crs": "EPSG:4326", "transform": Affine(3e-4, 0, 5 * index + 1, 0, -3e-4, 2)}

    dems = [write_dem(tmp_path / f"{n}.tif", hills(18, n), **at(n)) for n in range(30)]
    scenes = built(dems, tmp_path)
    for scene in scenes:
        column = (scene.metadata["geographic"]["lon"] + 180) // 5
        assert scene.metadata["cluster_id"] == f"geo5:18:{column:.0f}"
    assert contents(built(dems[::-1], tmp_path)) == contents(scenes)
    assert built(dems[:29], tmp_path)[0].metadata["cluster_id"].startswith("tile:")


def test_the_height_rule_favours_a_tiles_extremes(dem, tmp_path):
    scenes = built(dem, tmp_path, start_rule="height", n_samples=20)
    assert sum(each.elevation[each.start] == each.elevation.max() for each in scenes) > 12


def voided(value, dtype):
    return np.where(VOIDS, value, HEIGHTS).astype(dtype)


@pytest.mark.parametrize(
    ("heights", "profile", "options"),
    [
        (voided(-9999, "f4"), {"nodata": -9999}, {}),
        (voided(-9999, "i2"), {}, {}),
        (voided(-32768, "i2"), {"endianness": "big"}, {}),
        (voided(np.finfo("f4").min, "f4"), {}, {}),
        (voided(np.finfo("f8").min, "f8"), {"tiled": True, "compress": "lzw"}, {}),
        (voided(0, "u2"), {"nodata": 0}, {}),
        (voided(65535, "u2"), {}, {}),
        (voided(np.nan, "f8") / 0.3048, {"units": "ft"}, {}),
        (voided(np.nan, "f8") / 0.3048, {}, {"height_unit": "ft"}),
        (voided(np.nan, "f8") * 3937 / 1200, {"units": "US survey foot"}, {}),
        (voided(np.nan, "f8") * 3937 / 1200, {"crs": "EPSG:32611+6360"}, {}),
        (voided(np.nan, "f8"), {"units": "ft"}, {"height_unit": "m"}),
    ],
)
def test_other_ways_to_store_a_dem_give_the_same_scenes(tmp_path, heights, profile, options):
    clean = built(write_dem(tmp_path / "clean.tif", voided(np.nan, "f4")), tmp_path)
    other = built(write_dem(tmp_path / "é [1].TIF", heights, **profile), tmp_path, **options)
    assert contents(other) == contents(clean)
    assert min(scene.elevation.min() for scene in other) > 199.9


def test_a_scale_and_an_offset_are_applied(dem, tmp_path):
    packed = write_dem(tmp_path / "packed.tif", (4 * (HEIGHTS - 100)).astype("i2"))
    with rasterio.open(packed, "r+") as file:
        file.scales, file.offsets = [0.25], [100]
    assert contents(built(packed, tmp_path)) == contents(built(dem, tmp_path))


@pytest.mark.parametrize(
    ("heights", "profile", "cause"),
    [
        (np.where(np.arange(40) % 7, HEIGHTS, -9999), {}, "no 8×8 crop .* smaller --resolution"),
        (HEIGHTS[:7], {}, "only 7×40 cells"),
        (HEIGHTS, {"crs": None}, "no coordinate system"),
        (HEIGHTS, {"crs": "EPSG:4326"}, "off the Earth"),
        (HEIGHTS, {"units": "fathom"}, "--height-unit"),
        (np.stack([HEIGHTS] * 3), {}, "one band"),
    ],
)
def test_an_unusable_dem_is_refused_by_name_and_cause(tmp_path, heights, profile, cause):
    with pytest.raises(InputError, match=rf"^dem\.tif: .*{cause}"):
        built(write_dem(tmp_path / "dem.tif", heights, **profile), tmp_path)


@pytest.mark.parametrize(
    ("side", "rows", "cause"), [(200_000, 1000, "over 17"), (20_000, 19_999, "blocks")]
)
def test_a_dem_past_a_limit_is_refused_unread(tmp_path, side, rows, cause):
    profile = {"width": side, "height": side, "count": 1, "dtype": "int16", "blockysize": rows}
    rasterio.open(
        tmp_path / "vast.tif", "w", sparse_ok=True, compress="lzw", **profile, **UTM
    ).close()
    with pytest.raises(InputError, match=cause):
        built(tmp_path / "vast.tif", tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"resolution": 1}, "resolution must be"),
        ({"n_samples": 10**9}, "n_samples must be"),
        ({"cell_size": float("nan")}, "cell_size must be"),
        ({"cell_size": 0.001}, "tiles; use a larger --cell-size"),
        ({"seed": -1}, "seed must be"),
        ({"splits": {"train": 0.8, "test": 0.3}}, "sum to 1"),
        ({"splits": {"train": 0.5, "test": 0.5}, "resolution": 32}, "2 splits need as many"),
        ({"height_unit": "yd"}, "height_unit must be"),
    ],
)
def test_impossible_settings_are_refused(dem, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        built(dem, tmp_path, **options)


def test_a_damaged_dem_gives_a_message_or_scenes(tmp_path):
    whole = write_dem(tmp_path / "dem.tif", hills(10).astype("i2"), compress="deflate").read_bytes()
    rng = np.random.default_rng(0)
    flipped = [whole[:at] + rng.bytes(1) + whole[at + 1 :] for at in rng.integers(0, 400, 100)]
    succeeded = 0
    for data in [*damaged_copies(whole, 60), *flipped]:
        (tmp_path / "damaged.tif").write_bytes(data)
        with (
            contextlib.suppress(InputError),
            warnings.catch_warnings(action="ignore", category=InputWarning),
        ):
            succeeded += len(built(tmp_path / "damaged.tif", tmp_path, n_samples=1))
    assert 0 < succeeded < 100


def test_a_failed_build_keeps_the_last_one(dem, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    before = contents(built(dem, tmp_path))
    with pytest.raises(KeyboardInterrupt):
        built(dem, tmp_path, seed=1, progress=interrupt)
    assert contents(cohort_in(tmp_path)) == before
    assert [path.name for path in (tmp_path / "8x8").iterdir()] == ["test"]


@posix_only
def test_a_killed_build_is_cleared_away_and_loses_no_split(dem, tmp_path):
    before = contents(built(dem, tmp_path))
    parent = tmp_path / "8x8"
    (parent / ".building-killed/test").mkdir(parents=True)
    (parent / "test").rename(parent / ".building-killed/old-test")
    with replacing_splits(parent, []) as live:
        (live / "part").touch()
        with replacing_splits(parent, []):
            assert (live / "part").exists()
    assert [path.name for path in parent.iterdir()] == ["test"]
    assert contents(cohort_in(tmp_path)) == before


@pytest.mark.parametrize("name", ["notes.txt", ".notes"])
def test_files_that_build_did_not_write_are_never_replaced(dem, tmp_path, name):
    built(dem, tmp_path)
    (theirs := tmp_path / "8x8" / "test" / name).write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        built(dem, tmp_path)
    assert theirs.read_text() == "mine"


def test_ground_that_could_leak_between_splits_is_reported(dem, tmp_path):
    built(dem, tmp_path)
    with pytest.warns(InputWarning, match="build them together"):
        built(dem, tmp_path, splits="train")
    with pytest.raises(InputError, match="same file"):
        built([dem, dem], tmp_path)


@pytest.mark.parametrize(("shift", "rows"), [(0, 200), (190, 200), (-190, 200), (100, 9)])
def test_files_that_overlap_are_refused(tmp_path, shift, rows):
    with pytest.raises(InputError, match="overlap"):
        built(side_by_side(tmp_path, shift, rows), tmp_path)


@pytest.mark.parametrize("shift", [199, 200, 5000])
def test_neighbours_may_share_a_rim(tmp_path, shift):
    scenes = built(side_by_side(tmp_path, shift, 200), tmp_path, n_samples=16)
    assert len({scene.metadata["source_id"] for scene in scenes}) == 2


def side_by_side(folder, shift, rows):
    grid = UTM["transform"]
    moved = Affine(30, 0, grid.c + 30 * shift, 0, -30, grid.f - 15 * (200 - rows))
    second = write_dem(folder / "b.tif", hills(200, 1)[:rows], transform=moved)
    return [write_dem(folder / "a.tif", hills(200)), second]


def test_an_overlap_is_seen_across_coordinate_systems(dem, tmp_path):
    with rasterio.open(dem) as file:
        lon, lat = file.lnglat()
    degrees = {"crs": "EPSG:4326", "transform": Affine(3e-4, 0, lon, 0, -3e-4, lat)}
    with pytest.raises(InputError, match="overlap"):
        built([dem, write_dem(tmp_path / "degrees.tif", HEIGHTS, **degrees)], tmp_path)


def test_coordinates_in_feet_cast_doubt_on_the_heights(tmp_path):
    feet = {"crs": "EPSG:2229", "transform": Affine(100, 0, 6.5e6, 0, -100, 1.9e6)}
    with pytest.warns(InputWarning, match="--height-unit"):
        built(write_dem(tmp_path / "dem.tif", HEIGHTS, **feet), tmp_path)


@pytest.mark.filterwarnings("ignore:pyrenees.* upsampled")
@pytest.mark.parametrize("name", DEMS)
def test_real_dems(tmp_path, name):
    dem = shared_path(f"data/passage-eval/dem/{name}")
    with rasterio.open(dem) as file:
        known = file.read(1, masked=True)
    for scene in built(dem, tmp_path, resolution=64, n_samples=12):
        assert (
            known.min() - 0.01 < scene.elevation.min() <= scene.elevation.max() < known.max() + 0.01
        )


def test_the_command_prints_each_splits_blocks(dem, tmp_path, capsys):
    elsewhere = Affine(30, 0, 500_000, 0, -30, 3_800_000)
    second = write_dem(tmp_path / "second.tif", HEIGHTS, transform=elsewhere)
    command = ["build", "--dem", str(dem), str(second), "--output", str(tmp_path)]
    command += ["--resolution", "20", "--n-samples", "40", "--workers", "2"]
    assert main([*command, "--splits", "train=0.75, test=0.25", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["splits"]["test"] == {"n_scenes": 10, "n_blocks": 2}
    assert printed.err.startswith(f"Wrote {tmp_path}\nwarning: test has only 2 of the 30 blocks")

    for wrong in (["--splits", "train"], ["--splits", "test=1", "--split", "test"]):
        assert main(command + wrong) == 2
        assert capsys.readouterr().err.startswith("error: ")
