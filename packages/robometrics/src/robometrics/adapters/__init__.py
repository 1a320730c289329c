"""Readers of other tools' exports, each giving a `Trajectory`."""

from robometrics.adapters.base import GenericCSVAdapter, GenericJSONAdapter, TrajectoryAdapter
from robometrics.adapters.learning import LeRobotStyleAdapter, RLDSStyleAdapter
from robometrics.adapters.ros_json import MCAPAdapter, ROS2BagJSONAdapter, ROSStyleAdapter
from robometrics.errors import InputError

__all__ = [
    "GenericCSVAdapter",
    "GenericJSONAdapter",
    "LeRobotStyleAdapter",
    "MCAPAdapter",
    "RLDSStyleAdapter",
    "ROS2BagJSONAdapter",
    "ROSStyleAdapter",
    "TrajectoryAdapter",
    "get_adapter",
]


_ADAPTERS: dict[tuple[str, ...], type[TrajectoryAdapter]] = {
    ("csv", "generic-csv"): GenericCSVAdapter,
    ("json", "generic-json"): GenericJSONAdapter,
    ("ros", "ros-style"): ROSStyleAdapter,
    ("ros2", "ros2-json", "ros2-bag-json"): ROS2BagJSONAdapter,
    ("mcap",): MCAPAdapter,
    ("lerobot", "lerobot-style"): LeRobotStyleAdapter,
    ("rlds", "rlds-style"): RLDSStyleAdapter,
}


def get_adapter(name: str) -> TrajectoryAdapter:
    """A new adapter for `csv`, `json`, `ros`, `ros2`, `mcap`, `lerobot` or `rlds`."""
    key = name.strip().lower().replace("_", "-")
    for names, adapter in _ADAPTERS.items():
        if key in names:
            return adapter()
    raise InputError(f"unknown adapter {name!r}; use {', '.join(n[0] for n in _ADAPTERS)}")
