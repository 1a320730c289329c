"""Users' own obstacles, friction, endpoints and ground."""

import contextlib
import json
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
import rasterio
import rasterio.shutil
import shapely
from rasterio import Affine, warp

from passage_eval import InputError, InputWarning, build_dataset, open_cohort, write_dataset
from passage_eval.build.overlays import Overlays
from passage_eval.build.sheets import lay_sheets
from passage_eval.io.dem import Dem
from passage_eval.io.places import apply
from passage_eval.io.shards import stored_provenance
from tests.passage_eval.terrain import UTM, hills, make_scene, write_dem
from tests.passage_eval.workflow import cli, refusal
from tests.support.mutation import damaged_copies
from tests.support.shared import shared_path

SIDE = 32
LOCAL = 'LOCAL_CS["site",UNIT["{}",{}],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'
RAMP = np.tile(np.arange(40, dtype=np.float32), (40, 1))


@pytest.fixture
def dem(tmp_path):
    return write_dem(tmp_path / "dem.tif", hills(SIDE))


def built(dem, resolution=SIDE, n_samples=1, folder=None, **options):
    folder = (folder or dem.parent) / "data"
    build_dataset(dem, folder, resolution=resolution, n_samples=n_samples, **options)
    return list(open_cohort(resolution=resolution, split="test", dataset_path=folder))


def on_map(cols_rows):
    return apply(UTM["transform"], *np.transpose(cols_rows)).T


def geojson(path, shapes, crs="EPSG:32611", properties=()):
    """Shapes in (column, row) of the DEM; written in longitude and latitude if `crs` is None."""

    def place(points):
        x_y = on_map(points)
        return x_y if crs else np.transpose(warp.transform(UTM["crs"], "EPSG:4326", *x_y.T))

    features = [
        {
            "type": "Feature",
            "properties": properties[number] if properties else None,
            "geometry": shapely.transform(shape, place).__geo_interface__,
        }
        for number, shape in enumerate(shapes)
    ]
    named = {
        "crs": {
            "type": "name",
            "properties": {"name": f"urn:ogc:def:crs:{crs}".replace("G:", "G::")},
        }
    }
    path.write_text(
        json.dumps({"type": "FeatureCollection", "features": features} | (named if crs else {}))
    )
    return path


def cells_meeting(shape, margin=0.0):
    rows, cols = np.indices((SIDE, SIDE))
    squares = shapely.box(cols + margin, rows + margin, cols + 1 - margin, rows + 1 - margin)
    return shapely.intersects(squares, shape)


SHAPES = [
    shapely.Point(9.3, 9.4).buffer(6.1).difference(shapely.Point(9.3, 9.4).buffer(3.2)),
    shapely.MultiLineString([[(20.2, 3.1), (29.7, 14.4)], [(3.3, 28.2), (9.1, 22.6)]]),
    shapely.GeometryCollection([shapely.MultiPoint([(15.5, 25.5), (18.2, 20.9)])]),
    shapely.Polygon([(25.3, 24.2), (60.1, 27.3), (23.4, 70.2)]),
    shapely.Point(500, 500).buffer(3),
]


@pytest.mark.parametrize("crs", [None, "EPSG:32611"])
def test_a_cell_is_blocked_if_any_shape_meets_it(dem, crs):
    scenes = built(dem, n_samples=8, obstacles=geojson(dem.parent / "o.geojson", SHAPES, crs))
    expected = cells_meeting(shapely.GeometryCollection(SHAPES))
    assert all(np.array_equal(scene.obstacles, expected) for scene in scenes)
    assert len({scene.start for scene in scenes}) > 4


def test_a_huge_polygon_has_edges_that_are_straight_in_longitude_and_latitude(dem):
    [lon], [lat] = warp.transform(UTM["crs"], "EPSG:4326", *on_map([(16, 16.3)]).T)
    ocean = shapely.box(lon - 60, -80, lon + 200, lat)
    (layer := dem.parent / "ocean.json").write_text(shapely.to_geojson(ocean))
    corners = on_map(np.indices((SIDE + 1, SIDE + 1))[::-1].reshape(2, -1).T)
    wet = np.reshape(warp.transform(UTM["crs"], "EPSG:4326", *corners.T)[1], (33, 33)) < lat
    assert np.array_equal(built(dem, obstacles=layer)[0].obstacles, wet[1:, 1:] | wet[1:, :-1])


