"""Results in plain words, for the terminal and for a pull request."""

from collections.abc import Iterator

from msgspec.structs import replace

from evalcore.tables import markdown_text, printable
from robometrics.comparison.records import Check, Outcome, PairedResult
from robometrics.reporting.tables import paired_table, regression_table
from robometrics.results import EvaluationResult

_COMMENT_ROWS = 150  # GitHub refuses comments over 65,536 characters


def headline(paired: PairedResult) -> str:
    gated = [check for check in paired.checks if check.gated]
    failed = sum(bool(check.failures) for check in gated)
    if failed:
        return f"FAIL: {failed} of {len(gated)} gated checks failed."
    if undecided := sum(check.outcome is Outcome.UNDECIDED for check in gated):
        return (
            f"PASS: no regression was demonstrated, but {undecided} of {len(gated)} gated checks "
            "are undecided, which does not show that the two are equivalent."
        )
    return "PASS: every gated check is better or within tolerance."


def method(paired: PairedResult) -> str:
    weights = ", weighed alike" if paired.unit_count < paired.sample_count else ""
    return (
        f"{paired.sample_count} samples paired by {paired.paired_by}; Student-t over "
        f"{paired.unit_count} {paired.unit}s{weights}. A positive worsening is a loss."
    )


def findings(paired: PairedResult) -> Iterator[str]:
    """Each failure, then what each undecided check could have seen."""
    for check in paired.checks:
        if check.failures:
            yield f"{check.name}: {'; '.join(check.failures)}."
    for check in paired.checks:
        if check.gated and check.outcome is Outcome.UNDECIDED:
            yield f"{check.name}: {undecided_reason(check, paired.unit)}."


def undecided_reason(check: Check, unit: str) -> str:
    if check.detectable is None:
        return f"undecided; a test takes at least 2 {unit}s"
    size = f"{check.detectable:.3g} {check.unit if check.unit != 'ratio' else ''}".rstrip()
    return f"undecided; the smallest regression these data could detect is about {size}"


def match_summary(result: EvaluationResult) -> str:
    """How many poses or samples found a partner; empty where nothing had to be matched."""
    poses, samples = result.metadata.get("odometry"), result.metadata.get("pairing")
    if isinstance(poses, dict) and result.provenance is not None:
        settings = result.provenance.settings
        return (
            f"Matched {poses.get('matched')} poses; the reference has {poses.get('ref_poses')} "
            f"and the estimate {poses.get('est_poses')}. "
            f"Alignment: {settings.get('align')}; relation: {settings.get('relation')}."
        )
    if isinstance(samples, dict):
        return (
            f"Samples: {samples.get('matched')} matched, {samples.get('missing')} missing, "
            f"{samples.get('extra')} extra."
        )
    return ""


def render_text(paired: PairedResult) -> str:
    """The paired comparison as `robometrics compare --paired` prints it."""
    parts = [printable(method(paired)), paired_table(paired).text()]
    if paired.regressions:
        parts.append(f"Samples that regressed most:\n{regression_table(paired).text()}")
    parts.append("\n".join(map(printable, [*findings(paired), headline(paired)])))
    return "\n\n".join(parts)


def render_markdown(paired: PairedResult) -> str:
    """The paired comparison as a pull-request comment: verdict first, details folded away."""
    shown = paired
    if len(paired.checks) > _COMMENT_ROWS:
        ranked = sorted(paired.checks, key=lambda check: (not check.failures, bool(check.slice)))
        shown = replace(paired, checks=tuple(ranked[:_COMMENT_ROWS]))
    points = [*findings(shown), *paired.notes]
    if hidden := len(paired.checks) - len(shown.checks):
        points.append(f"{hidden} more checks are in the JSON and the report.")
    parts = [
        f"### robometrics: {headline(paired)}",
        "\n".join(f"- {markdown_text(point)}" for point in points),
        paired_table(shown).markdown(),
        markdown_text(method(paired)),
    ]
    if paired.regressions:
        table = regression_table(paired).markdown()
        parts.append(
            f"<details><summary>Samples that regressed most</summary>\n\n{table}\n\n</details>"
        )
    return "\n\n".join(filter(None, parts))
