import json

import pytest

import pavebench
from pavebench import InputError, InputWarning
from pavebench.io import text
from pavebench.io.imagery import restricted_provider
from tests.pavebench import samples
from tests.pavebench.samples import (
    GOLD,
    box,
    case,
    metadata,
    polygon,
    prediction,
    write_dataset,
    write_lines,
)


@pytest.mark.parametrize(
    ("label", "status"),
    [
        ({"role": "Guide", "reviewStatus": "reviewed_gold"}, "guide"),
        ({"role": "rejected"}, "guide"),
        ({"role": "reviewed_gold", "reviewStatus": "NEEDS_GOLD_REVIEW"}, "guide"),
        ({"reviewStatus": "rejected"}, "guide"),
        ({"role": "reviewed_gold"}, "reviewed_gold"),
        ({"role": "reviewed_gold", "reviewStatus": "pending"}, "unlabelled"),
        (None, "unlabelled"),
    ],
)
def test_the_guide_gate(label, status, tmp_path):
    manifest = write_dataset(tmp_path, [metadata(labelSource=label)])
    assert pavebench.load_manifest(manifest, allow_guide=True)[0].review_status == status
    if status == "guide":
        with pytest.raises(InputError, match=r"manifest.jsonl: line 1: case lot is a guide"):
            pavebench.load_manifest(manifest)
    else:
        assert len(pavebench.load_manifest(manifest)) == 1


def test_the_pixel_size_is_the_first_that_is_stated():
    source = {"resolutionMetersPerPixel": 0.4}
    unstated = {"resolutionMetersPerPixel": 0, "source": source}
    assert case(**unstated).meters_per_pixel == 0.4
    assert (
        case(**unstated, imagery={"exportGsdMeters": None, "gsdMeters": 0.3}).meters_per_pixel
        == 0.3
    )
    assert (
        case(**unstated, imagery={"exportGsdMeters": 0.2, "gsdMeters": 0.3}).meters_per_pixel == 0.2
    )
    assert case(imagery={"nativeGsdMeters": 0.2}).gsd_meters == 0.2


def test_whole_numbers_as_a_table_exports_them():
    exported = case(imageSize={"width": 40.0, "height": "20"}, stallGold={"count": 3.0})
    assert (exported.width, exported.height, exported.stalls.count) == (40, 20, 3)


def test_the_manifest_supplies_a_missing_split_and_the_default_task(tmp_path):
    samples.write_json(tmp_path / "a.json", metadata("a"))
    samples.write_json(tmp_path / "b.json", metadata("b", split="dev"))
    rows = [{"metadataPath": f"{name}.json", "split": "test", "tasks": None} for name in "ab"]
    cases = pavebench.load_manifest(write_lines(tmp_path / "manifest.jsonl", rows))
    assert [(each.split, each.tasks) for each in cases] == [
        ("test", (samples.CLICKED,)),
        ("dev", (samples.CLICKED,)),
    ]


@pytest.mark.parametrize(
    ("changes", "doubt"),
    [
        ({"imagery": {"nativeGsdMeters": 0.05}}, "tiered <=8cm by its source"),
        (
            {"imagery": {"bbox": {"west": 0, "south": 41, "east": 2.38e-4, "north": 41.00009}}},
            "differ in aspect",
        ),
        ({"imagery": {"source": "Google Maps"}}, "names Google"),
        ({"imagery": {"pixelSizeMeters": {"x": 1, "y": 1}}}, "contradicts"),
        ({"gold": polygon(box(4, 2, 50, 18))}, "leaves the image"),
        ({"clicks": [{"x": 12, "y": 8}]}, "click is not on"),
    ],
)
def test_doubtful_cases_are_warned_of(changes, doubt):
    with pytest.warns(InputWarning, match=doubt):
        case(**changes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"imageSize": {"width": 0, "height": 5}}, "imageSize.width"),
        ({"imageSize": {"width": 100_001, "height": 5}}, "imageSize.width"),
        ({"gold": None}, "needs `gold` or `guide`"),
        ({"gold": polygon([[1, 1], [2, 2]])}, "gold: the outline is invalid"),
        ({"gold": polygon(box(0, 0, float("nan"), 5))}, "finite"),
        ({"gold": polygon(box(0, 0, 1e8, 5))}, "over the limit"),
        ({"gold": [GOLD, polygon(box(0, 0, 2, 2))], "clicks": []}, "2 parts and no click"),
        ({"coordinateSpace": "geographic_wgs84"}, "needs `bounds`"),
        ({"coordinateSpace": "utm"}, "coordinateSpace"),
        ({"resolutionMetersPerPixel": -1}, "resolutionMetersPerPixel"),
        ({"stallGold": {"count": 2.5}}, "stallGold.count"),
        ({"caseId": "first"}, "already listed on line 1"),
        ({"caseId": "\ud800"}, "not valid JSON"),
        ({"formatVersion": 3}, "version 3 is newer"),
    ],
)
def test_a_bad_dataset_stops_with_file_and_line(changes, cause, tmp_path):
    manifest = write_dataset(tmp_path, [metadata("first"), metadata(**changes)])
    with pytest.raises(InputError, match=f"manifest.jsonl: line 2: .*{cause}"):
        pavebench.load_manifest(manifest)


