import pytest

from pavebench import InputWarning
from pavebench.geometry.grid import Georeference
from tests.pavebench import samples
from tests.pavebench.samples import box, polygon

MERCATOR = {"crs": "EPSG:3857", "transform": [0.5, 0, -9_780_000, 0, -0.5, 5_120_000]}
FEET = {"crs": "EPSG:3435", "transform": [0.5, 0, 1_120_000, 0, -0.5, 1_850_000]}
OBLONG = {"crs": "EPSG:32616", "transform": [0.25, 0, 430_000, 0, -1, 4_600_000]}
SKEWED = {"crs": "EPSG:32616", "transform": [0.5, 0.5, 430_000, 0, -0.5, 4_600_000]}


@pytest.mark.parametrize(
    ("changes", "doubt"),
    [
        ({"imagery": MERCATOR}, "extent gives 0.373"),
        ({"imagery": FEET}, "extent gives 0.1524"),
        ({"imagery": OBLONG}, "0.2501 by 1 m"),
        ({"imagery": SKEWED | {"pixelSizeMeters": {"x": 0.5, "y": 0.707}}}, "skewed"),
        ({"gold": polygon(box(4.901, 12.301, 4.902, 12.302)), "clicks": []}, "under one pixel"),
        ({"stallGold": {"markers": [[-87.8, 41.7]]}}, "marker lies outside"),
    ],
)
def test_units_that_cannot_be_right_are_warned_of(changes, doubt):
    with pytest.warns(InputWarning, match=doubt):
        samples.case(**changes)


def test_an_equal_area_grid_keeps_its_area_however_skewed():
    place = Georeference("ESRI:54008", (1, 0, -7_400_000, 0, -1, 4_600_000), 10, 10)
    x, y, area = place.ground_pixel()
    assert area == pytest.approx(1, rel=1e-5)
    assert x * y > 1.4
