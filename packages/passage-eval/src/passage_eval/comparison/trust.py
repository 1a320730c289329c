"""The trustworthiness axes of a scored run."""

import numpy as np

from passage_eval import trustworthiness as axes
from passage_eval.comparison.runs import ScoredRun, check_comparable, latency_obstacle
from passage_eval.comparison.strata import AXIS_COLUMNS
from passage_eval.errors import InputError
from passage_eval.records import Floats


def assess(
    run: ScoredRun, *, matched: ScoredRun | None = None, oracle: ScoredRun | None = None
) -> tuple[list[axes.TrustworthinessAxis], list[str]]:
    """The axes that these runs can give, and a note for each that they cannot."""
    found, notes = [], []
    if len(run.seeds) > 1:
        found.append(axes.stability_cv([np.quantile(s.tasks["regret"], 0.9) for s in run.seeds]))
    else:
        notes.append("Stab needs more than one seed.")
    if matched is not None:
        _check_same_objective(run, matched)
        found.append(axes.geographic_generalisation(_regret(run), _regret(matched)))
    else:
        notes.append("Geo needs --matched: the same planner, run on a random split.")
    found += _boundary_axes(run)
    if oracle is None:
        notes.append("Eff needs --oracle: exact A*, run on the same tasks.")
    elif obstacle := _efficiency_obstacle(run, oracle):
        notes.append(f"Eff is left out, as latency cannot be compared: {obstacle}.")
    else:
        found.append(axes.oracle_relative_efficiency(_times(run), _times(oracle)))
    if not all(seed.tasks["valid_path"].all() for seed in run.seeds):
        notes.append("Each failure enters the regret as 999999, and so dominates every mean.")
    return found, notes


def _boundary_axes(run: ScoredRun) -> list[axes.TrustworthinessAxis]:
    blocks = run.block_ids if run.blocks else None
    found = []
    for name, column in AXIS_COLUMNS.items():
        strata = run.seeds[0].tasks[column]
        found.append(
            axes.odd_boundary_delta(_regret(run), strata, stratifier_name=name, blocks=blocks)
        )
    return found


def _check_same_objective(run: ScoredRun, matched: ScoredRun) -> None:
    ours, theirs = (
        (each.manifest.graph, each.manifest.spec.resolution, each.manifest.spec.task_variant)
        for each in (run, matched)
    )
    if ours != theirs:
        raise InputError(
            f"{run.folder} and {matched.folder} differ in their graph, resolution or task_variant"
        )


def _efficiency_obstacle(run: ScoredRun, oracle: ScoredRun) -> str | None:
    check_comparable(run, oracle)
    if any(seed.tasks["regret"].any() for seed in oracle.seeds):
        raise InputError(f"{oracle.folder}: it is no oracle, as not all its routes are optimal")
    return latency_obstacle(run, oracle)


def _regret(run: ScoredRun) -> Floats:
    """One value per task: seeds of one task are not independent cases."""
    regret: Floats = np.mean([seed.tasks["regret"] for seed in run.seeds], axis=0)
    return regret


def _times(run: ScoredRun) -> Floats:
    return np.concatenate([seed.latency_ms.ravel() for seed in run.seeds])
