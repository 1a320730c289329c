import pytest
import shapely

import pavebench
from tests.pavebench import samples


def build(folder, document, **options):
    trace = samples.write_json(folder / "trace.geojson", document)
    return pavebench.case_from_trace(
        trace, folder / "case", case_id="t", image_width=1000, image_height=1000, **options
    )


@pytest.mark.parametrize(
    "rings",
    [
        [samples.box(0, 0, 100, 100), samples.box(10, 10, 90, 90)],
        [[[0, 0], [1000, 0], [1000, 1000], [999, 1000], [999, 1], [0, 1]]],
        [[[0, 0], [100, 0], [100, 100], [50, 40], [0, 60]]],
    ],
)
def test_the_default_click_is_strictly_inside(rings, tmp_path):
    case = pavebench.load_case(build(tmp_path, samples.geojson(*rings)), allow_guide=True)
    assert shapely.Polygon(rings[0], rings[1:]).contains_properly(shapely.Point(case.click))


def test_a_bare_feature_becomes_a_guide(tmp_path):
    feature = {
        "type": "Feature",
        "properties": {"measurementId": 7},
        "geometry": samples.geojson(samples.LOT),
    }
    record = samples.read_json(build(tmp_path, feature, clicks=[(5, 5), (6, 6)]))
    assert record["guide"] == samples.polygon(samples.LOT)
    assert [click["id"] for click in record["clicks"]] == ["main", "c1"]
    assert record["labelSource"]["sourceMeasurementId"] == 7
    (written,) = samples.read_json(tmp_path / "case" / "guide.geojson")["features"]
    assert written["geometry"] == feature["geometry"]
    assert written["properties"] == {
        "caseId": "t",
        "labelSourceRole": "guide",
        "reviewStatus": "needs_gold_review",
    }


def test_a_lon_lat_trace_needs_bounds_to_be_scored(tmp_path):
    document = samples.geojson(samples.box(10.25, 50.25, 10.75, 50.75))
    with pytest.warns(pavebench.InputWarning, match="--bounds"):
        build(tmp_path, document, coordinate_space="geographic_wgs84")
    path = build(tmp_path, document, coordinate_space="geographic_wgs84", bounds=(10, 50, 11, 51))
    assert pavebench.load_case(path, allow_guide=True).pavement.region.area == pytest.approx(500**2)


def test_a_trace_with_an_image_can_be_accepted(tmp_path):
    path = build(tmp_path, samples.geojson(samples.LOT))
    samples.write_png(path.with_name("photo.png"), samples.gold_mask())
    imagery = {"imageFile": "photo.png", "redistributable": True}
    samples.write_json(
        path,
        samples.read_json(path) | {"imagery": imagery, "imageSize": {"width": 40, "height": 20}},
    )
    pavebench.accept_case(path, reviewer="reviewer-1")
    assert samples.read_json(path)["gold"] == samples.polygon(samples.LOT)