@pytest.mark.parametrize(
    "placing",
    [
        Affine.identity(),
        Affine.scale(0.25),
        Affine.translation(2.4, 1.3) @ Affine.scale(1.7),
        Affine.translation(9.1, 0.2) @ Affine.rotation(20) @ Affine.scale(0.6),
    ],
)
def test_a_cell_is_blocked_if_any_nonzero_pixel_overlaps_it(dem, placing):
    pixels = np.random.default_rng(0).choice(np.uint8([0, 7, 255]), (30, 30), p=[0.8, 0.03, 0.17])
    layer = write_dem(
        dem.parent / "o.tif", pixels, nodata=255, transform=UTM["transform"] @ placing
    )
    squares = shapely.union_all(
        [shapely.box(c, r, c + 1, r + 1) for r, c in np.argwhere(pixels == 7)]
    )
    expected = cells_meeting(shapely.affinity.affine_transform(squares, placing.to_shapely()), 1e-7)
    assert np.array_equal(built(dem, obstacles=layer)[0].obstacles, expected)


def test_friction_is_the_pixel_under_the_centre_and_classes_go_through_the_table(dem):
    classes = np.random.default_rng(0).choice(
        np.uint8([0, 1, 2, 3]), (14, 16), p=[0.05, 0.45, 0.45, 0.05]
    )
    coarse = {"transform": UTM["transform"] @ Affine.scale(2), "nodata": 0}
    layer, table = write_dem(dem.parent / "f.tif", classes, **coarse), dem.parent / "table.csv"
    table.write_text(
        "\ufeffClass; Friction\r\n1;0.1\r\n\r\n2; 4\r\n3;Blocked\r\n", encoding="utf-8"
    )
    fence = geojson(dem.parent / "o.geojson", [shapely.Point(0.5, 31.5)])
    [scene] = built(dem, friction=layer, friction_table=table, obstacles=fence)
    under = np.pad(classes.repeat(2, 0).repeat(2, 1), ((0, 4), (0, 0)))
    assert np.array_equal(scene.friction, np.array([1, 0.1, 4, 1])[under])
    assert np.array_equal(scene.obstacles, under % 3 == 0)
    assert np.array_equal(built(dem, friction=layer)[0].friction, np.maximum(under, 1))

    for text, cause in {
        "class,friction\n1,1\n2,1": "f.tif: the friction table lacks its class 3",
        "class,friction\n1,0": "line 2: friction must be above 0",
        "class,friction\n1,1\n1.0,2": "line 3: class 1 is listed twice",
        "class,friction\n1,2,5": "line 2: it has more values",
        "class;friction\n1;2,5": "line 2: friction must be a number such as 1.5",
        "code,cost\n1,1": "must name the columns class, friction",
    }.items():
        table.write_text(text)
        with pytest.raises(InputError, match=cause):
            built(dem, friction=layer, friction_table=table)
    with pytest.raises(InputError, match=r"z\.tif: friction must be above 0"):
        built(dem, friction=write_dem(dem.parent / "z.tif", classes))


def test_alpha_is_no_data_in_every_raster(dem):
    opaque = np.ones((SIDE, SIDE), np.float32)
    opaque[:, :8] = 0
    both = {"photometric": "minisblack", "alpha": "yes"}
    layer = write_dem(dem.parent / "a.tif", np.stack([1500 * opaque, opaque]), **both)
    assert min(scene.elevation.min() for scene in built(layer, 8, 30)) > 1499
    assert built(dem, friction=layer)[0].obstacles[:, :8].all()
    hidden = write_dem(dem.parent / "b.tif", np.stack([1 - opaque, opaque]), **both)
    assert not built(dem, obstacles=hidden)[0].obstacles.any()


