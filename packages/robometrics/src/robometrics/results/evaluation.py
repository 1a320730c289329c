"""The result of one evaluation, as it is held in memory and stored."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evalcore.schemas import Provenance
from evalcore.storage import write_text
from robometrics.errors import InputError, InputWarning
from robometrics.limits import MAX_RESULT_BYTES
from robometrics.results import exports, provenance, samples, summary
from robometrics.results.comparison import ComparisonResult, compare_metrics
from robometrics.results.encoding import dump, expect_list, expect_object, parse, plain
from robometrics.results.metric import MetricResult
from robometrics.results.samples import Samples

if TYPE_CHECKING:
    import pandas as pd

    from robometrics.schemas.arrays import Floats

EVALUATION_RESULT_SCHEMA_VERSION = "1"
"""The version of the result JSON that this release writes."""


@dataclass(init=False)
class EvaluationResult:
    """The metrics of one evaluation, and how it was run.

    Attributes:
        results: One entry per metric; also available as `metrics`.
        metadata: Facts about the run. Add your own, such as a commit or a checkpoint's name.
    """

    results: list[MetricResult]
    metadata: dict[str, Any]

    def __init__(
        self,
        results: Iterable[MetricResult] | None = None,
        metadata: Mapping[str, Any] | None = None,
        *,
        metrics: Iterable[MetricResult] | None = None,
    ) -> None:
        if results is not None and metrics is not None:
            raise ValueError("give either results or metrics, not both")
        self.results = list(results or metrics or ())
        self.metadata = dict(metadata or {})

    @property
    def metrics(self) -> list[MetricResult]:
        """Another name for `results`."""
        return self.results

    @metrics.setter
    def metrics(self, metrics: list[MetricResult]) -> None:
        self.results = metrics

    @property
    def schema_version(self) -> str:
        """The version of the JSON that `to_json` writes."""
        return EVALUATION_RESULT_SCHEMA_VERSION

    @property
    def passed(self) -> bool | None:
        """Whether every metric passed; None if there is none, or one has no verdict."""
        return summary.all_passed(self.results)

    @property
    def strict_passed(self) -> bool | None:
        """Whether every metric that has a verdict passed; None if none has one."""
        return summary.none_failed(self.results)

    @property
    def provenance(self) -> Provenance | None:
        """Versions, settings and input fingerprints; None in files written by version 0.3."""
        return provenance.read_provenance(self.metadata)

    @property
    def samples(self) -> Samples | None:
        """The samples' count and labels; None unless the result is over a dataset."""
        return samples.read_samples(self.metadata)

    def get(self, name: str) -> MetricResult | None:
        """The metric of that name; the last one if it occurs twice."""
        return next((metric for metric in reversed(self.results) if metric.name == name), None)

    def sample_values(self, name: str) -> list[float]:
        """A metric's value on each of `samples`; NaN if failed, skipped or undefined."""
        return list(sample_array(self, name).tolist())

    def sample_errors(self, name: str) -> dict[int, str]:
        """Why a metric failed on some of `samples`, by the sample's position."""
        return samples.read_errors(*self._over_samples(name))

    def _over_samples(self, name: str) -> tuple[MetricResult, int]:
        metric, labels = self.get(name), self.samples
        if metric is None:
            raise KeyError(name)
        if labels is None:
            raise InputError(f"{name} has no per-sample values: the result is not over a dataset")
        return metric, labels.count

    def summary(self) -> dict[str, Any]:
        """Counts of verdicts and errors, and statistics of the values that share a unit."""
        return summary.summarise(self.results)

    def mismatches(self, other: "EvaluationResult") -> list[str]:
        """How the two results' ground truth and settings differ, as far as both recorded them."""
        shared = {metric.name for metric in self.results if other.get(metric.name) is not None}
        found = provenance.mismatches(self.provenance, other.provenance, shared)
        # The fingerprint of episodes covers their labels, which absent episodes do not have.
        if any(result.metadata.get("added_episodes") for result in (self, other)):
            return [text for text in found if not text.startswith("episodes fingerprint")]
        return found

    def compare(self, other: "EvaluationResult") -> ComparisonResult:
        """Compare this result, A, with `other`, B. Warns if there are `mismatches`."""
        if differences := self.mismatches(other):
            message = f"the results were not made alike: {'; '.join(differences)}"
            warnings.warn(message, InputWarning, stacklevel=2)
        metadata = {"result_a": dict(self.metadata), "result_b": dict(other.metadata)}
        return ComparisonResult(compare_metrics(self, other), metadata)

    def to_dict(self) -> dict[str, Any]:
        """`schema_version`, `results`, `summary` and `metadata` as JSON values."""
        return {
            "schema_version": self.schema_version,
            "results": [metric.to_dict() for metric in self.results],
            "summary": plain(self.summary()),
            "metadata": plain(self.metadata),
        }

    def to_json(self) -> str:
        """`to_dict()` as one line of JSON."""
        return dump(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON, replacing the file whole or not at all."""
        write_text(path, self.to_json() + "\n")

    @classmethod
    def from_dict(cls, payload: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. Raises `InputError` for another version or a wrong layout."""
        version = expect_object(payload, "a result").get("schema_version", 1)
        if str(version) != EVALUATION_RESULT_SCHEMA_VERSION:
            raise InputError(
                f"result schema version {version!r:.40} is not one that this release reads "
                f"({EVALUATION_RESULT_SCHEMA_VERSION}); upgrade robometrics if it is newer"
            )
        if "results" not in payload:
            raise InputError('not a robometrics result: it has no "results"')
        metadata = expect_object(payload.get("metadata") or {}, "metadata")
        provenance.read_provenance(metadata)  # refuses a newer format before anything is misread
        stored = expect_list(payload["results"], "results")
        return cls([MetricResult.from_dict(metric) for metric in stored], metadata)

    @classmethod
    def from_json(cls, payload: str) -> Self:
        """The inverse of `to_json`."""
        return cls.from_dict(parse(payload))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a result file. Raises `InputError`, naming the file, if it holds anything else."""
        try:
            if Path(path).stat().st_size > MAX_RESULT_BYTES:
                raise InputError(f"a result may take at most {MAX_RESULT_BYTES >> 20} MiB")
            return cls.from_json(Path(path).read_text("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def to_markdown(self) -> str:
        """A table of values and verdicts."""
        return exports.to_markdown(self.results)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """One row per metric, also written to `path` if given."""
        text = exports.to_csv(self.results)
        if path is not None:
            write_text(path, text)
        return text

    def to_dataframe(self) -> "pd.DataFrame":
        """The rows of `to_csv` as a pandas table. Needs the `io` extra."""
        return exports.to_dataframe(self.results)

    def log_to_wandb(self, run: Any = None, *, prefix: str = "robometrics") -> dict[str, float]:
        """Log finite values, verdicts and counts to `run`, or else to `wandb`; return them."""
        return exports.log_to_wandb(self.results, run, prefix)

    def log_to_mlflow(self, run: Any = None, *, prefix: str = "robometrics") -> dict[str, float]:
        """Log finite values, verdicts and counts to `run`, or else to `mlflow`; return them."""
        return exports.log_to_mlflow(self.results, run, prefix)


def sample_array(result: EvaluationResult, name: str) -> "Floats":
    """`sample_values` as an array."""
    return samples.read_values(*result._over_samples(name))
