"""Whole-process times of the robometrics commands, their growth, and their refusals."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from measure import DATA, best_seconds, met, peak_megabytes, peer_environment, print_table, seconds

from robometrics import Evaluator, ape, compare_paired, evaluate_files, limits, load_poses

OURS = Path(sysconfig.get_path("scripts")) / "robometrics"
KITTI = [DATA / "robometrics" / "slam" / f"KITTI_00_{name}.txt" for name in ("gt", "ORB")]
EXPECT_REFUSAL = "import sys; from robometrics.cli import main; sys.exit(main(sys.argv[1:]) != 2)"

Job = Callable[[], object]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(
            "### Commands\n\n"
            "Whole processes, best of seven, taking turns with robometrics 0.3.1 and evo 1.38.1, "
            "each in an environment of its own. `compare A B [--format F]` does not load typer; "
            "with other options it does, and starts more slowly.\n"
        )
        print_table(["Work", "Ours", "Peer", "Speed-up", "Target", "Met"], beside_peers(folder))
        print("Reading included, best of three, on generated data.\n")
        print_table(
            ["Work", "Time", "At ten times the size", "Growth", "Met (12x)"], growth(folder)
        )
        print("Input past a limit, as a whole process; the target is under 2 s and 2 GB.\n")
        print_table(["Input", "Refused after", "Peak memory", "Met"], refusals(folder))


def beside_peers(folder: Path) -> Iterator[list[str]]:
    original = peer_environment("robometrics", "robometrics==0.3.1") / "robometrics"
    evo_ape = peer_environment("evo", "evo==1.38.1") / "evo_ape"
    results = [folder / "a.json", folder / "b.json"]
    for path, result in zip(results, scored_pair(1000), strict=True):
        result.save(path)
    races = {
        "`compare`, 1,000 samples": ([OURS, "compare", *results], [original, "compare", *results]),
        "`ape --align se3`, KITTI 00": (
            [OURS, "ape", *KITTI, "--format", "kitti", "--align", "se3", "--output", folder / "c"],
            [evo_ape, "kitti", *KITTI, "--align"],
        ),
    }
    environment = os.environ | {"HOME": str(folder)}  # evo writes its settings there
    for work, commands in races.items():
        run = partial(subprocess.run, check=True, capture_output=True, env=environment)
        ours, peer = best_seconds(*(partial(run, command) for command in commands), repeats=7)
        ratio = peer / ours
        yield [work, f"{ours:.3f} s", f"{peer:.3f} s", f"{ratio:.1f}x", "1.5x", met(ratio >= 1.5)]


def growth(folder: Path) -> Iterator[list[str]]:
    cases = {
        "`evaluate_files`, two CSV tables of 1,000 x 30 steps": (long_table_job, 1000),
        "`ape`, two TUM files of 20,000 poses": (pose_job, 20_000),
        "`compare_paired`, 10,000 samples": (paired_job, 10_000),
    }
    for work, (make_job, size) in cases.items():
        small, large = best_seconds(make_job(folder, size), make_job(folder, 10 * size), repeats=3)
        ratio = large / small
        yield [work, f"{small:.3f} s", f"{large:.3f} s", f"{ratio:.1f}x", met(ratio <= 12)]


def refusals(folder: Path) -> Iterator[list[str]]:
    with (folder / "long.csv").open("wb") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    with zipfile.ZipFile(folder / "huge.npz", "w") as archive, archive.open("a.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 2)}
        np.lib.format.write_array_header_1_0(file, header)
    (folder / "deep.json").write_text("[" * 10**7)
    (folder / "many.txt").write_text("0 0 0 0 0 0 0 1\n" * (limits.MAX_POSES + 1))
    write_oversized_bag(folder / "dense.bag")
    inputs = {
        "CSV of 256 MiB": "long.csv",
        "`.npz` that declares 16 GB": "huge.npz",
        "JSON nested ten million deep": "deep.json",
        "Five million and one poses": "many.txt",
        "ROS bag with a chunk of 256 MiB": "dense.bag",
    }
    for label, name in inputs.items():
        path = folder / name
        arguments = [
            "evaluate",
            "--pred",
            path,
            "--gt",
            path,
            "--metrics",
            "ade",
            "--output",
            folder / "c",
        ]
        command = [sys.executable, "-c", EXPECT_REFUSAL]
        command += ["ape", path, path] if name.endswith((".txt", ".bag")) else arguments
        time = seconds(partial(subprocess.run, command, check=True, capture_output=True))
        peak = peak_megabytes(command)
        yield [label, f"{time:.2f} s", f"{peak:.0f} MB", met(time < 2 and peak < 2000)]


def write_oversized_bag(path: Path) -> None:
    from rosbags.rosbag1 import Writer
    from rosbags.typesys import Stores, get_typestore

    writer, store = Writer(path), get_typestore(Stores.ROS1_NOETIC)
    writer.set_compression(Writer.CompressionFormat.LZ4)
    with writer:
        connection = writer.add_connection("/odom", "nav_msgs/msg/Odometry", typestore=store)
        writer.write(connection, 1, bytes(limits.MAX_CHUNK_BYTES))


def scored_pair(count: int) -> list:
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(count, 12, 2))
    return [
        Evaluator().evaluate_dataset(
            predictions=truth + rng.normal(0, spread, truth.shape),
            ground_truths=truth,
            metrics=["ade", "fde"],
            thresholds={"ade": 1},
            sample_ids=range(count),
            groups=np.arange(count) // 10,
        )
        for spread in (0.2, 0.1)
    ]


def long_table_job(folder: Path, count: int) -> Job:
    path, rows = folder / f"{count}.csv", np.arange(count * 30)
    table = np.column_stack([rows // 30, rows % 30, np.sin(rows), np.cos(rows)])
    np.savetxt(path, table, "%d,%d,%.4f,%.4f", header="id,step,x,y", comments="")
    return partial(evaluate_files, path, path, metrics=["ade", "fde"])


def pose_job(folder: Path, count: int) -> Job:
    path, positions = folder / f"{count}.txt", np.random.default_rng(0).normal(size=(count, 3))
    upright = np.tile([0, 0, 0, 1], (count, 1))
    np.savetxt(path, np.column_stack([np.arange(count) / 100, positions, upright]), "%.4f")
    return lambda: ape(load_poses(path), load_poses(path), align="se3")


def paired_job(_: Path, count: int) -> Job:
    return partial(compare_paired, *scored_pair(count))


if __name__ == "__main__":
    main()
