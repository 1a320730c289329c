"""Readers of trajectories, datasets and poses. No file is ever run as code."""

from robometrics.errors import TrajectoryIOError
from robometrics.io.dataset import Dataset
from robometrics.io.dataset_files import load_dataset
from robometrics.io.forecasting import load_argoverse2, load_argoverse2_map, load_eth_ucy
from robometrics.io.pose_files import load_poses
from robometrics.io.poses import Poses
from robometrics.io.trajectories import (
    load_numpy,
    load_trajectory,
    load_trajectory_csv,
    load_trajectory_dir,
    load_trajectory_json,
    trajectory_to_json_records,
)

load_csv = load_trajectory_csv
load_json = load_trajectory_json

__all__ = [
    "Dataset",
    "Poses",
    "TrajectoryIOError",
    "load_argoverse2",
    "load_argoverse2_map",
    "load_csv",
    "load_dataset",
    "load_eth_ucy",
    "load_json",
    "load_numpy",
    "load_poses",
    "load_trajectory",
    "load_trajectory_csv",
    "load_trajectory_dir",
    "load_trajectory_json",
    "trajectory_to_json_records",
]
