"""Answers as models and GIS tools really write them: classes, no-data, padding, bridges, CRSs."""

import numpy as np
import pytest
import rasterio
from PIL import Image

import pavebench
from pavebench import Conventions, InputWarning, Settings
from tests.pavebench import samples
from tests.pavebench.samples import (
    ISLAND,
    LOT,
    UTM,
    box,
    gold_mask,
    placed,
    polygon,
    row_of,
    write_tiff,
)

GOLD = gold_mask()
LEFT = GOLD & (np.arange(40) < 20)
RIGHT = GOLD & ~LEFT


def iou(folder, answer, truth=None, **keys):
    """The IoU of an answer that must raise no warning."""
    lines = [samples.prediction(answer=answer, **keys)]
    return samples.scored(folder, lines, [truth or placed()]).results[0].iou


def warned(folder, answer, text, **keys):
    with pytest.warns(InputWarning, match=text):
        return iou(folder, answer, **keys)


@pytest.mark.parametrize(
    ("array", "declared"),
    [
        (LEFT * 2 + RIGHT * 300, {"class_id": [2, "300"]}),
        (
            np.dstack([LEFT * 200, RIGHT * 90, ~GOLD * 9]).astype(np.uint8),
            {"class_id": ["#c80000", "#005A00"]},
        ),
        ((GOLD * 128).astype(np.uint8), {"class_id": "#808080"}),
        (GOLD, {"class_id": "#ffffff"}),
        (np.stack([GOLD, LEFT, ~GOLD]), {"class_id": 0}),
        (np.stack([LEFT, GOLD, GOLD]).astype(np.uint8) * 255, {"class_id": 1}),
        (np.stack([GOLD, GOLD]) * 0.5, {"class_id": 1}),
        (np.stack([~GOLD, LEFT, RIGHT, GOLD]), {"class_id": [1, 2]}),
        (np.stack([GOLD * 0 + 0.4, LEFT * 0.7, RIGHT * 0.6]), {"class_id": [1, 2]}),
        (np.stack([GOLD * 0.9, LEFT * 0.7, RIGHT * 0.6]), {"class_id": [1, 2], "threshold": 0.5}),
    ],
)
def test_classes_of_masks(array, declared):
    settings = Settings(conventions=Conventions(**declared))
    assert pavebench.score_mask(samples.case(), array, settings=settings).iou == 1


def test_channels_without_a_class_name_both_flags():
    with pytest.raises(pavebench.InputError, match=r"--class-id.*--threshold"):
        pavebench.score_mask(samples.case(), np.stack([GOLD * 0.3, LEFT * 0.7]))


def test_one_class_is_stored_as_a_number_as_it_was_released():
    assert [Conventions(class_id=each).class_id for each in (("2",), 2.0, (), ["a", "1"])] == [
        2,
        2,
        None,
        ("a", 1),
    ]


@pytest.mark.parametrize("bands", ["grey", "rgb", "scores", "palette"])
@pytest.mark.parametrize("way", ["mask", "alpha", "nodata"])
def test_no_data_is_background_in_every_kind_of_tiff(way, bands, tmp_path):
    hidden = np.broadcast_to(np.arange(40) < 3, (20, 40))
    plane = np.where(hidden, 254 if way == "nodata" else 255, GOLD * 255)
    planes = {"rgb": [plane] * 3, "scores": [np.where(hidden, 254, 100), plane]}.get(bands, [plane])
    alpha = [~hidden * 255] * (way == "alpha")
    dtype = np.float32 if bands == "scores" else np.uint8
    path = write_tiff(
        tmp_path / "m.tif",
        np.array(planes + alpha, dtype),
        *UTM,
        nodata=254 if way == "nodata" else None,
    )
    with rasterio.open(path, "r+") as file:
        if way == "mask":
            file.write_mask(~hidden)
        if way == "alpha":
            file.colorinterp = [*file.colorinterp[:-1], rasterio.enums.ColorInterp.alpha]
        if bands == "palette":
            file.write_colormap(1, {0: (0, 0, 0), 254: (255, 255, 255), 255: (255, 255, 255)})
    with samples.quietly():
        assert iou(tmp_path, {"maskPath": "m.tif"}, classId=1 if bands == "scores" else None) == 1


def test_a_no_data_value_of_zero_leaves_one_hot_channels_whole(tmp_path):
    write_tiff(tmp_path / "m.tif", np.array([~GOLD, GOLD], np.uint8), *UTM, nodata=0)
    assert iou(tmp_path, {"maskPath": "m.tif"}, classId=1) == 1


