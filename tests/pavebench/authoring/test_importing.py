"""One made-up site, in every format that `import` reads."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil
import shapely
from PIL import Image
from rasterio import warp

import pavebench
from pavebench.cli import main
from pavebench.io.coco import run_lengths
from tests.pavebench import samples
from tests.pavebench.samples import CLICKED, ISLAND, UTM, box, write_layer, write_png, write_tiff

FEATURES = [
    ({"id": 1, "surface": "asphalt"}, box(4, 2, 20, 18), ISLAND),
    ({"id": 2, "surface": "concrete"}, box(20, 4, 50, 12)),
    ({"id": 3, "surface": "roof"}, box(22, 14, 30, 19)),
    ({"id": 4, "surface": "unsure"}, box(30, 0, 34, 8)),
]
SHAPES = [shapely.Polygon(ring, holes) for _, ring, *holes in FEATURES]
IDS = np.select([samples.centres_in(each) for each in SHAPES[::-1]], [255, 1, 3, 2]).astype(
    np.uint8
)
PHOTO = np.random.default_rng(0).integers(1, 255, (20, 40, 3), np.uint8)
BY_ID = "--class-id 2 --class-id 3 --ignore-id 255"
BY_NAME = "--class-id asphalt --class-id concrete --ignore-id unsure"


def coco(segmentations, **entry):
    names = [each["surface"] for each, *_ in FEATURES]
    return {
        "images": [{"id": 7, "file_name": "C:\\data\\site.png", "width": 40, "height": 20} | entry],
        "categories": [{"id": n + 10, "name": name} for n, name in enumerate(names)],
        "annotations": [
            {"image_id": 7, "category_id": n + 10, "segmentation": each}
            for n, each in enumerate(segmentations)
        ],
    }


def rle(shape):
    changes = np.flatnonzero(np.diff(samples.centres_in(shape).T.ravel(), prepend=False))
    return {"size": [20, 40], "counts": np.diff([0, *changes, 800]).tolist()}


def bridged(outer, *holes):
    return [
        [v for point in [*outer, *(p for h in holes for p in [outer[0], *h, h[0]])] for v in point]
    ]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    write_png(root / "images/site.png", PHOTO)
    write_png(root / "world/site.png", PHOTO)
    (root / "world/site.pgw").write_text("0.5\r\n0\r\n0\r\n-0.5\r\n430000.25\r\n4599999.75\r\n")
    write_tiff(root / "site.tif", np.moveaxis(PHOTO, -1, 0), *UTM)
    rasterio.shutil.copy(root / "site.tif", root / "site.vrt", driver="VRT")
    rasterio.shutil.copy(root / "site.tif", root / "site.jp2", driver="JP2OpenJPEG")
    write_png(root / "ids/site.png", IDS)
    palette = np.zeros((256, 3), np.uint8)
    palette[:4] = [[9, 9, 9], [255, 0, 0], [128, 128, 128], [200, 200, 255]]
    write_png(root / "colours/site.png", palette[IDS])
    indexed = Image.fromarray(IDS)
    indexed.putpalette(palette.tobytes())
    indexed.save(root / "palette.png")
    write_tiff(
        root / "fine.tif",
        IDS.repeat(2, 0).repeat(2, 1),
        UTM[0],
        (0.25, 0, 430_000, 0, -0.25, 4_600_000),
        nodata=255,
    )
    for suffix in ("gpkg", "shp", "kml"):
        write_layer(root / f"site.{suffix}", samples.layer(*FEATURES))
    lon_lat = samples.layer(*FEATURES, crs=None)
    for each in lon_lat["features"]:
        each["geometry"] = warp.transform_geom(UTM[0], "EPSG:4326", each["geometry"])
    samples.write_json(root / "site.geojson", lon_lat)
    samples.write_json(root / "polygons.json", coco([bridged(*rings) for _, *rings in FEATURES]))
    samples.write_json(root / "rle.json", coco(map(rle, SHAPES)))
    return root


@pytest.fixture
def run(sources, tmp_path, monkeypatch, capsys):
    """Imports in a copy of the sources. Gives the cases by id, or else the error."""
    monkeypatch.chdir(shutil.copytree(sources, tmp_path / "sources"))

    def run(images, labels, flags=""):
        shutil.rmtree("set", ignore_errors=True)
        code = main(shlex.split(f"import --images {images} --labels {labels} --output set {flags}"))
        run.out, run.err = capsys.readouterr()
        if code:
            assert (code, Path("set").exists()) == (2, False)
            return run.err
        return {
            each.case_id: each
            for each in pavebench.load_manifest("set/manifest.jsonl", allow_guide=True)
        }

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        ("images", "ids", f"{BY_ID} --gsd 0.5"),
        ("images", "palette.png", f"{BY_ID} --gsd 0.5"),
        ("images", "palette.png", "--class-id #808080 --class-id 3 --ignore-id #000000 --gsd 0.5"),
        (
            "world",
            "colours",
            "--class-id #808080 --class-id #C8C8FF --ignore-id #000000 --image-crs 32616",
        ),
        ("site.tif", "fine.tif", "--class-id 2 --class-id 3"),
        ("site.tif", "site.gpkg", BY_NAME),
        ("site.jp2", "site.shp", f"{BY_NAME} --class-field surface"),
        ("site.vrt", "site.kml", BY_NAME),
        ("world", "site.geojson", f"{BY_NAME} --image-crs EPSG:32616"),
        ("images", "polygons.json", f"{BY_NAME} --gsd 0.5"),
        ("site.tif", "rle.json", "--class-id 10 --class-id concrete --ignore-id 13"),
    ],
)
def test_every_format_gives_the_same_gold(arguments, run):
    (case,) = run(*arguments).values()
    assert run.err == f"Wrote {Path('set/manifest.jsonl')}\n"
    assert case.pavement.region.shape.equals(
        (SHAPES[0] | SHAPES[1]) & shapely.box(0, 0, 40, 20) - SHAPES[3]
    )
    assert case.ignored.region.shape.equals(SHAPES[3])
    assert (case.case_id, case.tasks, case.click, case.site) == (
        "site",
        ("semantic_mask",),
        None,
        None,
    )
    assert (case.review_status, case.meters_per_pixel) == ("guide", pytest.approx(0.5, rel=1e-3))
    assert samples.read_json(Path("set/cases/site/metadata.json"))["formatVersion"] == 2
    assert not pavebench.validate("set/manifest.jsonl").problems


def test_rle_strings():
    for known in samples.golden("labels.json")["rle"]:
        assert run_lengths(known["counts"]) == known["runs"]


def test_it_says_what_it_kept_and_skipped(run):
    write_png(Path("images/unlabelled.png"), PHOTO)
    Path("images/notes.txt").write_text("")
    document = coco([*map(rle, SHAPES)])
    document["images"].append({"id": 8, "file_name": "gone.png"})
    document["annotations"].append({"image_id": 7, "category_id": 10, "bbox": [0, 0, 1, 1]})
    samples.write_json(Path("c.json"), document)
    case = run("images", "c.json", BY_NAME)["site"]
    assert run.out.splitlines()[:-1] == [
        "Made 1 case from 1 image: 1 with pavement, 1 with ignored ground.",
        "Features, pavement: asphalt (2), concrete (1)",
        "Features, left out: roof (1)",
        "Features, ignored: unsure (1)",
        "Skipped other files and folders among the images (1): notes.txt",
        "Skipped annotations that have no segmentation (1): 4",
        "Skipped images without labels (1): unlabelled.png",
        "Skipped COCO entries without an image (1): gone.png",
    ]
    assert "without --gsd" in run.err
    assert case.image_path.read_bytes() == Path("images/site.png").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("site.tif", "site.gpkg"), "differ in `surface` (asphalt, concrete, roof, unsure)"),
        (
            ("site.tif", "site.kml", "--ignore-id unsure"),
            "differ in `surface` (asphalt, concrete, roof)",
        ),
        (("images", "rle.json"), "differ in their category"),
        (("images", "ids"), "look like class indices"),
        (("images", "colours"), "#c8c8ff, #ff0000); declare --class-id with a quoted colour"),
        (
            ("site.tif", "site.shp", "--class-id asphalt --class-id tar"),
            "no feature has the class tar",
        ),
        (("site.tif", "site.shp", "--class-id 1 --class-field kind"), "no attribute `kind`"),
        (("images", "rle.json", "--class-id tar"), "no annotation has the category tar"),
        (("images", "ids", "--class-id 2 --class-id 4"), "no mask has the class 4"),
        (("images", "ids", "--class-id tar"), "a whole number or a colour"),
        (("images", "fine.tif", BY_ID), "the mask is 80x40 and the image 40x20"),
        (("images", "images"), "its own mask"),
        (("world", "site.gpkg", BY_NAME), "--image-crs"),
        (
            ("site.tif", "site.gpkg", f"{BY_NAME} --outline-crs EPSG:32617"),
            "lies on none of the images",
        ),
        (("site.tif", "site.gpkg", f"{BY_NAME} --layer lots"), "--layer: site"),
        (("images", "ids", f"{BY_ID} --per-feature"), "give --gsd"),
        (("images", "ids", f"{BY_ID} --per-feature --tile 9"), "cannot be combined"),
        (("images", "ids", f"{BY_ID} --task stall_count"), "not of stall_count"),
        (("images", "ids", f"{BY_ID} --gsd 0"), "--gsd"),
        (("images", "ids", f"{BY_ID} --reviewer me"), "--private"),
        (("images", "ids", "--reviewer me --private --imagery-name 'Google Maps'"), "names Google"),
        (
            (
                "images",
                "ids",
                "--ignore-id 0 --ignore-id 1 --ignore-id 2 --ignore-id 3 --ignore-id 255",
            ),
            "no case",
        ),
        (("gone.png", "ids"), "no case was made"),
    ],
)
def test_what_is_refused_leaves_nothing(arguments, cause, run):
    assert cause in run(*arguments)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cvat.xml", "<annotations/>"),
        ("studio.json", '[{"data": {}, "annotations": []}]'),
        ("labelme.json", '{"shapes": []}'),
    ],
)
def test_other_tools_formats_name_the_way_in(name, content, run):
    Path(name).write_text(content)
    assert "COCO" in run("images", name)


def test_a_jpeg_mask_has_no_classes(run):
    Image.fromarray(np.isin(IDS, (2, 3))).convert("L").save("site.jpg", quality=90)
    assert "JPEG" in run("images", "site.jpg", "--class-id 255")
    assert run("images", "site.jpg")["site"].pavement.region.area == np.isin(IDS, (2, 3)).sum()


def test_an_existing_dataset_is_never_replaced(run):
    run("site.tif", "site.gpkg", "--all-features")
    with pytest.raises(pavebench.InputError, match="jsonl already exists"):
        pavebench.import_dataset("images", "ids", "set", class_ids=[2])


def test_two_attributes_that_disagree_need_the_field(run):
    features = ({"a": 1, "b": 2}, box(0, 0, 4, 4)), ({"a": 2, "b": 1}, box(8, 8, 10, 10))
    write_layer(Path("two.geojson"), samples.layer(*features))
    assert "choose one with --class-field" in run("site.tif", "two.geojson", "--class-id 1")
    assert (
        run("site.tif", "two.geojson", "--class-id 1.0 --class-field b")[
            "site"
        ].pavement.region.area
        == 4
    )


@pytest.mark.parametrize(
    "labels", [("site.gpkg", BY_NAME), ("fine.tif", BY_ID), ("palette.png", BY_ID)]
)
def test_tiles(labels, run):
    cases = run(
        "site.tif", labels[0], f"{labels[1]} --tile 16 --task semantic_mask --task {CLICKED}"
    )
    assert list(cases) == [f"site_{row}_{column}" for row in range(2) for column in range(3)]
    for name, case in cases.items():
        top, left = (16 * int(each) for each in name.split("_")[1:])
        part = np.s_[top : top + 16, left : left + 16]
        with samples.quietly():
            row = pavebench.score_mask(case, np.isin(IDS[part], (2, 3)))
        assert (row.iou, row.ignored_px, row.passed) == (1, (IDS[part] == 255).sum(), True)
        assert (CLICKED in case.tasks) == (case.click is not None) == (row.gt_area_px > 0)
        assert case.georeference.transform[2::3] == (430_000 + left / 2, 4_600_000 - top / 2)
        with Image.open(case.image_path) as image:
            assert (np.asarray(image) == PHOTO[part]).all()


def test_tiles_of_several_images_take_their_site_and_empty_ones_are_kept(run):
    write_png(Path("images/bare.png"), PHOTO)
    write_png(Path("ids/bare.png"), IDS * 0)
    cases = run("images", "ids", f"{BY_ID} --tile 20")
    assert [case.site for case in cases.values()] == ["bare", "bare", "site", "site"]


def test_one_case_per_feature(run):
    cases = run("site.tif", "site.gpkg", f"{BY_NAME} --per-feature --margin 0.9")
    assert [(name, case.width, case.height) for name, case in cases.items()] == [
        ("site_f0", 20, 20),
        ("site_f1", 22, 12),
    ]
    second = cases["site_f1"]
    assert second.tasks == ("semantic_mask", CLICKED)
    assert second.pavement.region.area == 20 * 8 - 16 + 2 * 12
    assert (SHAPES[1] - SHAPES[3]).contains(shapely.Point(np.add(second.click, (18, 2))))


def test_hairline_gaps_between_features_are_closed(run):
    features = [({}, box(4, 2, 20, 18)), ({}, box(20.006, 4, 30, 12)), ({}, box(30.02, 4, 36, 12))]
    write_layer(Path("gaps.geojson"), samples.layer(*features))
    region = run("site.tif", "gaps.geojson")["site"].pavement.region
    assert sorted(part.area for part in region.polygons) == pytest.approx([5.98 * 8, 256 + 80])


def test_ground_outside_the_area_of_interest_or_the_label_raster_is_ignored(run):
    write_layer(Path("aoi.geojson"), samples.layer(({}, box(-5, -5, 20, 25))))
    assert run("site.tif", "palette.png", f"{BY_ID} --aoi aoi.geojson")["site"].ignored.area == 400
    for nodata in (None, 0, 2):
        write_tiff(Path("half.tif"), IDS[:, :20], *UTM, nodata=nodata)
        case = run("site.tif", "half.tif", "--class-id 2")["site"]
        assert (case.ignored.area, case.pavement.region.area) == (400, 240)
    assert len(run("site.tif", "half.tif", "--class-id 2 --tile 20")) == 1
    assert "all ignored (1): site_0_1" in run.out


@pytest.mark.parametrize("way", ["nodata", "mask", "alpha", "png", "deep", "infrared", "one band"])
def test_ground_that_the_image_does_not_show_is_ignored(way, run):
    bands, seen = np.moveaxis(PHOTO, -1, 0).copy(), np.arange(40) >= 8
    alpha = np.broadcast_to(seen * (90 if way == "infrared" else 255), (1, 20, 40)).astype(np.uint8)
    image = Path("i.png" if way == "png" else "i.tif")
    if way == "png":
        write_png(image, np.dstack([PHOTO, alpha[0]]))
    elif way in ("alpha", "infrared"):
        write_tiff(image, np.concatenate([bands, alpha]), *UTM, photometric="RGB", alpha="YES")
    elif way == "mask":
        with rasterio.open(write_tiff(image, bands, *UTM), "r+") as file:
            file.write_mask(alpha[0])
    else:
        bands[: 1 if way == "one band" else 3, :, ~seen] = 0
        write_tiff(image, bands.astype(np.uint16 if way == "deep" else np.uint8), *UTM, nodata=0)
    ignored = run(image, "palette.png", "--class-id 2")["i"].ignored
    assert (ignored and ignored.area) == (None if way in ("infrared", "one band") else 160)
    if way != "png":
        assert (
            main(
                [
                    "case-from-geotiff",
                    "--image",
                    "i.tif",
                    "--outline",
                    "site.gpkg",
                    "--class-id",
                    "asphalt",
                    "--case-id",
                    "c",
                    "--output",
                    "c",
                ]
            )
            == 0
        )
        case = pavebench.load_case("c", allow_guide=True)
        assert case.pavement.region.area == (240 - 64 if ignored else 240)


@pytest.mark.parametrize(
    ("flag", "status"), [("--private", "reviewed_private"), ("--redistributable", "reviewed_gold")]
)
def test_a_reviewer_accepts_every_case(flag, status, run):
    run("images", "ids", f"{BY_ID} --reviewer me {flag}")
    pavebench.write_empty("set/manifest.jsonl", "p.jsonl")
    with samples.quietly():
        scores = pavebench.score_manifest("set/manifest.jsonl", "p.jsonl")
    assert scores.results[0].review_status == status
    assert any("private" in each for each in pavebench.check_badge(scores, "full_auto").unmet) == (
        flag == "--private"
    )


def test_the_outline_for_viewers_is_lon_lat(run):
    run("site.tif", "site.gpkg", "--class-id asphalt")
    ours, theirs = (
        samples.read_json(Path(name))["features"][0]["geometry"]
        for name in ("set/cases/site/gold.geojson", "site.geojson")
    )
    assert shapely.geometry.shape(ours).hausdorff_distance(shapely.geometry.shape(theirs)) < 1e-9


@pytest.mark.parametrize(
    "source", ["/vsimem/a.tif", "vrt://site.tif", "gone.tif", "site.kml", "inner.vrt", "outer.vrt"]
)
def test_a_vrt_may_name_only_local_images(source, run):
    text = Path("site.vrt").read_text()
    Path("inner.vrt").write_text(text.replace("site.tif", "/vsimem/a.tif"))
    Path("outer.vrt").write_text(text.replace("site.tif", source))
    assert "VRT" in run("outer.vrt", "site.gpkg", BY_NAME)


def test_a_layer_must_be_what_its_name_says(run):
    Path("other.kml").write_text('<OGRVRTDataSource><OGRVRTLayer name="kml"/></OGRVRTDataSource>')
    assert "is not one" in run("site.tif", "other.kml")
    Path("site.dbf").unlink()
    assert ".dbf file is missing" in run("site.tif", "site.shp")


def test_released_commands_name_a_format_and_the_way_in(run, capsys):
    for command, cause in {
        "case-from-trace --trace site.gpkg --image-width 9 --image-height 9": "GeoPackage; `pave",
        "case-from-trace --trace site.kml --image-width 9 --image-height 9": "KML file; `pave",
        "case-from-geotiff --image site.jp2 --outline site.shp": "`pavebench import` clips",
    }.items():
        assert main(f"{command} --case-id c --output c".split()) == 2
        assert cause in capsys.readouterr().err


def test_builders_side_by_side_lose_no_manifest_line(tmp_path):
    samples.write_json(tmp_path / "t.json", samples.geojson(samples.LOT))
    program = (
        "import sys, pavebench\n"
        "for name in (sys.argv[1] + str(n) for n in range(15)):\n"
        "    pavebench.case_from_trace('t.json', name, case_id=name, image_width=40, "
        "image_height=20, manifest='m.jsonl')"
    )
    builders = [
        subprocess.Popen([sys.executable, "-c", program, each], cwd=tmp_path) for each in "abc"
    ]
    assert [each.wait() for each in builders] == [0, 0, 0]
    assert len(pavebench.load_manifest(tmp_path / "m.jsonl", allow_guide=True)) == 45
