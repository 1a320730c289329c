"""A result's scenes as a statistical sample: their independent units, and their slices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalcore.stats import Pooled, Units, jackknife
from sospa_eval import limits
from sospa_eval.errors import InputError
from sospa_eval.io.groups import Groups, read_drives, read_slices
from sospa_eval.pooling.scores import pool_scores, pooling_of, score_labels
from sospa_eval.records.results import Evaluation
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, band_text, metric_of

Samples = dict[str, Pooled]
"""The overall score and then its parts, by name."""


@dataclass(frozen=True)
class Study:
    """How the scenes of one truth are grouped and sliced. It serves every result on that truth."""

    drives: Mapping[str, str] | None
    slices: Mapping[str, list[str]]
    seed: int
    warnings: tuple[str, ...]

    def whole(self, evaluation: Evaluation) -> Samples:
        return self.samples(evaluation.rows[0], evaluation.tokens, evaluation.settings)

    def bands(self, evaluation: Evaluation) -> dict[str, Samples]:
        settings = evaluation.settings
        return {
            band_text(band): self.samples(rows, evaluation.tokens, settings)
            for band, rows in zip(settings.bands, evaluation.rows[1:], strict=True)
        }

    def sliced(self, evaluation: Evaluation) -> Iterator[tuple[str, Rows, Samples]]:
        place = {token: index for index, token in enumerate(evaluation.tokens)}
        for name, members in self.slices.items():
            tokens = tuple(sorted(members, key=place.__getitem__))
            rows = evaluation.rows[0].take_scenes(np.array([place[token] for token in tokens]))
            yield name, rows, self.samples(rows, tokens, evaluation.settings)

    def samples(self, rows: Rows, tokens: tuple[str, ...], settings: Settings) -> Samples:
        if self.drives is None:
            units = Units.from_labels("scene", tokens)
        else:
            units = Units.from_labels("group", [self.drives[token] for token in tokens])
        pooling, scores = pooling_of(settings), pool_scores(rows, settings)
        statistic = partial(pooling.statistic, rows, settings)
        columns = jackknife(statistic, units, range=_range(settings), seed=self.seed)
        shown = scores | {name: scores[name][pooling.keys[0]] for name in settings.class_ids}
        # The value tested is the value shown, to the last bit.
        return {
            name: replace(column, value=shown[name])
            for name, column in zip(score_labels(settings), columns, strict=True)
        }


def study_of(
    evaluation: Evaluation,
    groups: Groups | None,
    by: Groups | None,
    resamples: int,
    confidence: float,
    seed: int,
) -> Study:
    """Check the arguments that every interval and test takes, and read their files."""
    if not 0 < confidence < 1:
        raise InputError(f"the confidence must lie between 0 and 1, as 0.95 does; got {confidence}")
    if not 1 <= resamples <= limits.MAX_RESAMPLES:
        raise InputError(f"resamples must be from 1 to {limits.MAX_RESAMPLES:,}; got {resamples}")
    if seed < 0:
        raise InputError(f"the seed cannot be negative; got {seed}")
    tokens, ignore_prefix = evaluation.tokens, evaluation.settings.ignore_token_prefix
    drives = evaluation.drives if groups is None else read_drives(groups, tokens, ignore_prefix)[0]
    slices, warnings = ({}, []) if by is None else read_slices(by, tokens, drives, ignore_prefix)
    if drives is None and len(tokens) > 1:
        warnings.insert(
            0,
            f"the {len(tokens)} scenes are treated as independent; if they are frames of drives, "
            "intervals are too narrow and differences look too certain, so name the drives with "
            "--groups",
        )
    return Study(drives, slices, seed, tuple(warnings))


def _range(settings: Settings) -> tuple[float, float]:
    metric = metric_of(settings)
    is_unbounded = "norm" in metric.options and not settings.norm.is_unit_bounded()
    return (metric.range[0], np.inf) if is_unbounded else metric.range
