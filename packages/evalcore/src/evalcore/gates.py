"""A gate's checks as people and CI systems read them: a table, sentences, Markdown and JUnit."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalcore.schemas import Check, Outcome
from evalcore.tables import Table, interval_text, markdown_text, p_value_text, printable

__all__ = ["Gate", "parse_tolerances", "validate_gate"]

_COMMENT_ROWS = 100  # GitHub refuses comments over 65,536 characters
_HEADER = [
    "check",
    "better",
    "A",
    "B",
    "worsening",
    "interval",
    "level",
    "p",
    "tolerance",
    "outcome",
    "gate",
]
_NOT_XML = dict.fromkeys([0xFFFE, 0xFFFF], "\ufffd")


@dataclass(frozen=True)
class Gate:
    """The checks of one comparison.

    Attributes:
        baseline: The baseline's name; `candidate` likewise.
        notes: Sentences on the method, shown with the table.
    """

    checks: Sequence[Check]
    _: KW_ONLY
    baseline: str = "the baseline"
    candidate: str = "the candidate"
    notes: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        """Whether no check has a failure."""
        return not any(check.failures for check in self.checks)

    def headline(self) -> str:
        """The answer, in one sentence."""
        gated = [check for check in self.checks if check.gated]
        if not gated:
            return self._ungated_headline()
        if not self.passed:
            failed = sum(bool(check.failures) for check in gated)
            return f"FAIL: {failed} of {len(gated)} gated checks failed."
        if undecided := sum(check.outcome is Outcome.UNDECIDED for check in gated):
            return (
                f"PASS: no gated check is shown to be worse, but {undecided} of {len(gated)} "
                f"{'is' if undecided == 1 else 'are'} undecided. "
                "This does not show that the two systems are equal."
            )
        return "PASS: every gated check is better or within tolerance."

    def table(self) -> Table:
        """One row per check. `legend` explains the columns."""
        rows = [_row(check) for check in self.checks]
        return Table(_HEADER, rows, right=range(2, 9)).without_empty_columns()

    def legend(self) -> list[str]:
        """What the table's columns mean, and then the notes."""
        return [
            f"A is {self.baseline} and B is {self.candidate}. "
            "A positive worsening means that B is worse.",
            "A small p shows that the difference is larger than the tolerance, or than 0 if there "
            "is none. Intervals and p-values are corrected for the number of checks (Holm's "
            "method), so a level can be above the confidence that was asked for.",
            *self.notes,
        ]

    def findings(self) -> list[str]:
        """Failures first; then what would decide each open check, and any caveat."""
        failed = [f"{c.title}: {'; '.join(c.failures)}." for c in self.checks if c.failures]
        deciding = [check for check in self.checks if check.gated] or self.checks
        remarks: dict[str, list[str]] = {}
        for check in deciding:
            for remark in _remarks(check):
                remarks.setdefault(remark, []).append(check.title)
        return [*failed, *(f"{_listed(titles)}: {remark}." for remark, titles in remarks.items())]

    def text(self) -> str:
        """The comparison for a terminal, with the answer last."""
        legend, findings = (
            "\n".join(map(printable, lines))
            for lines in (self.legend(), [*self.findings(), self.headline()])
        )
        return f"{self.table().text()}\n\n{legend}\n\n{findings}"

    def markdown(self, program: str) -> str:
        """The comparison as a pull-request comment, with the answer first."""
        shown = self
        if (hidden := len(self.checks) - _COMMENT_ROWS) > 0:
            ranked = sorted(self.checks, key=lambda check: (not check.failures, bool(check.slice)))
            notes = [*self.notes, f"{hidden} more checks are in the JSON and the report."]
            shown = replace(self, checks=ranked[:_COMMENT_ROWS], notes=notes)
        parts = [
            f"### {markdown_text(f'{program}: {self.headline()}')}",
            "\n".join(f"- {markdown_text(line)}" for line in shown.findings()),
            shown.table().markdown(),
            *map(markdown_text, shown.legend()),
        ]
        return "\n\n".join(filter(None, parts))

    def junit(self, program: str) -> str:
        """One test case per gated check. An undecided one is skipped, unless that fails it."""
        gated = [check for check in self.checks if check.gated]
        failures = sum(bool(check.failures) for check in gated)
        counts = {"tests": str(len(gated)), "failures": str(failures), "errors": "0"}
        root = Element("testsuites", counts)
        suite = SubElement(root, "testsuite", counts, name=program)
        for check in gated:
            case = SubElement(suite, "testcase", classname=program, name=_xml_text(check.name))
            if check.failures:
                SubElement(case, "failure", message=_xml_text("; ".join(check.failures)))
            elif check.outcome is Outcome.UNDECIDED:
                SubElement(case, "skipped", message=_xml_text("; ".join(_remarks(check))))
            if check.worsening:
                measured = f"{check.outcome.words}; worsening {check.worsening.text('.4g')}"
                SubElement(case, "system-out").text = measured
        suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
        indent(root)
        return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}'

    def _ungated_headline(self) -> str:
        shown = [
            f"{outcome.words} on {_listed(titles)}"
            for outcome in (Outcome.BETTER, Outcome.WORSE)
            if (titles := [check.title for check in self.checks if check.outcome is outcome])
        ]
        if shown:
            return f"Compared with {self.baseline}, {self.candidate} is {', and '.join(shown)}."
        return (
            f"No difference is shown between {self.baseline} and {self.candidate}. "
            "This does not show that the two systems are equal."
        )


