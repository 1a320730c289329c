import math

import numpy as np
import pytest
from rasterio import Affine, warp
from rasterio.windows import Window

from passage_eval.build import sheets
from passage_eval.io.dem import Dem
from tests.passage_eval.terrain import hills, write_dem


def on_the_ellipsoid(lon, lat):
    lon, lat, squared_eccentricity = np.radians(lon), np.radians(lat), 0.00669438
    radius = 6378137 / np.sqrt(1 - squared_eccentricity * np.sin(lat) ** 2)
    polar = (1 - squared_eccentricity) * np.sin(lat)
    return radius * np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), polar])


def whole(sheet):
    return sheet.heights(Window(0, 0, sheet.cols, sheet.rows))


def sheet_of(path, cell_size=30):
    (sheet,) = sheets.lay_sheets(Dem.load(path, "m"), cell_size, 16)
    return sheet


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        pytest.param("EPSG:4326", (3e-4, 0, 10, 0, -3e-4, 62), id="degrees"),
        pytest.param("EPSG:4326", (3e-4, 0, 179.98, 0, -3e-4, -17), id="across 180°"),
        pytest.param("EPSG:4326", (3e-4, 0, 250, 0, -3e-4, 40), id="0 to 360°"),
        pytest.param("EPSG:3857", (30, 0, 1e6, 0, -30, 8.4e6), id="web mercator"),
        pytest.param("EPSG:2229", (100, 0, 6.5e6, 0, -100, 1.9e6), id="survey feet"),
        pytest.param("EPSG:3031", (30, 0, -1800, 0, -30, 1800), id="over the pole"),
        pytest.param("EPSG:5070", (30, 0, -2e6, 0, -30, 2e6), id="equal area"),
        pytest.param("+proj=sinu +datum=WGS84", (60, 0, 7e6, 0, -60, 5e6), id="skewed"),
        pytest.param("EPSG:32611", (20, 0, 4e5, 0, -45, 4e6), id="oblong"),
        pytest.param("EPSG:32611", (30, 0, 4e5, 0, 30, 4e6), id="south up"),
        pytest.param("EPSG:32611", (20, 15, 4e5, 15, -20, 4e6), id="rotated"),
        pytest.param("EPSG:32611", (30, 0, 4e5, 0, -30, 4e6), id="already true"),
    ],
)
def test_a_known_slope_keeps_its_gradient_in_ground_metres(tmp_path, crs, transform):
    a, b, c, d, e, f = transform
    rows, cols = np.indices((120, 120)).reshape(2, -1) + 0.5
    lon_lat = warp.transform(crs, "EPSG:4326", a * cols + b * rows + c, d * cols + e * rows + f)
    points = on_the_ellipsoid(*lon_lat)
    uphill = points[:, 90 * 120 + 119] - points[:, 30 * 120]
    heights = 0.1 * (uphill / np.linalg.norm(uphill)) @ (points - points[:, :1]) + 2000
    path = write_dem(
        tmp_path / "dem.tif", heights.reshape(120, 120), crs=crs, transform=Affine(*transform)
    )

    gradient = np.hypot(*np.gradient(whole(sheet_of(path)).astype(float), 30))
    assert np.isfinite(gradient).mean() > 0.3
    assert np.nanpercentile(gradient, [20, 80]) == pytest.approx([0.1, 0.1], rel=0.003)


def test_a_grid_that_is_already_true_is_not_blurred(tmp_path):
    assert (whole(sheet_of(write_dem(tmp_path / "dem.tif", hills(40)))) == hills(40)).all()


@pytest.mark.parametrize("cell_size", [12, 45, 150])
def test_a_void_is_never_blended_into_a_height_nor_lost(tmp_path, cell_size):
    heights = np.full((60, 60), 500, np.int16)
    heights[31, 31] = -32768
    resampled = whole(sheet_of(write_dem(tmp_path / "dem.tif", heights), cell_size))
    assert 0 < np.isnan(resampled).mean() < 0.05
    assert np.nanmin(resampled) == np.nanmax(resampled) == 500


def test_reading_in_pieces_leaves_no_seam(tmp_path, monkeypatch):
    sheet = sheet_of(write_dem(tmp_path / "dem.tif", hills(120)), 70)
    at_once = whole(sheet)
    monkeypatch.setattr(sheets, "_READ_CELLS", 3000)
    np.testing.assert_allclose(whole(sheet), at_once, atol=0.05)


def test_cells_stay_true_across_a_continent(tmp_path):
    degrees = {"crs": "EPSG:4326", "transform": Affine(0.5, 0, 0, 0, -0.5, 70)}
    laid = sheets.lay_sheets(
        Dem.load(write_dem(tmp_path / "dem.tif", hills(60), **degrees)), 30, 64
    )
    assert sum(sheet.window.width * sheet.window.height for sheet in laid) == 60 * 60
    for sheet in laid:
        corner, right, below = on_the_ellipsoid(*sheet.lon_lat([0, 1, 0], [0, 0, 1])).T
        assert [math.dist(corner, right), math.dist(corner, below)] == pytest.approx(
            [30, 30], 0.002
        )
