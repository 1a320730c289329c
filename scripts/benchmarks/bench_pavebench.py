"""pavebench against plain shapely and rasterio scripts, on a car park with 30 islands."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rasterio
import shapely
from measure import DATA, best_seconds, bounded, peak_megabytes, print_table, seconds
from PIL import Image
from rasterio.features import rasterize

import pavebench

JUSTICE = DATA / "pavebench/dataset/v0/cases/pb_us_il_justice_registered/metadata.json"
SHIFT = (1.37, -0.82)


class Workload:
    """`count` distinct cases of one lot, each with a slightly shifted prediction."""

    def __init__(self, folder: Path, count: int, *, mask: str = "", side: int = 0) -> None:
        folder.mkdir()
        self.folder, self.count = folder, count
        self.manifest, self.predictions = folder / "manifest.jsonl", folder / "predictions.jsonl"
        case = lot(side)
        rings = [(np.array(ring) + SHIFT).tolist() for ring in rings_of(case["gold"])]
        answer = {"boundary": rings[0], "cutouts": rings[1:]}
        if mask:
            size = case["imageSize"]
            pixels = rasterize(
                [(polygon_of(answer), 255)], (size["height"], size["width"]), dtype="uint8"
            )
            Image.fromarray(pixels).convert(mask).save(folder / "mask.png")
            answer = {"maskPath": "mask.png"}
        rows, lines = [], []
        for number in range(count):
            (folder / f"{number}.json").write_text(
                json.dumps(case | {"caseId": str(number), "site": number})
            )
            rows.append({"metadataPath": f"{number}.json"})
            address = {"caseId": str(number), "task": "click_connected_polygon"}
            lines.append(address | {"track": "hybrid_production"} | answer)
        self.manifest.write_text("\n".join(map(json.dumps, rows)))
        self.predictions.write_text("\n".join(map(json.dumps, lines)))

    def ours(self, workers: int = 1) -> Callable[[], float]:
        return lambda: (
            pavebench.score_manifest(
                self.manifest, self.predictions, allow_guide=True, workers=workers
            ).summary.mean_iou
        )

    def plain(self) -> float:
        ious = []
        for line in map(json.loads, self.predictions.read_text().splitlines()):
            case = json.loads((self.folder / f"{line['caseId']}.json").read_text())
            if "maskPath" in line:
                ious.append(plain_mask(case, self.folder / line["maskPath"]))
            else:
                ious.append(plain_polygon(case, line)[0])
        return float(np.mean(ious))


def generated_lot() -> dict:
    """A wavy outline with 30 islands, on an image of the Justice lot's size."""
    angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    radii = 600 + 40 * np.sin(17 * angles)
    boundary = np.column_stack([690 + radii * np.cos(angles), 800 + radii * np.sin(angles)])
    centres = [(390 + 150 * (n % 5), 450 + 140 * (n // 5)) for n in range(30)]
    islands = [shapely.LineString([(x, y), (x + 9, y + 60)]).buffer(12, 3) for x, y in centres]
    return {
        "imageSize": {"width": 1387, "height": 1608},
        "resolutionMetersPerPixel": 0.17,
        "gold": {
            "boundary": boundary.tolist(),
            "cutouts": [shapely.get_coordinates(each).tolist() for each in islands],
        },
        "clicks": [{"x": 760, "y": 800}],
    }


def lot(side: int) -> dict:
    """The case, stretched to a square image if `side` is given."""
    case = json.loads(JUSTICE.read_text(encoding="utf-8")) if JUSTICE.exists() else generated_lot()
    if side:
        scale = side / np.array([case["imageSize"]["width"], case["imageSize"]["height"]])
        boundary, *cutouts = ((ring * scale).tolist() for ring in rings_of(case["gold"]))
        x, y = scale * (case["clicks"][0]["x"], case["clicks"][0]["y"])
        case |= {"gold": {"boundary": boundary, "cutouts": cutouts}, "clicks": [{"x": x, "y": y}]}
        case |= {"imageSize": {"width": side, "height": side}, "imagery": {}}
        case["resolutionMetersPerPixel"] /= float(np.sqrt(scale.prod()))
    return case


def rings_of(shape: dict) -> list:
    return [shape["boundary"], *shape["cutouts"]]


def polygon_of(shape: dict) -> shapely.Polygon:
    return shapely.Polygon(shape["boundary"], shape["cutouts"])


def plain_polygon(case: dict, prediction: dict) -> tuple[float, bool, int, bool]:
    gold, predicted = polygon_of(case["gold"]), polygon_of(prediction)
    iou = gold.intersection(predicted).area / gold.union(predicted).area
    holes = shapely.union_all([shapely.Polygon(ring) for ring in prediction["cutouts"]])
    islands = map(shapely.Polygon, case["gold"]["cutouts"])
    found = sum(island.intersection(holes).area >= island.area / 2 for island in islands)
    click = shapely.Point(case["clicks"][0]["x"], case["clicks"][0]["y"])
    return iou, predicted.is_valid, found, predicted.covers(click)


def plain_mask(case: dict, path: Path) -> float:
    with Image.open(path) as image:
        predicted = np.asarray(image) >= 128
    gold = rasterize([polygon_of(case["gold"])], predicted.shape, dtype="uint8").view(bool)
    return np.count_nonzero(gold & predicted) / np.count_nonzero(gold | predicted)


def speed(root: Path) -> None:
    workloads = {
        "Polygon": (Workload(root / "polygon", 100), 2),
        "Mask, 1387 × 1608": (Workload(root / "mask", 40, mask="L"), 1.5),
        "Mask, 4096²": (Workload(root / "large", 10, mask="L", side=4096), 1.5),
    }
    rows = []
    for name, (work, limit) in workloads.items():
        if abs(work.ours()() - work.plain()) > 1e-4:
            raise SystemExit(f"{name}: the plain script gives another IoU")
        plain, one, two = (
            1000 * taken / work.count
            for taken in best_seconds(work.plain, work.ours(), work.ours(workers=2))
        )
        ratio = bounded(f"pavebench, {name}: times the plain script", one / plain, at_most=limit)
        bounded(f"pavebench, {name}: gain of two threads", one / two, at_least=1.4)
        rows.append([name, f"{plain:.1f} ms", f"{one:.1f} ms", f"{ratio:.2f}", f"{two:.1f} ms"])
    print_table(
        ["Per case", "Plain script", "Ours", "Times the plain script", "Ours, two threads"], rows
    )


def importing(root: Path, count: int = 1000, distinct: int = 20) -> None:
    """Tiles of a photograph-like image, with the lot as class 2 among three others."""
    rng = np.random.default_rng(0)
    classes = rasterize([(polygon_of(lot(0)["gold"]), 2)], (1608, 1387), fill=1, dtype="uint8")
    images, labels = root / "images", root / "labels"
    images.mkdir(), labels.mkdir()
    for number in range(count):
        image, mask = images / f"{number}.png", labels / f"{number}.png"
        if number >= distinct:
            shutil.copyfile(images / f"{number % distinct}.png", image)
            shutil.copyfile(labels / f"{number % distinct}.png", mask)
            continue
        top, left = rng.integers(100, 850, 2)
        tile = classes[top : top + 512, left : left + 512]
        Image.fromarray(tile).save(mask)
        grain = rng.normal(0, 4, (512, 512, 1)) + rng.normal(0, 1, (512, 512, 3))
        Image.fromarray((170 - 45.0 * tile[..., None] + grain).astype(np.uint8)).save(image)

    def decode() -> None:
        for path in (*images.iterdir(), *labels.iterdir()):
            with Image.open(path) as picture:
                picture.load()

    def ours() -> None:
        out = tempfile.mkdtemp(dir=root)
        pavebench.import_dataset(images, labels, out, class_ids=[2], gsd=0.17)

    plain, taken = seconds(decode), seconds(ours)
    ratio = bounded("pavebench, import: times the decoding", taken / plain, at_most=3)
    print_table(
        ["Importing", "Decoding alone", "Ours", "Times the decoding"],
        [
            [
                f"{count:,} PNG images and masks of 512²",
                f"{plain:.1f} s",
                f"{taken:.1f} s",
                f"{ratio:.2f}",
            ]
        ],
    )


def mosaic_peak(folder: Path, side: int = 2000, across: int = 10) -> float:
    """`across`² cases, which together cover one GeoTIFF that answers them all."""
    folder.mkdir()
    case, rows = lot(side), []
    shifted = shapely.transform(polygon_of(case["gold"]), lambda points: points + SHIFT)
    pixels = rasterize([(shifted, 255)], (side, side), dtype="uint8")
    place = rasterio.Affine(0.125, 0, 430_000, 0, -0.125, 4_600_000)
    layout = {"crs": "EPSG:32616", "transform": place, "tiled": True, "compress": "deflate"}
    size = side * across
    with rasterio.open(
        folder / "m.tif", "w", "GTiff", size, size, 1, dtype="uint8", **layout
    ) as file:
        for number in range(across**2):
            top, left = (side * each for each in divmod(number, across))
            file.write(pixels, 1, window=((top, top + side), (left, left + side)))
            transform = (0.125, 0, 430_000 + left / 8, 0, -0.125, 4_600_000 - top / 8)
            placed = {
                "resolutionMetersPerPixel": 0.125,
                "imagery": {"crs": "EPSG:32616", "transform": transform},
            }
            (folder / f"{number}.json").write_text(
                json.dumps(case | placed | {"caseId": number, "site": number})
            )
            rows.append({"metadataPath": f"{number}.json", "tasks": ["semantic_mask"]})
    line = {
        "caseId": "*",
        "task": "semantic_mask",
        "track": "pure_segmentation",
        "maskPath": "m.tif",
    }
    (folder / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "predictions.jsonl").write_text(json.dumps(line))
    peak = peak_of(folder, "--output", folder / "scores.json")
    if pavebench.load_scores(folder / "scores.json").summary.passes != across**2:
        raise SystemExit("the mosaic does not answer every case")
    return peak


def peak_of(folder: Path, *flags: str | Path) -> float:
    files = ["--manifest", folder / "manifest.jsonl", "--predictions", folder / "predictions.jsonl"]
    return peak_megabytes(
        [sys.executable, "-m", "pavebench", "score-manifest", "--allow-guide", *files, *flags]
    )


def scale(root: Path) -> None:
    few, many = Workload(root / "few", 100), Workload(root / "many", 1000)
    short, long = best_seconds(few.ours(), many.ours(), repeats=2)
    growth = bounded("pavebench, 1,000 polygons over 100", long / short, at_most=12)
    rows = [["Time of 1,000 polygons over that of 100", f"{growth:.1f}×"]]
    hundred = Workload(root / "hundred", 100, mask="L", side=9000)
    for name, work, workers in (
        ("one 9000² mask", Workload(root / "one", 1, mask="L", side=9000), 1),
        ("100 such masks, one worker", hundred, 1),
        ("100 such masks, two workers", hundred, 2),
        ("one 9000² mask saved as RGB", Workload(root / "rgb", 1, mask="RGB", side=9000), 1),
    ):
        peak = peak_of(work.folder, "--workers", str(workers))
        bounded(f"pavebench, MB for {name}", peak, at_most=500 * workers)
        rows.append([f"Peak memory, {name}", f"{peak:.0f} MB"])
    peak = bounded("pavebench, MB for the mosaic", mosaic_peak(root / "mosaic"), at_most=500)
    rows.append(["Peak memory, 100 cases against one 20,000² GeoTIFF", f"{peak:.0f} MB"])
    print_table(["Scale", "Measured"], rows)


def main() -> None:
    outline = "the real Justice outline" if JUSTICE.exists() else "a generated outline"
    print(
        f"Each case is {outline}, with 30 islands, against a copy that is shifted by 1.6 px. "
        "Ours is `score_manifest` on one thread, from files to intervals, with every metric. The "
        "plain script reads the same files. For a polygon it checks validity, IoU, islands and the "
        "click with shapely. For a mask it decodes the file, draws the gold with rasterio and "
        "takes the IoU. Scoring times are the best of 5 warm runs, the import is timed once on "
        "generated images, and memory is the peak of the whole command.\n"
    )
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))
        importing(Path(folder))
        scale(Path(folder))


if __name__ == "__main__":
    main()
