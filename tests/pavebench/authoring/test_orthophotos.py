"""From an orthophoto to a reviewed case."""

import numpy as np
import pytest
from PIL import Image
from rasterio.warp import transform

import pavebench
from pavebench import ImagerySource, InputError
from tests.pavebench import samples

PUBLIC = ImagerySource(name="County", redistributable=True)
LOCAL = "+proj=tmerc +lat_0=41.75 +lon_0=-87.9 +k=1 +ellps=WGS84"  # true to scale at its origin


def ground_box(crs, *metres):
    x, y = np.transpose(samples.box(*metres)).tolist()
    return samples.geojson(np.column_stack(transform(LOCAL, crs, x, y)).tolist())


def build(
    folder, crs="EPSG:32616", step=0.15, outline=None, dtype=np.uint8, imagery=PUBLIC, **options
):
    """A 30 m x 20 m lot in the middle of a 400 x 400 image."""
    (x,), (y,) = transform(LOCAL, crs, [0], [0])
    pixels = np.random.default_rng(0).integers(0, 200, (4, 400, 400)).astype(dtype)
    image = samples.write_tiff(
        folder / "ortho.tif", pixels, crs, (step, 0, x - 200 * step, 0, -step, y + 200 * step)
    )
    path = samples.write_json(
        folder / "outline.geojson", outline or ground_box("EPSG:4326", -15, -10, 15, 10)
    )
    return pavebench.case_from_geotiff(
        image, path, folder / "case", case_id="mine", imagery=imagery, **options
    )


@pytest.mark.parametrize(
    ("crs", "step", "gsd"),
    [
        ("EPSG:32616", 0.15, 0.15),
        ("EPSG:3857", 0.2, 0.149),
        ("EPSG:3435", 0.5, 0.152),
        ("EPSG:4326", 1.5e-6, 0.144),
    ],
)
def test_areas_tiers_and_distances_are_in_ground_units(crs, step, gsd, tmp_path):
    case = pavebench.load_case(build(tmp_path, crs, step), allow_guide=True)
    row = pavebench.score_polygon(case, ground_box("EPSG:4326", -15, -10, 15, 12))
    assert row.gt_sqft == pytest.approx(600 * 10.76391041671, rel=1e-4)
    assert (row.iou, row.edge_p95_m) == pytest.approx((20 / 22, 2), rel=1e-3)
    assert row.gsd_meters == gsd


def test_a_margin_crops_the_image_and_keeps_its_place(tmp_path):
    scope = samples.write_json(tmp_path / "scope.json", ground_box("EPSG:4326", -15, -10, 0, 10))
    build(tmp_path, margin_m=3, scope=scope, dtype=np.uint16, manifest=tmp_path / "manifest.jsonl")
    (case,) = pavebench.load_manifest(tmp_path / "manifest.jsonl", allow_guide=True)
    assert 240 <= case.width <= 245
    assert case.tasks == ("click_connected_polygon", "semantic_mask", "scope_polygon")
    row = pavebench.score_polygon(case, samples.read_json(scope), task="scope_polygon")
    assert row.iou == pytest.approx(1, abs=1e-4)
    assert pavebench.validate(tmp_path / "manifest.jsonl").problems == []


def test_building_twice_lists_a_case_once(tmp_path):
    other = samples.write_dataset(tmp_path, [samples.metadata()])
    for _ in range(2):
        build(tmp_path, manifest=other)
    assert [case.case_id for case in pavebench.load_manifest(other, allow_guide=True)] == [
        "lot",
        "mine",
    ]


@pytest.mark.parametrize(
    ("outline", "cause"),
    [
        (
            ground_box("EPSG:3857", -15, -10, 15, 10),
            r"as EPSG:4326 .*\(EPSG:32616\); declare --outline-crs",
        ),
        (
            samples.geojson(samples.box(41.75, -87.9, 41.7501, -87.9001)),
            "longitude or easting first",
        ),
        (ground_box("EPSG:4326", -15, -10, 45, 10), "leaves the image"),
    ],
)
def test_an_outline_that_misses_the_image(outline, cause, tmp_path):
    with pytest.raises(InputError, match=f"outline.geojson: .*{cause}"):
        build(tmp_path, outline=outline)
    assert not (tmp_path / "case").exists()


def test_a_plain_tiff_is_refused(tmp_path):
    image = samples.write_tiff(tmp_path / "plain.tif", np.zeros((4, 4), np.uint8))
    with pytest.raises(InputError, match="no CRS"):
        pavebench.case_from_geotiff(image, image, tmp_path / "case", case_id="a", imagery=PUBLIC)


def test_review_records_the_reviewer_and_opens_the_gate(tmp_path):
    path = build(tmp_path)
    pavebench.draw_case(pavebench.load_case(path, allow_guide=True), tmp_path / "review.png")
    with Image.open(tmp_path / "review.png") as picture:
        assert (np.asarray(picture)[:-200, :, :3] == (0xF0, 0xE4, 0x42)).all(axis=-1).sum() > 2000
    pavebench.accept_case(path.parent, reviewer="reviewer-1")
    assert pavebench.load_case(path).review_status == "reviewed_gold"
    assert samples.read_json(path)["labelSource"]["reviewer"] == "reviewer-1"
    with pytest.raises(InputError, match="this is a reviewed case"):
        build(tmp_path)


@pytest.mark.filterwarnings("ignore::pavebench.InputWarning")
@pytest.mark.parametrize(
    ("imagery", "reviewer", "cause"),
    [
        ({}, " ", "reviewer's name"),
        ({"redistributable": False}, "r", "redistributable"),
        ({"redistributable": "true"}, "r", "redistributable"),
        ({"source": "Google"}, "r", "names Google"),
        ({"imageFile": None}, "r", "no image"),
        ({"imageFile": "gone.png"}, "r", "gone.png"),
        (
            {"transform": None, "bbox": {"west": 0, "south": 0, "east": 2, "north": 1}},
            "r",
            "extent",
        ),
    ],
)
def test_what_cannot_be_accepted_stays_unchanged(imagery, reviewer, cause, tmp_path):
    path = build(tmp_path)
    record = samples.read_json(path)
    record["imagery"] |= imagery
    samples.write_json(path, record)
    with pytest.raises(InputError, match=cause):
        pavebench.accept_case(path, reviewer=reviewer)
    assert samples.read_json(path) == record
