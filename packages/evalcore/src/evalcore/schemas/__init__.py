"""The records that every benchmark's results share."""

from evalcore.schemas.estimates import Estimate, PairedComparison, Verdict
from evalcore.schemas.provenance import FormatError, Hardware, Provenance, check_format_version

__all__ = [
    "Estimate",
    "FormatError",
    "Hardware",
    "PairedComparison",
    "Provenance",
    "Verdict",
    "check_format_version",
]
