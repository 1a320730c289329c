"""sospa-eval's speed and memory targets."""

import gc
import json
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

from measure import DATA, best_seconds, met, peak_megabytes, print_table, seconds

import sospa_eval as se
from sospa_eval import demo

VALIDATION_SCENES = 6019
MEMORY_TARGET_MB = 1500
# Settings, the target in Y, and the original evaluator's time in Y where it was measured.
RUNS = {
    "SOSPA": (se.Settings(metric="sospa"), 5, 240),
    "Chamfer": (se.Settings(metric="chamfer"), 3, 52),
    "Fréchet": (se.Settings(metric="frechet"), 2.5, 140),
    "MapTR protocol": (se.Settings(protocol="maptr"), 6, None),
    "StreamMapNet protocol": (se.Settings(protocol="streammapnet"), 6, None),
}
SOSPA = RUNS["SOSPA"][0]

Files = tuple[Path, Path]


def score(files: Files, settings: se.Settings, workers: int = 0) -> None:
    se.evaluate(*files, settings, workers=workers).scores()


def yardstick(files: Files) -> None:
    gc.disable()
    try:
        with files[1].open(encoding="utf-8") as file:
            json.load(file)
    finally:
        gc.enable()


def sample(folder: Path) -> tuple[str, Files]:
    real = DATA / "sospa-eval"
    if real.is_dir():
        files = real / "av2_60x30_gts.pkl", real / "av2_60x30_generated_preds.json"
        return "96 Argoverse 2 scenes with 100 generated predictions each", files
    demo.write_example(folder)
    files = folder / "gts.json", folder / "baseline.json"
    return "the demo's scenes (the targets are set for Argoverse 2, which is absent here)", files


def repeated(files: Files, scenes: int, folder: Path) -> Files:
    """The sample over and over, under new tokens and sharing no objects."""
    truth, results = se.read_truth(files[0]), json.loads(files[1].read_bytes())["results"]
    tokens = list(truth)
    drawn = {f"{index}": tokens[index % len(tokens)] for index in range(scenes)}
    gts, preds = folder / f"gts-{scenes}.pkl", folder / f"preds-{scenes}.json"
    copies = {new: pickle.loads(pickle.dumps(truth[old])) for new, old in drawn.items()}
    gts.write_bytes(pickle.dumps(copies))
    texts = {token: json.dumps(results[token], separators=(",", ":")) for token in tokens}
    body = ",".join(f'"{new}":{texts[old]}' for new, old in drawn.items())
    preds.write_text(f'{{"results":{{{body}}}}}', encoding="utf-8")
    return gts, preds


def command(files: Files, folder: Path, *flags: str) -> list[str | Path]:
    paths = ["--gts", files[0], "--preds", files[1], "--output", folder / "result.json"]
    return [sys.executable, "-m", "sospa_eval", "evaluate", "--roi-size", "60x30", *paths, *flags]


def run(arguments: list[str | Path], **variables: str) -> None:
    subprocess.run(arguments, check=True, capture_output=True, env=os.environ | variables)


def print_speeds(description: str, files: Files) -> None:
    jobs = [partial(score, files, settings) for settings, _, _ in RUNS.values()]
    y, *times = best_seconds(partial(yardstick, files), *jobs, repeats=9)
    print(
        f"Scoring {description}: warm, on one thread, reading both files included, best of 9. "
        f"Y is `json.load` of the predictions with the garbage collector off, {y * 1e3:.0f} ms "
        "here. The original's figures were measured once, separately.\n"
    )
    print_table(
        ["Run", "Measured", "Original", "Target", "Met", "Aim of 1 Y met"],
        [
            [
                name,
                f"{time / y:.2f} Y",
                f"{original} Y" if original else "",
                f"≤ {target} Y",
                met(time <= target * y),
                met(time <= y),
            ]
            for (name, (_, target, original)), time in zip(RUNS.items(), times, strict=True)
        ],
    )


def print_scaling(files: Files, folder: Path) -> None:
    tenth, full = (repeated(files, n, folder) for n in (VALIDATION_SCENES // 10, VALIDATION_SCENES))
    small, one, two = best_seconds(
        partial(score, tenth, SOSPA),
        partial(score, full, SOSPA),
        partial(score, full, SOSPA, workers=2),
        repeats=2,
    )
    rows = [
        ["SOSPA, two threads against one", f"{one / two:.2f}x", "≥ 1.4x", met(one >= 1.4 * two)],
        ["SOSPA, ten times the scenes", f"{one / small:.1f}x", "≤ 12x", met(one <= 12 * small)],
    ]
    for metric in ("sospa", "chamfer"):
        arguments = command(full, folder, "--metric", metric, "--workers", "2")
        run(command(files, folder, "--metric", metric))  # compiles the intervals' kernel
        peak = peak_megabytes(arguments)
        name = f"`evaluate --metric {metric}`"
        target = f"≤ {MEMORY_TARGET_MB} MB"
        rows.append(
            [f"{name}, peak memory", f"{peak:.0f} MB", target, met(peak <= MEMORY_TARGET_MB)]
        )
        rows.append([f"{name}, start to end", f"{seconds(partial(run, arguments)):.1f} s", "", ""])
    print(
        f"The same scenes repeated to {VALIDATION_SCENES:,}, the size of nuScenes' validation "
        "split. The commands use two threads, and include intervals and the result file.\n"
    )
    print_table(["Check", "Measured", "Target", "Met"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        folder = Path(name)
        description, files = sample(folder)
        print_speeds(description, files)
        print_scaling(files, folder)


if __name__ == "__main__":
    main()
