"""Writing a cohort's ordinary inputs for a planner that runs elsewhere."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from evalcore.storage import atomic_path
from passage_eval.execution.qualification import spec_cohort
from passage_eval.io.folders import check_empty
from passage_eval.parallel import SILENT, Observer
from passage_eval.planners.wire import TaskHeader, encode_line
from passage_eval.records.spec import SpecFile
from passage_eval.records.stored import Stored


class ExportedTask(TaskHeader, frozen=True, kw_only=True):
    """One line of `tasks.jsonl`. Its files are relative to the export's folder."""

    elevation_file: str
    obstacles_file: str


class Export(Stored, frozen=True, kw_only=True):
    FORMAT: ClassVar[str] = "passage-eval/tasks"

    n_tasks: int


def export_tasks(source: SpecFile, output: Path, observer: Observer = SILENT) -> int:
    """Write every task without its reference. `tasks.jsonl` appears only once all are written."""
    cohort, budget = spec_cohort(source.spec, source.dataset_path), source.spec.limits()
    check_empty(output, "choose another --output")
    (output / "arrays").mkdir(parents=True)
    with atomic_path(output / "tasks.jsonl") as scratch, scratch.open("wb") as lines:
        for index, scene in enumerate(cohort):
            # Named by position: a sample id need not be fit for a file name.
            heights, mask = (f"arrays/{index:07}-{name}.npy" for name in ("elevation", "obstacles"))
            np.save(output / heights, scene.elevation)
            np.save(output / mask, scene.obstacles.astype(np.uint8))
            task = ExportedTask.of(scene, budget, elevation_file=heights, obstacles_file=mask)
            lines.write(encode_line(task))
            observer.progress("exporting", index + 1, len(cohort))
        Export(provenance=Export.stamp(), n_tasks=len(cohort)).write(output / "export.json")
    return len(cohort)
