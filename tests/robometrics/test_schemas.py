import math

import numpy as np
import pytest

from robometrics import AgentState, Trajectory


def test_a_trajectory_keeps_lists():
    trajectory = Trajectory(np.array([[0, 0], [1, 2]]), (0, 1), {"speed": math.inf})
    assert trajectory.array().tolist() == trajectory.points == [[0, 0], [1, 2]]
    assert trajectory.to_json() == (
        '{"metadata": {"speed": null}, "points": [[0.0, 0.0], [1.0, 2.0]], '
        '"timestamps": [0.0, 1.0]}'
    )


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (Trajectory, {"points": [1, 2]}, "shape"),
        (Trajectory, {"points": [[1, 2]], "timestamps": [0, 1]}, "one timestamp"),
        (Trajectory, {"points": [[1, 2]], "timestamps": [math.nan]}, "finite"),
        (AgentState, {"x": 0, "y": math.inf}, "y must be finite"),
        (AgentState, {"x": 0, "y": 0, "radius": -1}, "radius"),
    ],
)
def test_bad_records(kind, arguments, message):
    with pytest.raises(ValueError, match=message):
        kind(**arguments)