def parse_tolerances(texts: Iterable[str]) -> dict[str, float]:
    """Read `NAME=VALUE` texts. Raises `ValueError` for another form, or a name given twice.

    >>> parse_tolerances(["mAP=0.01"])
    {'mAP': 0.01}
    """
    tolerances: dict[str, float] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        try:
            number = float(value if name else "")
        except ValueError:
            raise ValueError(f"--tolerance takes NAME=VALUE, with a number; got {text!r}") from None
        if tolerances.setdefault(name, number) is not number:
            raise ValueError(f"--tolerance names {name!r} twice")
    return tolerances


def validate_gate(tolerances: Mapping[str, float], known: Collection[str], strict: bool) -> None:
    """Raise `ValueError` for an unknown name, a bad tolerance, or a strict gate on nothing."""
    for name, value in tolerances.items():
        if name not in known:
            raise ValueError(f"cannot gate {name!r}; the known names are {', '.join(known)}")
        if not 0 <= value < math.inf:
            raise ValueError(f"the tolerance of {name} must be a number, 0 or more; got {value}")
    if strict and not tolerances:
        raise ValueError("--strict needs something to gate; add --tolerance NAME=VALUE")


def _row(check: Check) -> list[str]:
    worsening, direction = check.worsening, check.higher_is_better
    difference = interval = level = ""
    if worsening and worsening.value is not None:
        taken = {True: "A-B = ", False: "B-A = ", None: ""}[direction]
        difference = taken + _number(worsening.value)
        interval = interval_text(worsening.low, worsening.high, ".4g")
        level = "-" if worsening.low is None else f"{100 * worsening.confidence:.5g}%"
    return [
        check.title + (f" ({check.unit})" if check.unit not in ("", "ratio") else ""),
        {True: "higher", False: "lower", None: "-"}[direction],
        _number(check.baseline),
        _number(check.candidate),
        difference,
        interval,
        level,
        p_value_text(check.p_value),
        _number(check.tolerance) if check.gated else "",
        check.outcome.words,
        ("FAIL" if check.failures else "pass") if check.gated else "",
    ]


def _remarks(check: Check) -> list[str]:
    if check.worsening is None:
        return []
    remarks, unit = list(check.worsening.warnings), check.worsening.unit
    if check.more_units:
        plural = "s" * (check.more_units > 1)
        remarks.append(f"about {check.more_units:,} more {unit}{plural} would decide it")
    elif check.outcome is Outcome.UNDECIDED and check.worsening.low is not None:
        remarks.append(f"if this difference stays, more {unit}s will not decide it")
    return remarks


def _listed(titles: Sequence[str]) -> str:
    *others, last = [*titles[:6], f"{len(titles) - 6} more"] if len(titles) > 6 else titles
    return f"{', '.join(others)} and {last}" if others else last


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"


def _xml_text(text: str) -> str:
    return printable(text).translate(_NOT_XML)
