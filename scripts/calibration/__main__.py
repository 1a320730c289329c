"""Prints how often each package's verdicts and intervals err. Exits 1 if a bound is missed."""

import argparse
import sys
from importlib import import_module

from evalcore.tables import Table
from scripts.calibration import PACKAGES
from scripts.calibration.scenario import Bound

HEADER = ["Scenario", "Figure", "Measured", "Bound", "Trials"]


def figure(bound: Bound, value: float) -> str:
    return f"{value:.1%}" if bound.of == "share" else f"{value:.3g}"


def limit(bound: Bound) -> str:
    if bound.at_least is None:
        return f"at most {figure(bound, bound.at_most)}"
    return f"at least {figure(bound, bound.at_least)}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/calibrate", description=__doc__)
    parser.add_argument("packages", nargs="*", help=f"any of {', '.join(PACKAGES)}; default: all")
    parser.add_argument("--quick", action="store_true", help="run only what the tests run")
    options = parser.parse_args()
    missed = False
    for package in options.packages or PACKAGES:
        rows = []
        for scenario in import_module(f"scripts.calibration.{package.replace('-', '_')}").SCENARIOS:
            trials = scenario.quick_trials if options.quick else scenario.trials
            for number, (bound, values) in enumerate(scenario.run(trials) if trials else ()):
                holds = bound.holds(values)
                missed |= not holds
                measured = figure(bound, bound.measure(values)) + ("" if holds else " MISSED")
                name = "" if number else scenario.name
                rows.append([name, bound.what, measured, limit(bound), f"{trials:,}"])
        table = Table(HEADER, rows, right=[2, 3, 4]).markdown()
        print(f"### {package.replace('_', '-')}\n\n{table}\n", flush=True)
    return missed


sys.exit(main())