def test_a_layer_that_misses_the_terrain_is_refused(dem):
    around = shapely.Point(16, 16).buffer(60).exterior
    far = write_dem(dem.parent / "far.tif", RAMP + 1, transform=Affine(30, 0, 1e5, 0, -30, 1e6))
    unnamed = dem.parent / "metres.geojson"
    unnamed.write_text(shapely.to_geojson(shapely.Point(400_100, 3_799_900)))
    ring = geojson(dem.parent / "o.geojson", [shapely.LineString(around)])
    for option, layer in (
        ("obstacles", ring),
        ("obstacles", unnamed),
        ("obstacles", far),
        ("friction", far),
    ):
        with pytest.raises(InputError, match="does not meet the terrain"):
            built(dem, **{option: layer})
    with pytest.raises(InputError, match="export the layer as GeoJSON"):
        built(dem, obstacles=dem.parent / "lakes.gpkg")


PAIRS = [
    [(10.5, 10.5), (14.5, 16.5)],
    [(1.5, 1.5), (30.5, 1.5)],
    [(20.5, 20.5), (25.5, 20.5)],
    [(3.2, 3.2), (3.8, 3.8)],
    [(27.5, 28.5), (31.5, 31.5)],
    [(31.5, 0.5), (26.5, 2.5)],
    [(31.5, 0.5), (33.5, 0.5)],
    [(12.5, 12.5), (14.5, 16.5)],
]


@pytest.mark.parametrize("suffix", ["csv", "geojson"])
def test_each_pair_makes_a_scene_or_is_dropped_with_its_reason(tmp_path, suffix):
    heights = hills(SIDE)
    heights[12, 12] = -9999
    dem, pairs = write_dem(tmp_path / "dem.tif", heights), tmp_path / f"pairs.{suffix}"
    blocks = ["west"] + [""] * 7
    if suffix == "csv":
        rows = [[*on_map(pair).ravel(), block] for pair, block in zip(PAIRS, blocks, strict=True)]
        pairs.write_text(
            "start_x,start_y,goal_x,goal_y,block\n"
            + "\n".join(",".join(map(str, row)) for row in rows)
        )
    else:
        lines = [shapely.LineString([start, (0, 0), goal]) for start, goal in PAIRS]
        geojson(pairs, lines, None, [{"block": block} for block in blocks])
    walls = [shapely.Point(20.5, 20.5), shapely.LineString([(29.5, 40), (29.5, 29.5), (40, 29.5)])]
    command = ("build", "--dem", dem, "--endpoints", pairs, "--resolution", 8, "--output", tmp_path)
    result = cli(
        *command, "--obstacles", geojson(tmp_path / "o.geojson", walls), "--json", "--workers", 2
    )
    reasons = {
        1: "--resolution 30",
        2: "start is blocked",
        3: "one cell",
        4: "no legal route",
        6: "off the terrain",
        7: "no height",
    }
    dropped = json.loads(result.out)["dropped"]
    assert list(dropped) == list(map(str, reasons))
    assert all(
        words in dropped[str(n)] and f"pair {n} is dropped" in result.err
        for n, words in reasons.items()
    )

    centred, moved = cohort = open_cohort(resolution=8, split="test", dataset_path=tmp_path)
    assert (cohort.sample_ids, cohort.blocks) == (
        ("0000000000", "0000000005"),
        ("west", "tile:0003"),
    )
    assert (centred.start, centred.goal, moved.start, moved.goal) == (
        (1, 2),
        (7, 6),
        (0, 7),
        (2, 2),
    )
    ground = heights[9:17, 8:16]
    assert np.array_equal(centred.obstacles, ground < 0)
    np.testing.assert_allclose(
        centred.elevation, np.maximum(ground, ground[ground > 0].min()), atol=1e-3
    )
    assert "--splits is refused" in refusal(*command, "--splits", "train=0.5,test=0.5")
    assert "no pair makes a scene" in refusal(*command, "--max-slope", 0.001)
    assert len(open_cohort(resolution=8, split="test", dataset_path=tmp_path)) == 2