def test_a_threshold_applies_after_scale_and_offset(tmp_path):
    path = write_tiff(tmp_path / "m.tif", np.where(GOLD, 4000, 3999).astype(np.uint16), *UTM)
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets = [1e-4], [0.1]
    assert iou(tmp_path, {"maskPath": "m.tif"}, threshold=0.5) == 1
    assert iou(tmp_path, {"maskPath": "m.tif"}, threshold=4000) == 1


def test_an_exif_rotation_is_not_applied_but_named(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(GOLD).save(tmp_path / "m.png", exif=exif)
    assert warned(tmp_path, {"maskPath": "m.png"}, "EXIF") == 1


@pytest.mark.parametrize(("padding", "rows"), [("end", (0, 41)), ("centre", (20, 21))])
def test_padding(padding, rows, tmp_path):
    doubled = GOLD.repeat(2, 0).repeat(2, 1).astype(np.uint8)
    np.save(tmp_path / "m.npy", np.pad(doubled, (rows, (0, 0)), constant_values=114))
    assert iou(tmp_path, {"maskPath": "m.npy"}, padding=padding) == 1
    stretched = {"maskPath": "m.npy", "resize": True, "classId": 1}
    assert (
        warned(tmp_path, stretched, "--padding") == iou(tmp_path, stretched, padding="none") < 0.6
    )


def test_a_polygonised_mask_is_picked_by_its_class(tmp_path):
    features = ({"DN": 1.0, "fid": 1}, LOT, ISLAND), ({"DN": 0, "fid": 2}, ISLAND)
    answer = {"geometry": samples.layer(*features)}
    assert (
        iou(tmp_path, answer, classId=1)
        == iou(tmp_path, answer, classId=[1], classField="fid")
        == 1
    )
    assert warned(tmp_path, answer, "differ in `DN` .0, 1.") == 496 / 512
    background = {"geometry": samples.layer(features[1])}
    assert warned(tmp_path, background, "no attribute holds the class id 1", classId=1) == 0
    assert (
        row_of(tmp_path, background | {"classId": 1, "classField": "DN"}, placed()).error
        == "empty_prediction"
    )


@pytest.mark.parametrize(
    "crs",
    [
        32616,
        {"type": "EPSG", "properties": {"code": 32616}},
        {"type": "OGC", "properties": {"urn": "urn:ogc:def:crs:EPSG::32616"}},
        {"type": "link", "properties": {"href": "https://example.invalid/ref/epsg/32616/proj4/"}},
        {"wkid": 32616},
    ],
)
@pytest.mark.parametrize("level", range(3))
def test_a_crs_may_stand_anywhere_in_any_usual_form(crs, level, tmp_path):
    collection = samples.layer(({}, LOT, ISLAND), crs=None)
    (feature,) = collection["features"]
    (collection, feature, feature["geometry"])[level]["crs"] = crs
    assert iou(tmp_path, {"geometry": collection}) == 1


def test_two_crss_in_one_file_are_refused(tmp_path):
    collection = samples.layer(({}, LOT))
    collection["features"][0]["crs"] = "EPSG:3857"
    assert "several CRSs" in row_of(tmp_path, {"geometry": collection}, placed()).error_detail


def test_bridged_holes(tmp_path):
    ring = [*LOT, LOT[0], *ISLAND, ISLAND[0]]
    row = row_of(tmp_path, polygon(ring))
    assert (row.error, "--bridged-holes" in row.error_detail) == (
        "invalid_polygon:self_intersecting_boundary",
        True,
    )
    row = row_of(tmp_path, polygon(ring) | {"bridgedHoles": True})
    assert (row.iou, row.islands_matched, row.repaired, row.passed) == (1, 1, None, True)


def test_bridges_fill_by_the_even_odd_rule(tmp_path):
    loops = ISLAND, box(11, 7, 12, 8), box(0, 0, 2, 1)
    ring = [*LOT, *(point for loop in loops for point in [LOT[0], *loop, loop[0]])]
    row = row_of(tmp_path, polygon(ring, box(20, 6, 22, 8)) | {"bridgedHoles": True})
    assert (row.error, row.pred_area_px) == (None, 496 + 1 + 2 - 4)


@pytest.mark.parametrize("loop", [box(30, 6, 38, 10), [[10, 6], [14, 10], [14, 6], [10, 10]]])
def test_bridges_excuse_no_other_fault(loop, tmp_path):
    ring = [*LOT, LOT[0], *loop, loop[0]]
    assert row_of(tmp_path, polygon(ring) | {"bridgedHoles": True}).error.startswith(
        "invalid_polygon:self"
    )
