"""Stands in for your simulator: steers a noisy point robot to a goal and logs each episode.

Usage: python rollout.py EPISODES.csv
"""

import csv
import random
import sys
from pathlib import Path

GAIN = 0.3
GOALS = {"near": 2.0, "far": 8.0}
MAX_STEPS = 20


def run_episode(gain: float, goal: float, rng: random.Random) -> tuple[bool, int]:
    position = 0.0
    for step in range(1, MAX_STEPS + 1):
        position += gain * (goal - position) + rng.gauss(0, 0.1)
        if abs(goal - position) < 0.05:
            return True, step
    return False, MAX_STEPS


def main(output: Path) -> None:
    with output.open("w", newline="", encoding="utf-8") as file:
        log = csv.writer(file)
        log.writerow(["id", "task", "seed", "success", "steps"])
        for seed in range(5):
            trained_gain = GAIN * random.Random(seed).uniform(0.8, 1.2)
            for task, goal in GOALS.items():
                for number in range(40):
                    name = f"{task}-{seed}-{number}"
                    outcome = run_episode(trained_gain, goal, random.Random(name))
                    log.writerow([name, task, seed, *outcome])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
