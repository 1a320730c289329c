"""Small cases and submissions for the tests."""

import json
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import shapely
from PIL import Image

import pavebench
from pavebench.io.cases import case_from_record

CLICKED = "click_connected_polygon"
UTM = ("EPSG:32616", (0.5, 0, 430_000, 0, -0.5, 4_600_000))
STORED = Path(__file__).parent / "stored"


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def polygon(boundary, *cutouts):
    return {"boundary": boundary, "cutouts": list(cutouts)}


def geojson(*rings):
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]] for ring in rings]}


LOT, ISLAND = box(4, 2, 36, 18), box(10, 6, 14, 10)
GOLD = polygon(LOT, ISLAND)


def metadata(case_id="lot", **changes):
    """A reviewed 40 x 20 image at 0.5 m, whose 32 x 16 lot has one 4 x 4 island."""
    return {
        "caseId": case_id,
        "imageSize": {"width": 40, "height": 20},
        "resolutionMetersPerPixel": 0.5,
        "labelSource": {"reviewStatus": "reviewed_gold"},
        "gold": GOLD,
        "clicks": [{"id": "main", "x": 6, "y": 4}],
    } | changes


def case(**changes):
    return case_from_record(metadata(**changes), Path("metadata.json"))


def gold_mask():
    mask = np.zeros((20, 40), bool)
    mask[2:18, 4:36] = True
    mask[6:10, 10:14] = False
    return mask


def prediction(case_id="lot", answer=GOLD, **changes):
    line = {"caseId": case_id, "task": CLICKED, "track": "vlm_polygon", "latencyMs": 900}
    return line | answer | changes


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def golden(name):
    return read_json(Path(__file__).parent / "golden" / name)


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def write_dataset(folder, cases, tasks=(CLICKED,)):
    rows = []
    for number, each in enumerate(cases):
        write_json(folder / "cases" / str(number) / "metadata.json", each)
        rows.append({"metadataPath": f"cases/{number}/metadata.json", "tasks": list(tasks)})
    return write_lines(folder / "manifest.jsonl", rows)


def write_png(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def write_tiff(path, bands, crs=None, transform=None, **options):
    bands = bands[None] if bands.ndim == 2 else bands
    count, height, width = bands.shape
    if transform:
        options |= {"crs": crs, "transform": rasterio.Affine(*transform)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(
            path, "w", "GTiff", width, height, count, dtype=bands.dtype, **options
        ) as file:
            file.write(bands)
    return path


def placed(transform=UTM[1], **changes):
    """The same case, on a map."""
    return metadata(imagery={"crs": UTM[0], "transform": transform}, **changes)


def on_map(ring):
    return [[430_000 + x / 2, 4_600_000 - y / 2] for x, y in ring]


def layer(*features, crs=UTM[0]):
    """GeoJSON from pairs of attributes and rings, with the rings in the pixels of `UTM`."""
    members = [
        {"type": "Feature", "properties": attributes, "geometry": geojson(*map(on_map, rings))}
        for attributes, *rings in features
    ]
    return {"type": "FeatureCollection", "features": members, "crs": crs}


def write_layer(path, collection, **options):
    """Save GeoJSON in the format that the name of `path` asks for."""
    if path.suffix == ".geojson":
        return write_json(path, collection)
    features = collection["features"]
    names = list(features[0]["properties"])
    columns = [np.array([each["properties"][name] for each in features]) for name in names]
    shapes = shapely.to_wkb([shapely.geometry.shape(each["geometry"]) for each in features])
    columns = [each.astype(object) if each.dtype.kind == "U" else each for each in columns]
    options |= {"driver": "LIBKML"} if path.suffix == ".kml" else {}
    pyogrio.raw.write(
        str(path), shapes, columns, names, geometry_type="Polygon", crs=collection["crs"], **options
    )
    return path


def centres_in(shape, width=40, height=20):
    x, y = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    return shapely.contains_xy(shape, x, y)


@contextmanager
def quietly():
    """Let input warnings pass, where they are not what is being tested."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pavebench.InputWarning)
        yield


def scored(folder, predictions, cases=None, tasks=(CLICKED,), **options):
    manifest = write_dataset(folder, cases or [metadata()], tasks)
    submission = write_lines(folder / "predictions.jsonl", predictions)
    return pavebench.score_manifest(manifest, submission, **options)


def scored_quietly(*arguments, **options):
    with quietly():
        return scored(*arguments, **options)


def row_of(folder, answer, truth=None, **options):
    """The one area row of one answer."""
    (row,) = scored_quietly(
        folder, [prediction(answer=answer)], truth and [truth], **options
    ).results
    return row


def fleet(count=20, **changes):
    """Reviewed cases that alternate between two GSD tiers."""
    return [
        metadata(f"lot{n}", resolutionMetersPerPixel=(0.05, 0.5)[n % 2], **changes)
        for n in range(count)
    ]
