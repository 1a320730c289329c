import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import pavebench
from pavebench import Conventions, Settings
from pavebench.geometry import runs
from tests.pavebench import samples
from tests.pavebench.samples import gold_mask, metadata, prediction, row_of, scored, write_tiff

MASK = gold_mask()
UTM = {"crs": "EPSG:32616", "transform": [0.5, 0, 430_000, 0, -0.5, 4_600_000]}


def painted(background, pavement, dtype=np.uint8):
    return np.array([background, pavement], dtype)[MASK.astype(int)]


def paletted(indices, *colours):
    image = Image.fromarray(indices)
    image.putpalette([part for colour in colours for part in colour])
    return image


def save(folder, mask, name="mask.png"):
    if name.endswith(".npy"):
        np.save(folder / name, mask)
    elif name.endswith(".tif"):
        write_tiff(folder / name, mask)
    else:
        (mask if isinstance(mask, Image.Image) else Image.fromarray(mask)).save(folder / name)
    return {"maskPath": name}


def classes():
    indices = painted(0, 2)
    indices[0, :5] = 1
    return indices


BLACK, WHITE, RED, GREEN = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 160, 0)
PLAIN = {
    "1-bit.png": MASK,
    "0-1.png": painted(0, 1),
    "0-255.png": painted(0, 255),
    "16-bit.png": painted(0, 65535, np.uint16),
    "16-bit-0-255.png": painted(0, 255, np.uint16),
    "16-bit-0-1.png": painted(0, 1, np.uint16),
    "rgb.png": painted(BLACK, WHITE),
    "rgb-0-1.png": painted(BLACK, (1, 1, 1)),
    "rgba.png": painted((*BLACK, 255), (*WHITE, 255)),
    "grey-alpha.png": painted((0, 255), (255, 255)),
    "palette.png": paletted(painted(0, 1), BLACK, WHITE),
    "palette-reversed.png": paletted(painted(1, 0), WHITE, BLACK),
    "mask.bmp": painted(0, 255),
    "mask.gif": painted(0, 255),
    "bool.npy": MASK,
    "fortran.npy": np.asfortranarray(painted(0, 1, ">i8")),
    "batch.npy": painted(0, 1, np.float32)[None, None],
    "rgb.npy": painted(BLACK, WHITE),
    "plain.tif": painted(0, 255),
    "rgb.tif": np.moveaxis(painted(BLACK, WHITE), -1, 0),
}


@pytest.mark.parametrize("name", PLAIN)
def test_every_binary_encoding_is_the_same_without_a_warning(name, tmp_path):
    (row,) = scored(tmp_path, [prediction(answer=save(tmp_path, PLAIN[name], name))]).results
    assert (row.iou, row.cutout_found) == (1, 1)


@pytest.mark.parametrize(
    ("name", "mask", "doubt"),
    [
        ("m.png", painted(BLACK, RED), "one colour on black"),
        ("m.png", paletted(painted(0, 1), BLACK, (128, 0, 0)), "one colour on black"),
        ("m.png", painted((*BLACK, 0), (*BLACK, 255)), "transparency"),
        ("m.png", painted((*WHITE, 0), (*WHITE, 255)), "transparency"),
        ("m.png", painted((*WHITE, 0), (*RED, 255)), "one colour on black"),
        ("m.png", painted(127, 128), "not binary"),
        ("m.png", painted(300, 40000, np.uint16), "not binary"),
        ("m.jpg", painted(BLACK, WHITE), "not binary"),
        ("m.npy", painted(0.2, 0.5, np.float16), "not binary"),
    ],
)
def test_an_assumption_is_warned_of(name, mask, doubt, tmp_path):
    with pytest.warns(pavebench.InputWarning, match=doubt):
        (row,) = scored(tmp_path, [prediction(answer=save(tmp_path, mask, name))]).results
    assert row.iou == 1


