"""sospa-eval's speed and memory. Times are given beside that of loading the predictions."""

import gc
import io
import json
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from bench_sospa_eval_inputs import write_drives, write_lanes
from measure import DATA, best_seconds, bounded, peak_megabytes, print_table, seconds

import sospa_eval as se
from sospa_eval import cli
from sospa_eval.evaluation import batches, hints

VALIDATION_SCENES, FRAMES_PER_DRIVE = 6019, 40
# Settings, the bound, and the original evaluator's figure where it was measured.
RUNS = {
    "SOSPA": ({"metric": "sospa"}, 1.3, 240),
    "Chamfer": ({"metric": "chamfer"}, 3, 52),
    "Fréchet": ({"metric": "frechet"}, 2.5, 140),
    "MapTR protocol": ({"protocol": "maptr"}, 6, None),
    "StreamMapNet protocol": ({"protocol": "streammapnet"}, 6, None),
}
SOSPA = RUNS["SOSPA"][0]

Files = tuple[Path, Path]


def cpu_seconds(*jobs: Callable[[], object], repeats: int) -> list[float]:
    """Each job's least CPU time. Jobs take turns, so that drift affects all alike."""

    def timed(job: Callable[[], object]) -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    rounds = [[*map(timed, jobs)] for _ in range(repeats)]
    return [*map(min, zip(*rounds, strict=True))]


def score(files: Files, settings: dict[str, str], workers: int = 0) -> None:
    se.evaluate(*files, se.Settings(**settings), workers=workers).scores()


def load(path: Path) -> None:
    gc.disable()
    try:
        with path.open("rb") as file:
            (json if path.suffix == ".json" else pickle).load(file)
    finally:
        gc.enable()


def run_here(*arguments: str | Path) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        if cli.main([*map(str, arguments)]):
            raise RuntimeError(errors.getvalue())


def sample(folder: Path) -> tuple[str, Files]:
    real = DATA / "sospa-eval"
    if real.is_dir():
        files = real / "av2_60x30_gts.pkl", real / "av2_60x30_generated_preds.json"
        return "96 Argoverse 2 scenes with 100 generated predictions each", files
    (folder := folder / "sample").mkdir()
    write_drives(folder, drives=4, frames=24)
    return "96 generated scenes with 100 predictions each", (
        folder / "gts.pkl",
        folder / "preds.json",
    )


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


def percent_added_by_hints(files: Files, settings: dict[str, str]) -> float:
    """Timed from inside, as the difference of two whole runs is mostly noise."""
    spent = []

    def timing(module: object, name: str, finish: Callable[[Any], object] = lambda n: n) -> Any:
        function = getattr(module, name)

        def timed(*arguments: object) -> object:
            start = time.process_time()
            result = finish(function(*arguments))
            spent[-1] += time.process_time() - start
            return result

        return mock.patch.object(module, name, timed)

    def job() -> None:
        spent.append(0.0)
        score(files, settings)

    with (
        timing(hints, "scenes_to_sketch"),
        timing(batches, "sketch"),
        timing(hints, "about_alignment", list),
    ):
        (whole,) = cpu_seconds(job, repeats=9)
    return 100 * min(spent) / (whole - min(spent))


def print_hints(files: Files, folder: Path) -> None:
    fastest, more = RUNS["Fréchet"][0], repeated(files, 200, folder)
    usual, mirrored = (
        bounded(f"sospa-eval, % added by hints, {name}", percent_added_by_hints(*run), at_most=10)
        for name, run in {
            "usual": (files, fastest),
            "mirrored": (more, fastest | {"pred_axes": "x,-y"}),
        }.items()
    )
    print(
        "These times include looking for swapped classes, turned axes and offsets, which adds "
        f"{usual:.0f}% to the Fréchet run. It costs most when the predictions are mirrored, "
        f"because seven other axes are then tried: {mirrored:.0f}% on 200 scenes. It reads at most "
        "48 scenes, so its share falls as a run grows.\n"
    )


def print_speeds(description: str, files: Files) -> None:
    jobs = [partial(score, files, settings) for settings, _, _ in RUNS.values()]
    loading, *times = cpu_seconds(partial(load, files[1]), *jobs, repeats=9)
    ratios = {name: each / loading for name, each in zip(RUNS, times, strict=True)}
    print(
        f"The first table is for {description}. It gives the CPU time to read both files and score "
        "them, on one thread, in a process that has scored before. Each figure is the best of 9. "
        "It is given as a multiple of the time that Python's `json.load` needs for the predictions "
        f"alone, with the garbage collector off. That took {loading * 1e3:.0f} ms. The original "
        "evaluator was measured once, separately, on the Argoverse 2 scenes.\n"
    )
    print_table(
        ["Run", "sospa-eval, times `json.load`", "The original evaluator, times `json.load`"],
        [
            [
                name,
                f"{bounded(f'sospa-eval, {name}', ratios[name], at_most=bound):.2f}",
                original or "-",
            ]
            for name, (_, bound, original) in RUNS.items()
        ],
    )


