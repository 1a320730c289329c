"""Grouping failed requests by their cause."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from passage_eval.runs.scores import Failure

_NUMBER = re.compile(r"(?<!code )(?<!signal )(?<!line )(?<!\d)-?\d+(\.\d+)?")
_CAUSES_KEPT = 20
_OTHER_CAUSES = "other causes"


class FailureCounts:
    """Reasons that differ only in their cells or times are one cause."""

    def __init__(self, failures: Iterable[Failure] = ()) -> None:
        self._causes: dict[tuple[str, str], Failure] = {}
        for failure in failures:
            self.add(failure)

    def add(self, failure: Failure) -> None:
        key = failure.status, _NUMBER.sub("#", failure.reason)
        if key not in self._causes and len(self._causes) >= _CAUSES_KEPT:
            key, failure = (failure.status, _OTHER_CAUSES), replace(failure, reason=_OTHER_CAUSES)
        first = self._causes.get(key)
        self._causes[key] = replace(first, count=first.count + failure.count) if first else failure

    def most_common(self) -> list[Failure]:
        return sorted(self._causes.values(), key=lambda failure: -failure.count)
