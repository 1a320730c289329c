"""robometrics beside version 0.3.1 and beside plain NumPy."""

import json
import subprocess
from collections.abc import Callable
from functools import partial
from typing import Any

import bench_robometrics_commands
import bench_robometrics_workloads
import numpy as np
from bench_robometrics_workloads import timed_run, workloads
from measure import best_seconds, bounded, peer_environment, print_table

Arguments = dict[str, Any]
ROUNDS = 2
MOST_GROWTH = 12


def lengths(offsets: Any) -> Any:
    """Several times faster than `np.linalg.norm` on two coordinates."""
    return np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)


def plain_errors(arguments: Arguments) -> list[float]:
    offsets = np.asarray(arguments["predictions"]) - np.asarray(arguments["ground_truths"])
    errors = lengths(offsets)
    return [errors.mean(), errors[:, -1].mean()]


def plain_modes(arguments: Arguments) -> list[float]:
    errors = lengths(arguments["predictions"] - arguments["ground_truths"][:, None])
    final = errors[..., -1].min(axis=1)
    return [errors.mean(axis=2).min(axis=1).mean(), final.mean(), (final > 2).mean()]


ROWS: dict[str, tuple[str, int, Callable[[Arguments], list[float]] | None]] = {
    "stacked": ("10,000 paths, stacked: `ade`, `fde`", 40, plain_errors),
    "lists": ("The same as lists of arrays", 20, plain_errors),
    "modes": ("10,000 × 6 modes, stacked: `min_ade`, `min_fde`, `miss_rate`", 20, plain_modes),
    "actors": (
        "1,000 paths × 8 actors: `collision_rate`, `min_distance_to_actors`, `offroad_rate`, "
        "`soft_ttc`",
        30,
        None,
    ),
}


def original_times() -> dict[str, tuple[float, list[float]]]:
    """The original's best time and its values, by workload."""
    python = peer_environment("robometrics", "robometrics==0.3.1") / "python"
    names = list(ROWS) * ROUNDS
    output = subprocess.check_output(
        [python, "-I", bench_robometrics_workloads.__file__], input="\n".join(names), text=True
    )
    runs = list(zip(names, map(json.loads, output.splitlines()), strict=True))
    return {name: min(run for of, run in runs if of == name) for name in ROWS}


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f} ms"


def print_speed() -> None:
    original, rows = original_times(), []
    for name, arguments in workloads().items():
        title, target, plain = ROWS[name]
        theirs, values = original[name]
        np.testing.assert_allclose(timed_run(arguments)[1], values, rtol=1e-9)
        jobs = [partial(job, arguments) for job in (timed_run, plain) if job]
        ours, *numpy = best_seconds(*jobs, repeats=9)
        if plain:
            np.testing.assert_allclose(plain(arguments), values, rtol=1e-9)
        times = [milliseconds(ours), milliseconds(theirs), *map(milliseconds, numpy), "-"][:3]
        ratio = bounded(f"robometrics {name}, speed-up", theirs / ours, at_least=target)
        rows.append([title, *times, f"{ratio:.0f}×"])
    print(
        "`evaluate_dataset` on generated paths of 60 steps, best of several warm runs; all sides "
        "must give the same values. Ours includes checking the input and taking a SHA-256 "
        "fingerprint of the truth; plain NumPy is the bare arithmetic, with neither.\n"
    )
    header = ["Work", "Ours", "robometrics 0.3.1", "Plain NumPy", "Speed-up"]
    print_table(header, rows)


def print_scaling() -> None:
    small, large, rows = workloads(), workloads(scale=10), []
    for name, (title, _, _) in ROWS.items():
        jobs = (partial(timed_run, each[name]) for each in (small, large))
        before, after = best_seconds(*jobs, repeats=3)
        growth = bounded(f"robometrics {name}, growth", after / before, at_most=MOST_GROWTH)
        rows.append([title, milliseconds(after), f"{growth:.1f}×"])
    print_table(["Ten times the samples", "Ours", "Growth"], rows)


def main() -> None:
    print_speed()
    print_scaling()
    bench_robometrics_commands.main()


if __name__ == "__main__":
    main()