def print_other_benchmarks(folder: Path) -> None:
    write_drives(folder, drives=6, frames=FRAMES_PER_DRIVE)
    write_lanes(folder, frames=200, lanes=200, boxes=100)
    tracks = ["--protocol=streammapnet", "--roi-size=60x30", "--consistency"]
    tracks += [f"--gts={folder / 'gts.pkl'}", f"--gt-tracks={folder / 'tracks.pkl'}"]
    infos = f"--groups={folder / 'infos.pkl'}"
    lanes = ["--protocol=openlanev2", f"--gts={folder / 'lanes-gts.pkl'}"]
    runs = {
        "C-mAP, ids given, about 14 lines per frame": (tracks, "ids.pkl", "preds.json", 240, 3),
        "C-mAP, 100 predictions per frame, tracked": (
            [*tracks, infos],
            "preds.json",
            "preds.json",
            240,
            12,
        ),
        "OpenLane-V2, 200 lanes and 100 boxes per frame": (
            lanes,
            "lanes-preds.pkl",
            "lanes-preds.pkl",
            200,
            10,
        ),
    }
    rows = []
    for name, (flags, preds, loaded, frames, bound) in runs.items():
        common = ["--workers=1", "--preds", folder / preds, "--output", folder / "result.json"]
        job = partial(run_here, "evaluate", *flags, *common)
        loading, ours = cpu_seconds(partial(load, folder / loaded), job, repeats=4)
        ratio = bounded(f"sospa-eval, {name}", ours / loading, at_most=bound)
        rows.append([name, frames, f"{ours / frames * 1e3:.1f} ms", f"{ratio:.1f}"])
    print(
        "The next table gives the whole `evaluate` command on generated frames, on one thread, in "
        "a process that has scored before. Each figure is the best of 4. For C-mAP, loading means "
        "`json.load` of a submission with 100 predictions per frame. For OpenLane-V2, it means "
        "`pickle.load` of the submission.\n"
    )
    print_table(["Run", "Frames", "CPU time per frame", "Times loading"], rows)


def print_scaling(files: Files, folder: Path) -> None:
    tenth, full = (repeated(files, n, folder) for n in (VALIDATION_SCENES // 10, VALIDATION_SCENES))
    jobs = (tenth, SOSPA), (full, SOSPA), (full, SOSPA, 2)
    small, one, two = best_seconds(*(partial(score, *each) for each in jobs), repeats=1)
    threads = bounded("sospa-eval, two threads", one / two, at_least=1.4)
    growth = bounded("sospa-eval, ten times the scenes", one / small, at_most=12)
    rows = [
        ["SOSPA, speed on two threads against one", f"{threads:.2f} times"],
        ["SOSPA, time for ten times the scenes", f"{growth:.1f} times"],
    ]
    results = folder / "a.json", folder / "b.json"
    for metric, result, more in (
        ("sospa", folder / "result.json", []),
        ("chamfer", results[0], []),
        ("chamfer", results[1], ["--pred-offset=0.1,0"]),
    ):
        flags = [
            "evaluate",
            "--roi-size=60x30",
            f"--metric={metric}",
            "--workers=2",
            *more,
            f"--output={result}",
        ]
        run_here(*flags, "--gts", files[0], "--preds", files[1])  # compiles the intervals' kernel
        command = [sys.executable, "-m", "sospa_eval", *flags, "--gts", full[0], "--preds", full[1]]
        name = f"`evaluate --metric {metric}`"
        if metric == "sospa" or more:
            took = seconds(partial(subprocess.run, command, check=True, capture_output=True))
            rows.append([f"{name}, start to end", f"{took:.1f} s"])
        else:
            peak = bounded(f"sospa-eval, {name}, MB", peak_megabytes(command), at_most=1500)
            rows.append([f"{name}, peak memory", f"{peak:.0f} MB"])
    groups = folder / "groups.json"
    groups.write_text(json.dumps({n: n // FRAMES_PER_DRIVE for n in range(VALIDATION_SCENES)}))
    compare = partial(run_here, "compare", *results)
    loading, *times = cpu_seconds(
        partial(load, full[1]), compare, partial(compare, "--groups", groups), repeats=2
    )
    for unit, took in zip(("scene", "drive"), times, strict=True):
        name = f"`compare` of two AP results by {unit}"
        ratio = bounded(f"sospa-eval, {name}", took / loading, at_most=1.5)
        rows.append(
            [f"{name}, CPU time", f"{took:.1f} s, {ratio:.2f} times `json.load` of one submission"]
        )
    print(
        f"For the last table, the scenes of the first are repeated to {VALIDATION_SCENES:,}, the "
        "size of nuScenes' validation split. `evaluate` runs in a new process on two threads, and "
        "includes the intervals and the result file. `compare` runs in a process that has "
        "compared before.\n"
    )
    print_table(["What", "Measured"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        folder = Path(name)
        description, files = sample(folder)
        print_speeds(description, files)
        print_hints(files, folder)
        print_other_benchmarks(folder)
        print_scaling(files, folder)


if __name__ == "__main__":
    main()
