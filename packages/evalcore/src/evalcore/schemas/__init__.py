"""The records that every benchmark's results share."""

from evalcore.schemas.checks import Check, Outcome, Ranking
from evalcore.schemas.estimates import Estimate, PairedComparison, Verdict
from evalcore.schemas.provenance import FormatError, Hardware, Provenance, check_format_version

__all__ = [
    "Check",
    "Estimate",
    "FormatError",
    "Hardware",
    "Outcome",
    "PairedComparison",
    "Provenance",
    "Ranking",
    "Verdict",
    "check_format_version",
]
