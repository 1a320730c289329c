"""pavebench against plain shapely and rasterio scripts, on the real Justice outline."""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import shapely
from measure import DATA, best_seconds, met, peak_megabytes, print_table
from PIL import Image
from rasterio.features import rasterize

import pavebench

JUSTICE = DATA / "pavebench/dataset/v0/cases/pb_us_il_justice_registered/metadata.json"
SHIFT = (1.37, -0.82)


class Workload:
    """`count` distinct cases of the Justice lot, each with a slightly shifted prediction."""

    def __init__(self, folder: Path, count: int, *, mask: str = "", side: int = 0) -> None:
        folder.mkdir()
        self.folder, self.count = folder, count
        self.manifest, self.predictions = folder / "manifest.jsonl", folder / "predictions.jsonl"
        case = justice(side)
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
            (folder / f"{number}.json").write_text(json.dumps(case | {"caseId": str(number)}))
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

    def peak(self, workers: int) -> float:
        files = ["--manifest", self.manifest, "--predictions", self.predictions]
        command = [sys.executable, "-m", "pavebench", "score-manifest", "--allow-guide", *files]
        return peak_megabytes([*command, "--workers", str(workers)])


def justice(side: int) -> dict:
    """The case, stretched to a square image if `side` is given."""
    case = json.loads(JUSTICE.read_text(encoding="utf-8"))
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
        "Justice polygon": (Workload(root / "polygon", 100), 2),
        "Justice mask, 1387 × 1608": (Workload(root / "mask", 40, mask="L"), 4),
        "Mask, 4096²": (Workload(root / "large", 10, mask="L", side=4096), 4),
    }
    against_plain, threads = [], []
    for name, (work, limit) in workloads.items():
        if abs(work.ours()() - work.plain()) > 1e-4:
            raise SystemExit(f"{name}: the plain script gives another IoU")
        plain, one, two = (
            1000 * seconds / work.count
            for seconds in best_seconds(work.plain, work.ours(), work.ours(workers=2))
        )
        ratio, gain = one / plain, one / two
        against_plain.append(
            [
                name,
                f"{one:.1f} ms",
                f"{plain:.1f} ms",
                f"{ratio:.2f} B",
                f"≤ {limit} B",
                met(ratio <= limit),
            ]
        )
        threads.append([name, f"{two:.1f} ms", f"{gain:.2f}×", "≥ 1.4×", met(gain >= 1.4)])
    print_table(
        ["A case, one thread", "Ours", "Plain script (B)", "Ratio", "Target", "Met"], against_plain
    )
    print_table(["A case, two threads", "Ours", "Gain on one", "Target", "Met"], threads)


def scale(root: Path) -> None:
    few, many = Workload(root / "few", 100), Workload(root / "many", 1000)
    short, long = best_seconds(few.ours(), many.ours(), repeats=2)
    rows = [
        [
            "Time of 1,000 polygons over 100",
            f"{long / short:.1f}×",
            "≤ 12×",
            met(long <= 12 * short),
        ]
    ]
    hundred = Workload(root / "hundred", 100, mask="L", side=9000)
    for name, work, workers in (
        ("one 9000² mask", Workload(root / "one", 1, mask="L", side=9000), 1),
        ("100 such masks, one worker", hundred, 1),
        ("100 such masks, two workers", hundred, 2),
        ("one 9000² mask saved as RGB", Workload(root / "rgb", 1, mask="RGB", side=9000), 1),
    ):
        peak, limit = work.peak(workers), 500 * workers
        rows.append([f"Peak memory, {name}", f"{peak:.0f} MB", f"≤ {limit} MB", met(peak <= limit)])
    print_table(["Scale", "Measured", "Target", "Met"], rows)


def main() -> None:
    print(
        "Each case is the real Justice outline (30 islands) against a copy shifted by 1.6 px. "
        "Ours is `score_manifest` from files to pooled intervals, with every metric on. The plain "
        "script reads the same files: shapely validity, IoU, cutouts and click for a polygon; "
        "decoding, rasterio's burn and IoU for a mask. Times are the best of 5 warm runs; memory "
        "is the whole command's peak.\n"
    )
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))
        scale(Path(folder))


if __name__ == "__main__":
    main()
