"""The result file: the original evaluator's keys, then what is needed to pool again."""

import hashlib
from datetime import datetime
from itertools import chain
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from evalcore.schemas import FormatError, Provenance
from evalcore.storage import write_json
from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath, decode_json, read_json
from sospa_eval.records.protocols import LANES
from sospa_eval.records.results import (
    RESULT_FORMAT,
    RESULT_VERSION,
    Analysis,
    Counts,
    Evaluation,
    provenance,
)
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, from_record, metric_of, roi_text


class _StoredRows(msgspec.Struct):
    """Little-endian arrays, which JSON holds as base64. Only matches have a cost and a loc."""

    truth_counts: bytes
    pred_counts: bytes
    label: bytes
    score: bytes
    match: bytes
    cost: bytes
    loc: bytes
    topology: bytes = b""


class _Details(msgspec.Struct):
    counts: Counts
    warnings: list[str]
    tokens: Annotated[list[str], msgspec.Meta(min_length=1)]
    rows: list[_StoredRows]
    rows_sha256: str
    drives: dict[str, str] | None = None
    analysis: Analysis | None = None
    tracked: list[str] = []


class _Stored(msgspec.Struct):
    gts_path: str
    preds_path: str
    details: _Details


def summary(evaluation: Evaluation, analysis: Analysis | None) -> dict[str, Any]:
    """The file's content without the rows."""
    settings = evaluation.settings
    slices = analysis.slices if analysis else {}
    return {
        "gts_path": evaluation.gts_name,
        "preds_path": evaluation.preds_name,
        "roi_size": roi_text(settings.roi_size),
        "metric": settings.metric,
        "timestamp": datetime.now().isoformat(timespec="seconds"),
        "num_scenes": len(evaluation.tokens),
        "categories": settings.class_ids,
        **_as_stored(evaluation.scores()),
        "provenance": provenance(evaluation),
        "details": {
            "counts": evaluation.counts,
            "warnings": (*evaluation.warnings, *(analysis.warnings if analysis else ())),
            "tracked": evaluation.tracked,
            "band_results": evaluation.band_scores(),
            "slice_results": {name: _as_stored(each.scores) for name, each in slices.items()},
            "analysis": analysis,
        },
    }


def _as_stored(scores: dict[str, Any]) -> dict[str, Any]:
    """The overall scores, and then those of the classes under `results`."""
    classes = {name: values for name, values in scores.items() if isinstance(values, dict)}
    return {key: scores[key] for key in scores if key not in classes} | {"results": classes}


def save_result(evaluation: Evaluation, path: FilePath, analysis: Analysis | None = None) -> None:
    """Write the result file, whole or not at all, with an analysis if one is given."""
    document = summary(evaluation, analysis)
    rows = [_pack(each, evaluation.settings) for each in evaluation.rows]
    checksum = _checksum(list(evaluation.tokens), rows, evaluation.drives)
    document["details"] |= {
        "tokens": evaluation.tokens,
        "drives": evaluation.drives,
        "rows": rows,
        "rows_sha256": checksum,
    }
    write_json(path, document)


def load_result(path: FilePath) -> Evaluation:
    """Read a result file, ready to be analysed, compared or reported without matching again."""
    return read_result(path)[0]


def read_result(path: FilePath) -> tuple[Evaluation, Analysis | None]:
    """A result, and its stored analysis. The intervals of version 1 were too narrow to reuse."""
    document = read_json(path, dict[str, msgspec.Raw])
    if "provenance" not in document:
        raise InputError(
            f"{path}: not a result of `sospa-eval evaluate`; to score a submission here, "
            "give --gts and --roi-size"
        )
    keys = ("provenance", *_Stored.__struct_fields__)
    fields = {key: decode_json(document[key], Any, str(path)) for key in keys if key in document}
    try:
        origin = Provenance.read(fields["provenance"], format=RESULT_FORMAT, newest=RESULT_VERSION)
        stored = msgspec.convert(fields, _Stored)
        analysis = stored.details.analysis if origin.format_version > 1 else None
        return _evaluation(stored, origin), analysis
    except FormatError as error:
        raise InputError(f"{path}: {error}") from error
    except (KeyError, ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: the result is damaged: {error}") from error


def _evaluation(stored: _Stored, origin: Provenance) -> Evaluation:
    settings, details = from_record(origin.settings), stored.details
    if _checksum(details.tokens, details.rows, details.drives) != details.rows_sha256:
        raise ValueError("the tokens and rows do not fit their checksum")
    if len(details.rows) != 1 + len(settings.bands):
        raise ValueError("the rows do not fit the bands")
    of_analysis = details.analysis.warnings if details.analysis else ()
    return Evaluation(
        settings=settings,
        tokens=tuple(details.tokens),
        counts=details.counts,
        dimensions=msgspec.convert(origin.settings["scored_dimensions"], Literal[2, 3]),
        truth_fingerprint=origin.fingerprints["truth"],
        gts_name=stored.gts_path,
        preds_name=stored.preds_path,
        warnings=tuple(each for each in details.warnings if each not in of_analysis),
        drives=details.drives,
        tracked=tuple(details.tracked),
        rows=tuple(_unpack(rows, len(details.tokens), settings) for rows in details.rows),
    )


def _checksum(tokens: list[str], rows: list[_StoredRows], drives: dict[str, str] | None) -> str:
    digest = hashlib.sha256("\n".join([*tokens, *chain(*(drives or {}).items())]).encode())
    for each in rows:
        for column in msgspec.structs.astuple(each):
            digest.update(column)
    return digest.hexdigest()


def _pack(rows: Rows, settings: Settings) -> _StoredRows:
    costed = rows.matched & (metric_of(settings).pooling == "PLD")
    return _StoredRows(
        truth_counts=rows.truth_counts.astype("<u4").tobytes(),
        pred_counts=rows.pred_counts.astype("<u4").tobytes(),
        label=rows.label.astype("u1").tobytes(),
        score=rows.score.astype("<f8").tobytes(),
        match=rows.match.astype("<i4").tobytes(),
        cost=rows.cost[costed].astype("<f8").tobytes(),
        loc=rows.loc[costed].astype("<f8").tobytes(),
        topology=b"" if rows.topology is None else rows.topology.astype("<f8").tobytes(),
    )


def _unpack(stored: _StoredRows, scenes: int, settings: Settings) -> Rows:
    classes = len(settings.class_ids)
    pred_counts = np.frombuffer(stored.pred_counts, "<u4").astype(np.int64).reshape(scenes)
    shape = (int(pred_counts.sum()), len(settings.used_thresholds))
    match = np.frombuffer(stored.match, "<i4").astype(np.int64).reshape(shape)
    truth_counts = np.frombuffer(stored.truth_counts, "<u4").astype(np.int64)
    rows = Rows(
        truth_counts=truth_counts.reshape(scenes, classes),
        pred_counts=pred_counts,
        label=np.frombuffer(stored.label, "u1").astype(np.int64).reshape(len(match)),
        score=np.frombuffer(stored.score, "<f8").astype(np.float64).reshape(len(match)),
        match=match,
        cost=np.zeros(shape),
        loc=np.zeros(shape),
        topology=np.frombuffer(stored.topology, "<f8").reshape(scenes, 2, 2)
        if settings.protocol == LANES
        else None,
    )
    costed = rows.matched & (metric_of(settings).pooling == "PLD")
    rows.cost[costed] = np.frombuffer(stored.cost, "<f8").reshape(costed.sum())
    rows.loc[costed] = np.frombuffer(stored.loc, "<f8").reshape(costed.sum())
    return rows