@pytest.mark.parametrize(
    ("name", "mask", "declared"),
    [
        ("m.png", classes(), {"classId": 2}),
        ("m.png", painted(0, 7), {"classId": 7}),
        ("m.png", np.where(classes() == 1, 255, classes()).astype(np.uint8), {"classId": 2}),
        ("m.png", paletted(classes(), BLACK, WHITE, GREEN), {"classId": 2}),
        ("m.png", np.dstack([classes()] * 3), {"classId": 2}),
        ("m.png", painted(10, 90), {"threshold": 0.3}),
        ("m.png", painted(10, 90), {"threshold": 90}),
        ("m.png", painted((0, 0, 255), RED), {"threshold": 50}),
        ("m.npy", classes().astype(np.float32), {"classId": 2}),
        ("m.npy", painted((0, 0, 0), (1, 0, 0)), {"classId": 0}),
        ("m.npy", painted((1, 0, 0, 0), (0, 0, 0, 1)), {"classId": 3}),
        ("m.tif", np.moveaxis(painted((0, 1, 0), (0, 0, 1)), -1, 0), {"classId": 2}),
        ("m.npy", painted(-3.2, 0.1, float), {"threshold": 0}),
        ("m.npy", painted((0.5, 0.1, 0.4), (0.3, 0.4, 0.3), float), {"classId": 1}),
        (
            "m.npy",
            np.moveaxis(painted((0.9, 0.1), (0.7, 0.3), float), -1, 0),
            {"classId": 1, "threshold": 0.2},
        ),
        ("m.tif", np.moveaxis(painted((0.9, 0.1), (0.3, 0.7), np.float32), -1, 0), {"classId": 1}),
    ],
)
def test_an_ambiguous_mask_fails_until_its_convention_is_declared(name, mask, declared, tmp_path):
    answer = save(tmp_path, mask, name)
    undeclared = row_of(tmp_path, answer)
    assert undeclared.error == "ambiguous_mask"
    assert "declare --" in undeclared.error_detail
    row = row_of(tmp_path, answer | declared)
    assert row.iou == 1
    assert (row.conventions.class_id, row.conventions.threshold) == (
        declared.get("classId"),
        declared.get("threshold"),
    )


def test_a_line_overrides_the_declared_default(tmp_path):
    settings = Settings(conventions=Conventions(class_id=1))
    answer = save(tmp_path, classes())
    assert row_of(tmp_path, answer, settings=settings).pred_area_px == 5
    assert row_of(tmp_path, answer | {"classId": 2}, settings=settings).iou == 1


def test_another_size_fails_with_both_sizes_unless_resized(tmp_path):
    answer = save(tmp_path, MASK[::2, ::2])
    row = row_of(tmp_path, answer)
    assert (row.error, row.pred_sqft) == ("mask_size_mismatch", 0)
    assert "20x10 and the image 40x20" in row.error_detail
    assert row_of(tmp_path, answer | {"resize": True}).iou == 1


@pytest.mark.parametrize(
    ("crs", "transform", "pixels"),
    [
        ("EPSG:32616", UTM["transform"], painted(0, 1)),
        ("EPSG:32616", (1, 0, 429_997, 0, -1, 4_600_003), np.pad(painted(0, 1)[::2, ::2], 3)),
        ("EPSG:32616", (0.5, 0, 430_000, 0, 0.5, 4_599_990), painted(0, 255)[::-1]),
        ("EPSG:32716", (0.5, 0, 430_000, 0, -0.5, 14_600_000), painted(0, 255)),
    ],
)
def test_a_georeferenced_mask_is_warped_to_the_case(crs, transform, pixels, tmp_path):
    write_tiff(tmp_path / "mask.tif", pixels, crs, transform)
    assert row_of(tmp_path, {"maskPath": "mask.tif"}, metadata(imagery=UTM)).iou == 1


