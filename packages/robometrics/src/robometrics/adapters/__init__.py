"""Readers of other tools' exports, each giving a `Trajectory`."""

from robometrics.adapters.base import TrajectoryAdapter
from robometrics.adapters.generic import GenericCSVAdapter, GenericJSONAdapter
from robometrics.adapters.learning import LeRobotStyleAdapter, RLDSStyleAdapter
from robometrics.adapters.names import get_adapter
from robometrics.adapters.ros_json import MCAPAdapter, ROS2BagJSONAdapter, ROSStyleAdapter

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
