"""Every reader, fed cut-off and mutated files, gives a result or an InputError and nothing else."""

import shutil

import numpy as np
import pytest
import rasterio.shutil

import pavebench
from pavebench.io.timings import read_timings
from pavebench.leaderboard.standings import rank
from pavebench.reporting.leaderboards import ranking_table
from tests.pavebench import samples
from tests.pavebench.samples import UTM
from tests.support.mutation import damaged_copies

pytestmark = [pytest.mark.kernel, pytest.mark.filterwarnings("ignore::pavebench.InputWarning")]
COPIES = 80


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(samples.STORED, tmp_path / "stored")


def refusals(path, use, copies=COPIES):
    """How many damaged copies of a file were refused. The intact file must be accepted."""
    use()
    refused = 0
    for content in damaged_copies(path.read_bytes(), copies):
        path.write_bytes(content)
        try:
            use()
        except pavebench.InputError:
            refused += 1
    return refused


@pytest.mark.parametrize("name", ["manifest.jsonl", "metadata.json", "predictions.jsonl"])
def test_datasets_and_submissions(name, folder):
    def score():
        scores = pavebench.score_manifest(
            folder / "manifest.jsonl", folder / "predictions.jsonl", workers=1
        )
        assert all(0 <= row.iou <= 1 for row in scores.results)

    assert refusals(folder / name, score) > 0


@pytest.mark.parametrize("name", ["runs.jsonl", "scores.json"])
def test_runs_and_score_files(name, folder):
    def present():
        entries = pavebench.load_leaderboard(folder / "runs.jsonl")
        for ranking in rank(entries):
            ranking_table(ranking).markdown()
        pavebench.compare(
            entries[0].scores, entries[0].scores, resampling=pavebench.Resampling(resamples=100)
        )

    assert refusals(folder / name, present) > 0


@pytest.mark.parametrize("name", ["m.png", "m.npy", "m.tif", "m.geojson"])
def test_a_damaged_answer_fails_only_its_row(name, folder):
    path, pixels = folder / name, samples.gold_mask().astype(np.uint8)
    writers = {
        "m.png": lambda: samples.write_png(path, pixels),
        "m.npy": lambda: np.save(path, pixels),
        "m.tif": lambda: samples.write_tiff(path, pixels, *UTM, compress="deflate"),
        "m.geojson": lambda: samples.write_json(path, samples.geojson(samples.LOT, samples.ISLAND)),
    }
    writers[name]()
    answer = {"geometryPath" if name == "m.geojson" else "maskPath": name}
    submission = samples.write_lines(folder / "one.jsonl", [samples.prediction(answer=answer)])
    case, errors = pavebench.load_case(folder), []
    settings = pavebench.Settings(repair=True)

    def score():
        errors.append(pavebench.score_case(case, submission, settings=settings).results[0].error)

    assert refusals(path, score) == 0
    assert any(errors)


@pytest.mark.parametrize(
    "name", ["fixture.json", "imagery.json", "outline.json", "ortho.tif", "trace.json"]
)
def test_builder_inputs(name, folder):
    samples.write_json(
        folder / "fixture.json",
        {"geometry": samples.geojson(samples.box(8.1, 50.1, 8.101, 50.101))},
    )
    outline = samples.geojson(samples.box(430_002, 4_599_992, 430_018, 4_599_999)) | {"crs": UTM[0]}
    samples.write_json(folder / "outline.json", outline)
    samples.write_json(folder / "trace.json", samples.geojson(samples.LOT, samples.ISLAND))
    samples.write_tiff(
        folder / "ortho.tif", np.zeros((3, 20, 40), np.uint8), *UTM, compress="deflate"
    )
    out = {"out_dir": folder / "new", "case_id": "new"}

    def build():
        imagery = pavebench.load_imagery_source(folder / "imagery.json")
        if name == "trace.json":
            pavebench.case_from_trace(folder / name, image_width=40, image_height=20, **out)
        elif name in ("fixture.json", "imagery.json"):
            pavebench.case_from_propaving(
                folder / "fixture.json", imagery=imagery, fetch=False, **out
            )
        else:
            pavebench.case_from_geotiff(
                folder / "ortho.tif", folder / "outline.json", imagery=imagery, **out
            )

    assert refusals(folder / name, build) > 0


def test_timings(tmp_path):
    (tmp_path / "t.csv").write_text('caseId,latencyMs,costUsd\n"a",1200,0.5\nb,80.5,\n')
    assert refusals(tmp_path / "t.csv", lambda: read_timings(tmp_path / "t.csv")) > 0


@pytest.mark.parametrize(
    "name",
    [
        *(
            f"labels.{suffix}"
            for suffix in ("gpkg", "shp", "dbf", "prj", "kml", "geojson", "json", "png")
        ),
        *("site.vrt", "site.pgw", "site.jp2"),
    ],
)
def test_what_import_reads(name, tmp_path):
    pixels = samples.gold_mask().astype(np.uint8)
    samples.write_tiff(tmp_path / "site.tif", pixels, *UTM)
    rasterio.shutil.copy(tmp_path / "site.tif", tmp_path / "site.vrt", driver="VRT")
    rasterio.shutil.copy(tmp_path / "site.tif", tmp_path / "site.jp2", driver="JP2OpenJPEG")
    samples.write_png(tmp_path / "site.png", pixels)
    (tmp_path / "site.pgw").write_text("0.5\n0\n0\n-0.5\n430000.25\n4599999.75\n")
    path = tmp_path / name
    image = tmp_path / {"site.pgw": "site.png"}.get(name, name if "site" in name else "site.tif")
    suffix = {".dbf": ".shp", ".prj": ".shp"}.get(path.suffix, path.suffix)
    labels = tmp_path / f"labels{suffix if 'labels' in name else '.geojson'}"
    if suffix == ".png":
        samples.write_png(labels, pixels)
    elif suffix == ".json":
        shapes = [[1, 1, 9, 1, 9, 9]], {"size": [20, 40], "counts": "d0d0hg0"}
        annotations = [{"image_id": 1, "category_id": 1, "segmentation": each} for each in shapes]
        entry = {"id": 1, "file_name": "site.tif", "width": 40, "height": 20}
        samples.write_json(labels, {"images": [entry], "annotations": annotations})
    else:
        samples.write_layer(labels, samples.layer(({"surface": 1}, samples.LOT, samples.ISLAND)))

    def build():
        shutil.rmtree(tmp_path / "new", ignore_errors=True)
        pavebench.import_dataset(image, labels, tmp_path / "new", class_ids=[1], image_crs=UTM[0])
        pavebench.load_manifest(tmp_path / "new/manifest.jsonl", allow_guide=True)

    assert refusals(path, build, copies=30) > 0
