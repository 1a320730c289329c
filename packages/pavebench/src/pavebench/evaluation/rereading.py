"""Finding again the case and the prediction behind each stored row, for pictures and maps."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pavebench.errors import InputError
from pavebench.evaluation.fingerprints import fingerprints
from pavebench.evaluation.pairing import Pair, pair_with_cases
from pavebench.io.predictions import read_predictions
from pavebench.io.text import convert
from pavebench.records.cases import Case
from pavebench.records.results import Result, Scores, all_rows
from pavebench.records.settings import Settings


class Reread(NamedTuple):
    rows: list[tuple[Result, Pair]]
    settings: Settings


def reread(scores: Scores, cases: Sequence[Case], predictions: Path) -> Reread:
    """Raises `InputError` unless these are the cases and predictions that were scored."""
    provenance, rows = scores.provenance, all_rows(scores)
    if provenance is None:
        raise InputError("the score file is in the original format; score its predictions again")
    by_id = {case.case_id: case for case in cases}
    if absent := [row.case_id for row in rows if row.case_id not in by_id]:
        raise InputError(f"the scored case {absent[0]} is not in this dataset")
    tries = {
        (pair.case.case_id, pair.task, pair.attempt): pair
        for pair in pair_with_cases(cases, read_predictions(predictions))
    }
    pairs = [
        tries.get((row.case_id, row.task, row.attempt), Pair(by_id[row.case_id], row.task, None))
        for row in rows
    ]
    found = fingerprints(pairs)
    if changed := [name for name in found if found[name] != provenance.fingerprints.get(name)]:
        what = "predictions are" if changed == ["predictions"] else "truth is"
        raise InputError(f"the {what} not what was scored; score again")
    return Reread(list(zip(rows, pairs, strict=True)), convert(provenance.settings, Settings))