def test_a_manifest_must_agree_with_its_case(tmp_path):
    samples.write_json(tmp_path / "case.json", metadata())
    manifest = write_lines(
        tmp_path / "manifest.jsonl", [{"caseId": "other", "metadataPath": "case.json"}]
    )
    with pytest.raises(InputError, match=r"caseId is other, but .* says lot"):
        pavebench.load_manifest(manifest)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "the file is empty"),
        (json.dumps(prediction()).encode()[:-9], "line 1: not valid JSON, or cut off"),
        (json.dumps(prediction(), indent=2).encode(), "line 1: expected JSON Lines"),
        (json.dumps([prediction()]).encode(), "line 1: expected JSON Lines"),
        (json.dumps(prediction()).encode("utf-16"), "the file is not UTF-8"),
        (b'\n{"task": "x"}', "line 2: .*caseId"),
        (b'{"a":' + b"[" * 200_000, "line 1: (the JSON is nested too deeply|not valid JSON)"),
    ],
    ids=range(7),
)
def test_an_unreadable_submission_is_an_error(content, cause, tmp_path):
    (tmp_path / "p.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=f"p.jsonl: {cause}"):
        pavebench.score_manifest([case()], tmp_path / "p.jsonl")


def test_size_limits(tmp_path):
    path = tmp_path / "p.jsonl"
    path.write_bytes(b"x" * (text.MAX_RECORD_BYTES + 1))
    with pytest.raises(InputError, match="line 1: the line is over the limit of 16 MiB"):
        pavebench.score_manifest([case()], path)
    with pytest.raises(InputError, match="the file is over the limit of 16 MiB"):
        pavebench.load_case(path)


def test_files_saved_on_windows_read_the_same_from_anywhere(tmp_path, monkeypatch):
    folder = tmp_path / "données 1"
    clean = samples.scored(folder, [prediction("lot0"), prediction("lot1")], samples.fleet(2))
    for path in folder.rglob("*.json*"):
        content = path.read_bytes().replace(b"\n", b"\r\n").replace(b"/", b"\\\\")
        path.write_bytes(b"\xef\xbb\xbf" + content + b"\r\n\r\n")
    monkeypatch.chdir(folder / "cases")
    assert pavebench.score_manifest("../manifest.jsonl", "../predictions.jsonl") == clean


@pytest.mark.parametrize(
    "name",
    [
        "Google Static Maps",
        "https://mt1.googleapis.com/vt",
        "ESRI_World",
        "EsriWorldImagery",
        "https://server.arcgisonline.com",
        "Bing aerial",
        "bingmaps",
        "t0.tiles.virtualearth.net",
    ],
)
def test_restricted_basemaps(name):
    assert restricted_provider(name)


@pytest.mark.parametrize(
    "name", ["Desrio County", "Binghamton", "Tubing works", "https://gis.example.org/arcgis/rest"]
)
def test_innocent_names(name):
    assert restricted_provider(name) is None