@pytest.mark.parametrize("nodata", [-9999, np.nan, 9999])
def test_no_data_is_background(nodata, tmp_path):
    write_tiff(tmp_path / "mask.tif", painted(nodata, 1, np.float32), nodata=nodata, **UTM)
    assert row_of(tmp_path, {"maskPath": "mask.tif"}, metadata(imagery=UTM)).iou == 1


def test_a_mask_of_somewhere_else_names_both_systems(tmp_path):
    write_tiff(tmp_path / "mask.tif", painted(0, 1), "EPSG:32617", UTM["transform"])
    row = row_of(tmp_path, {"maskPath": "mask.tif"}, metadata(imagery=UTM))
    assert row.error == "crs_mismatch"
    assert "(EPSG:32617) does not overlap the image (EPSG:32616)" in row.error_detail


@pytest.mark.parametrize(
    "mask", [painted(0, np.nan, float), np.array([{"a": 1}]), np.zeros(5), np.array([["a"]])]
)
def test_arrays_that_are_no_mask(mask, tmp_path):
    assert row_of(tmp_path, save(tmp_path, mask, "m.npy")).error == "unreadable_mask"


@pytest.mark.parametrize("side", [13_001, 100_000])
def test_a_huge_header_is_refused_before_decoding(side, tmp_path):
    content = bytearray(samples.write_png(tmp_path / "mask.png", MASK).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "mask.png").write_bytes(content)
    assert row_of(tmp_path, {"maskPath": "mask.png", "resize": True}).error == "over_limit"


def test_noise_past_the_limit_fails_its_row(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "MAX_MASK_RUNS", 19)
    assert row_of(tmp_path, save(tmp_path, MASK)).error == "over_limit"


@pytest.mark.parametrize(
    ("mask", "declared"),
    [
        (np.moveaxis(painted((245, 10), (55, 200)), -1, 0), {"classId": 1, "threshold": 0.5}),
        (painted(0, 2), {"threshold": 1}),
        (painted(-5, 1, np.int8), {"threshold": 1}),
    ],
)
def test_thresholds_on_integers(mask, declared, tmp_path):
    (row,) = scored(tmp_path, [prediction(answer=save(tmp_path, mask, "m.npy") | declared)]).results
    assert row.iou == 1


@pytest.mark.parametrize(
    ("mask", "declared", "doubt"),
    [
        (painted(3, 250, float), {"threshold": 0.5}, "looks like a probability"),
        (painted(-4, 0.3, float), {"threshold": 0.5}, "looks like a probability"),
        (painted(1, 200), {"classId": 1, "threshold": 0.5}, "threshold was not used"),
        (np.arange(800).reshape(20, 40) % 256, {"classId": 1}, "one of very many values"),
        (painted(0, 100), {"threshold": 0.5}, "read as 127.5 of 255"),
        (MASK.T, {"resize": True}, "transposed"),
    ],
)
def test_a_declaration_that_does_not_fit_its_mask_is_warned_of(mask, declared, doubt, tmp_path):
    with pytest.warns(pavebench.InputWarning) as caught:
        scored(tmp_path, [prediction(answer=save(tmp_path, mask, "m.npy") | declared)])
    assert doubt in str(caught[0].message)


def test_one_tile_of_a_mask_is_warned_of(tmp_path):
    write_tiff(tmp_path / "mask.tif", painted(0, 1)[:, :20], **UTM)
    lines = [prediction(answer={"maskPath": "mask.tif"})]
    with pytest.warns(pavebench.InputWarning, match="only part of the image"):
        assert scored(tmp_path, lines, [metadata(imagery=UTM)]).results[0].iou == 240 / 496


def test_the_fingerprint_covers_the_mask_file(tmp_path):
    lines = [prediction(answer=save(tmp_path, MASK))]
    scores = scored(tmp_path, lines)
    save(tmp_path, ~MASK)
    files = [tmp_path / name for name in ("manifest.jsonl", "predictions.jsonl", "report.html")]
    with pytest.raises(pavebench.InputError, match="predictions are not what was scored"):
        pavebench.write_report(scores, *files)