def test_damaged_layers_give_a_message_or_scenes(dem):
    folder = dem.parent
    (pairs := folder / "pairs.csv").write_text(
        "start_x,start_y,goal_x,goal_y\n400100,3799900,400200,3799800\n"
    )
    (table := folder / "table.csv").write_text("class,friction\n1,2.5\n2,blocked\n")
    classes = write_dem(folder / "classes.tif", np.ones((SIDE, SIDE), np.uint8))
    shapes = geojson(folder / "o.geojson", SHAPES[1:4], None)
    lines = geojson(folder / "pairs.geojson", [shapely.LineString(PAIRS[0])])
    for file, options in (
        (shapes, {"obstacles": shapes}),
        (pairs, {"endpoints": pairs}),
        (lines, {"endpoints": lines}),
        (table, {"friction": classes, "friction_table": table}),
    ):
        assert built(dem, **options)
        for damaged in damaged_copies(file.read_bytes(), 25):
            file.write_bytes(damaged)
            with contextlib.suppress(InputError, InputWarning):
                assert built(dem, **options)


@pytest.mark.parametrize(
    ("crs", "transform", "options", "rise"),
    [
        ("+proj=eqc +R=3396190", Affine(60, 0, 4.59e6, 0, -30, 3_557_000), {}, 1),
        ("+proj=longlat +R=1737400", Affine(0.001, 0, 200, 0, -0.001, 0), {}, 30 / 30.323),
        ("+proj=longlat +a=3396190 +rf=169.9", Affine(5e-4, 0, 0, 0, -5e-4, 0), {}, 30 / 29.637),
        (LOCAL.format("metre", 1), Affine(1, 0, 1000, 0, -1, 2000), {"cell_size": 2}, 2),
        (
            LOCAL.format("foot", 0.3048),
            Affine(10, 0, 0, 0, -10, 0),
            {"cell_size": 3, "height_unit": "m"},
            3 / 3.048,
        ),
        ("EPSG:32611+5715", UTM["transform"], {}, -1),
        ("EPSG:3031", Affine(32, 0, -640, 0, -32, 640), {}, 30 * 0.97277 / 32),
    ],
    ids=["Mars at 60 N", "Moon", "Mars ellipsoid", "local", "local in feet", "depths", "pole"],
)
def test_cells_are_true_on_any_ground(tmp_path, crs, transform, options, rise):
    dem = write_dem(tmp_path / "dem.tif", RAMP, crs=crs, transform=transform)
    scenes = built(dem, 4, 10, **options)
    assert np.median([np.diff(scene.elevation) for scene in scenes]) == pytest.approx(
        rise, rel=0.004
    )
    assert all(scene.metadata["cluster_id"].startswith("tile") for scene in scenes)
    assert scenes[0].metadata["calibration"]["min"] == (-10_000 if "+proj" in crs else -430)
    assert "VERTCRS" not in scenes[0].metadata["crs"]

    x, y = transform @ (20, 20)
    rock = {"type": "Point", "coordinates": [x, y]}
    if "longlat" in crs or "LOCAL" in crs:
        (tmp_path / "rock.geojson").write_text(json.dumps(rock))
        scenes = built(dem, 16, 8, obstacles=tmp_path / "rock.geojson", **options)
        assert {scene.obstacles.sum() for scene in scenes} <= {0, 1}


def test_ground_outside_the_height_range_is_named_and_can_be_used(tmp_path):
    dem = write_dem(tmp_path / "shelf.tif", np.where(RAMP < 2, -9999, 200 - 35 * RAMP))
    command = ("build", "--dem", dem, "--resolution", 8, "--n-samples", 30, "--output", tmp_path)
    result = cli(*command)
    assert "shelf.tif: 52% of it lies outside" in result.err
    assert "--height-range" in result.err
    assert "5.0% no data; 52.5% outside the height range" in result.out
    assert "lies outside" not in cli(*command, "--height-range=-2000,500").err
    scenes = open_cohort(resolution=8, split="test", dataset_path=tmp_path)
    assert -1166 < min(scene.elevation.min() for scene in scenes) < -1000
    assert "no default weight" in refusal(*command, "--cost-model", "absolute_elevation")
    assert "height_range" in refusal(*command, "--height-range=5,1")


