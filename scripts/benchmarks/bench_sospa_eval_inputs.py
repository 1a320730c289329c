"""Generated drives and OpenLane-V2 frames, of the sizes that real models write."""

import json
import pickle
from pathlib import Path

import numpy as np

PREDICTIONS, POINTS = 100, 20
CROSSING, DIVIDER, BOUNDARY = range(3)  # StreamMapNet's ids


def write_drives(folder: Path, drives: int, frames: int) -> None:
    """Write the truth, its tracks, an infos file, a submission, and its best lines with ids."""
    rng = np.random.default_rng(0)
    truth, results, tracks, infos, with_ids = {}, {}, {}, [], []
    for drive in (f"drive{n}" for n in range(drives)):
        world = _street(rng, length=3 * frames)
        tracks[drive] = {"instance_ids": []}
        for frame in range(frames):
            token, x = f"{drive}-{frame}", 3.0 * frame
            cut = ((n, label, np.clip(line - (x, 0), -30, 30)) for n, (label, line) in world)
            seen = [each for each in cut if np.ptp(each[2][:, 0]) > 2]
            truth[token] = {c: [line for _, label, line in seen if label == c] for c in range(3)}
            ids = {c: dict(enumerate(n for n, label, _ in seen if label == c)) for c in range(3)}
            tracks[drive]["instance_ids"].append(ids)
            pose = {"e2g_rotation": np.eye(3), "e2g_translation": np.array([x, 0, 0])}
            infos.append({"token": token, "scene_name": drive, **pose})
            found = [_evenly(line) + rng.normal(0, 0.3, 2) for _, _, line in seen]
            best = {
                "vectors": np.round(found, 2),
                "scores": rng.uniform(0.41, 1, len(seen)),
                "labels": np.array([label for _, label, _ in seen]),
            }
            place = {"scene_name": drive, "local_idx": frame, "meta": {"token": token}}
            with_ids.append(best | place | {"global_ids": [n for n, _, _ in seen]})
            count = PREDICTIONS - len(seen)
            starts = rng.uniform((-24, -12), (12, 12), (count, 2))
            strays = np.linspace(starts, starts + rng.uniform((4, -3), (18, 3), (count, 2)), POINTS)
            rest = strays.swapaxes(0, 1).round(2), rng.random(count) * 0.39, rng.choice(3, count)
            results[token] = {
                n: np.concatenate([best[n], rest[k]]).tolist() for k, n in enumerate(best)
            }
    for name, content in {"gts": truth, "tracks": tracks, "infos": infos, "ids": with_ids}.items():
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(content))
    (folder / "preds.json").write_text(json.dumps({"results": results}, separators=(",", ":")))


def write_lanes(folder: Path, frames: int, lanes: int, boxes: int) -> None:
    """Write the truth and a submission. A frame has 30 true lanes and 5 true boxes."""
    rng = np.random.default_rng(0)
    truth, results = {}, {}
    for frame in range(frames):
        starts = [(x, y, 0) for x in range(-50, 50, 20) for y in range(-9, 9, 3)]
        true_lanes = np.array([np.linspace(n, np.add(n, (20, 0, 0)), 11) for n in starts])
        true_boxes = np.cumsum(
            rng.uniform([[0, 0], [20, 20]], [[1500, 900], [80, 80]], (5, 2, 2)), 1
        )
        attributes = rng.integers(13, size=5).tolist()
        key = ("val", str(frame // 32), str(frame))
        truth[key] = {
            "annotation": {
                "lane_centerline": [{"points": n.astype("f4")} for n in true_lanes],
                "traffic_element": [
                    {"points": n.astype("f4"), "attribute": a}
                    for n, a in zip(true_boxes, attributes, strict=True)
                ],
                "topology_lclc": np.eye(30, k=6, dtype="i1"),
                "topology_lcte": np.eye(30, 5, dtype="i1"),
            }
        }

        def guess(index: int, points: np.ndarray, noise: float) -> dict[str, object]:
            moved = points + rng.normal(0, noise, points.shape[1])
            return {
                "id": index,
                "points": moved.astype("f4"),
                "confidence": np.float32(rng.random()),
            }

        results[key] = {
            "predictions": {
                "lane_centerline": [guess(n, true_lanes[n % 30], 1) for n in range(lanes)],
                "traffic_element": [
                    guess(n, true_boxes[n % 5], 20) | {"attribute": attributes[n % 5]}
                    for n in range(boxes)
                ],
                "topology_lclc": rng.random((lanes, lanes), "f4") ** 9,
                "topology_lcte": rng.random((lanes, boxes), "f4") ** 9,
            }
        }
    (folder / "lanes-gts.pkl").write_bytes(pickle.dumps(truth))
    (folder / "lanes-preds.pkl").write_bytes(pickle.dumps({"results": results}))


def _street(rng: np.random.Generator, length: float) -> list[tuple[int, tuple[int, np.ndarray]]]:
    """Numbered lines of a straight street, which a crossing interrupts every 36 m."""
    lines = []
    for x in np.arange(-70, length + 36, 36) + rng.uniform(0, 9):
        corners = np.array([[x, -7], [x + 4, -7], [x + 4, 7], [x, 7], [x, -7]])
        lines.append((CROSSING, corners))
        for y in (-14, -3.5, 0, 3.5, 14):
            line = np.linspace((x + 5, y), (x + 35, y), 8)
            lines.append((BOUNDARY if abs(y) > 7 else DIVIDER, line))
    return list(enumerate(lines))


def _evenly(line: np.ndarray) -> np.ndarray:
    along = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    places = np.linspace(0, along[-1], POINTS)
    return np.column_stack([np.interp(places, along, axis) for axis in line.T])
