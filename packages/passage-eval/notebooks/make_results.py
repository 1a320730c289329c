"""Make the stored results that the second notebook reads: `python make_results.py`."""

import shutil
import tempfile
from pathlib import Path

from passage_eval import build_dataset, run_requests, score_run_artifact, write_sample_dem

RESULTS = Path(__file__).parent / "results"
PLANNERS = {"greedy": "GreedyToGoalPlanner", "random": "RandomPolicyPlanner"}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        dem = write_sample_dem(folder / "terrain.tif")
        build_dataset(dem, folder / "tasks", resolution=64, n_samples=128, splits="validation")
        RESULTS.mkdir(exist_ok=True)
        for name, planner in PLANNERS.items():
            spec = {
                "method_name": name,
                "family": "classical",
                "architecture": name,
                "inference": f"passage_eval.baselines:{planner}",
                "dataset_path": str(folder / "tasks"),
                "resolution": 64,
                "n_samples": 128,
                "measure_latency": False,
            }
            seed_folders = run_requests(spec, folder / name)
            score_run_artifact(folder / name)
            for seed in seed_folders:
                shutil.copyfile(seed / "per_sample.npz", RESULTS / f"{name}-{seed.name}.npz")


if __name__ == "__main__":
    main()