def test_each_file_is_accounted_for_and_upsampling_is_named(tmp_path):
    sea = write_dem(tmp_path / "sea.tif", 0 * RAMP)
    coarse = write_dem(
        tmp_path / "coarse.tif", RAMP[:12, :12], transform=Affine(100, 0, 5e5, 0, -100, 4e6)
    )
    with pytest.warns(
        InputWarning, match=r"coarse.tif: .* 100.\d by 99.\d+ m are upsampled to 30 m"
    ):
        summary = build_dataset([sea, coarse], tmp_path, resolution=16, n_samples=20)
    counts = {file.name: (file.n_scenes["test"], file.n_flat) for file in summary.files}
    assert counts["coarse.tif"][1] == 0 < counts["sea.tif"][0] == counts["sea.tif"][1]
    assert counts["coarse.tif"][0] + counts["sea.tif"][0] == 20


def vrt(path, name, band="", width=SIDE):
    size = f'xOff="0" yOff="0" xSize="{SIDE}" ySize="{SIDE}"'
    path.write_text(
        f'<VRTDataset rasterXSize="{width}" rasterYSize="{SIDE}"><SRS>EPSG:32611</SRS>'
        "<GeoTransform>400000, 30, 0, 3800000, 0, -30</GeoTransform>"
        f'<VRTRasterBand dataType="Float32" band="1" {band}><SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{name}</SourceFilename><SourceBand>1</SourceBand>'
        f"<SrcRect {size}/><DstRect {size}/></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    return path


def test_asc_hgt_and_vrt_files(dem):
    folder, [expected] = dem.parent, built(dem)
    rasterio.shutil.copy(dem, folder / "grid.asc", driver="AAIGrid")
    for file in (
        folder / "grid.asc",
        vrt(folder / "m.vrt", "grid.asc"),
        vrt(folder / "n.vrt", "m.vrt"),
    ):
        assert np.array_equal(built(file)[0].elevation, expected.elevation)
    np.full((1201, 1201), 321, ">i2").tofile(folder / "N42E001.hgt")
    [scene] = built(folder / "N42E001.hgt", cell_size=90)
    assert (round(scene.elevation.mean()), int(scene.metadata["geographic"]["lat"])) == (321, 42)

    gap = vrt(folder / "gap.vrt", "dem.tif", width=2 * SIDE)
    first = built(gap, 8, 20)
    assert min(scene.elevation.min() for scene in first) > 199
    write_dem(dem, hills(SIDE, 1))
    assert built(gap, 8)[0].metadata["source_id"] != first[0].metadata["source_id"]


@pytest.mark.parametrize(
    ("name", "band", "cause"),
    [
        ("/vsimem/dem.tif", "", "not a local file"),
        ("GTIFF_DIR:1:dem.tif", "", "not a local file"),
        ("gone.tif", "", "not a local file"),
        ("m.vrt", "", "names itself"),
        ("notes.txt", "", "notes.txt: cannot be read"),
        ("dem.tif", 'subClass="VRTRawRasterBand"', "no plain mosaic"),
    ],
)
def test_a_vrt_may_name_only_local_rasters(dem, name, band, cause):
    (dem.parent / "notes.txt").write_text("no raster")
    with pytest.raises(InputError, match=cause):
        built(vrt(dem.parent / "m.vrt", name, band))


@pytest.mark.parametrize("kind", ["vrt", "asc", "hgt", "obstacles", "friction"])
def test_a_damaged_raster_gives_a_message_or_scenes(dem, kind):
    file, options = dem.with_name(f"N42E001.{kind}"), {}
    if kind == "vrt":
        vrt(file, "dem.tif")
    elif kind == "asc":
        rasterio.shutil.copy(dem, file, driver="AAIGrid")
    elif kind == "hgt":
        np.full((1201, 1201), 321, ">i2").tofile(file)
    else:
        file = write_dem(dem.with_name("layer.tif"), np.eye(SIDE, dtype=np.uint8))
        options = {kind: file}
    for damaged in damaged_copies(file.read_bytes(), 4 if kind == "hgt" else 30):
        file.write_bytes(damaged)
        with contextlib.suppress(InputError, InputWarning):
            assert built(dem if options else file, **options)


def version_of(folder):
    with pq.ParquetFile(next(folder.rglob("*.parquet"))) as file:
        return stored_provenance(file).format_version


def test_any_scenes_can_be_stored(tmp_path):
    square = make_scene(12, metadata={"cluster_id": "a", **UTM})
    deep = replace(square, elevation=hills((3, 20)) - 9000, obstacles=None, goal=(2, 19))
    assert write_dataset(iter([square, deep]), tmp_path / "mixed") == 20
    cohort = open_cohort(resolution=20, split="test", dataset_path=tmp_path / "mixed")
    assert (cohort.sample_ids, cohort.blocks) == (("0000000000", "0000000001"), ("a", "a"))
    for given, read in zip((square, deep), cohort, strict=True):
        np.testing.assert_allclose(read.elevation, given.elevation, atol=2e-3)
        assert (read.goal, Affine(*read.metadata["transform"])) == (given.goal, UTM["transform"])
    assert cohort[0].oracle_cost == pytest.approx(square.oracle_cost, rel=1e-5)

    write_dataset([make_scene(12)], tmp_path / "plain")
    write_dataset([make_scene(12, moves="8-strict")], tmp_path / "strict")
    assert [version_of(tmp_path / name) for name in ("plain", "mixed", "strict")] == [1, 2, 2]
    assert open_cohort(resolution=12, split="test", dataset_path=tmp_path / "plain").blocks is None
    with pytest.raises(InputError, match="scene 1 differs"):
        write_dataset([square, replace(square, moves="16")], tmp_path)
    with pytest.raises(InputError, match="scene 0: no legal route"):
        write_dataset([replace(square, max_slope_degrees=0.001)], tmp_path)


@pytest.mark.filterwarnings("ignore:.* upsampled")
@pytest.mark.parametrize(
    ("name", "options", "low", "high"),
    [
        ("alpha_float32", {}, 1499, 3000),
        ("depth_axis", {}, -195.1, -99.9),
        ("shelf", {"height_range": (-2000, 500)}, -1225.1, 200.1),
        ("herodotus_moon_orthographic", {}, -1686, -296),
        ("mars_equirectangular", {}, -10_000, 22_000),
        ("site_grid", {"cell_size": 1}, -430, 8767),
        ("south_pole", {}, -430, 8767),
    ],
)
def test_field_files(tmp_path, name, options, low, high):
    scenes = built(shared_path(f"data/passage-eval/field/{name}.tif"), 16, 20, tmp_path, **options)
    assert all(low < scene.elevation.min() < scene.elevation.max() < high for scene in scenes)
    if name.startswith("mars"):
        assert np.hypot(*map(np.mean, np.gradient(scenes[0].elevation))) == pytest.approx(
            1, rel=0.01
        )


def test_real_glaciers_and_land_cover(tmp_path):
    field, dems = shared_path("data/passage-eval/field"), shared_path("data/passage-eval/dem")
    sheets = lay_sheets(Dem.load(dems / "exploradores_aster_utm18s_nodata.tif"), 30, 64)
    glaciers = Overlays.open(field / "exploradores_glaciers.geojson", None, None, sheets)
    assert glaciers.on(sheets[0], sheets[0].window)[0].sum() == 170_230

    cover = {
        "friction": field / "bigtujunga_classes_wgs84.tif",
        "friction_table": field / "bigtujunga_friction.csv",
    }
    scenes = built(dems / "bigtujunga_srtm1_utm11n.tif", 64, 10, tmp_path, **cover)
    assert (
        {2.5, 1.6, 1} <= set(np.unique([scene.friction for scene in scenes])) <= {2.5, 1.6, 1, 0.8}
    )
