"""A comparison for the terminal, and as Markdown."""

from passage_eval.comparison.records import Comparison
from passage_eval.reporting import escaping, sections
from passage_eval.reporting.tables import Table


def terminal_report(comparison: Comparison) -> str:
    parts = [sections.cohort_line(comparison), sections.results_table(comparison.planners).text()]
    if (strata := sections.strata_table(comparison.planners)).rows:
        parts.append(strata.text())
    parts.append(_notes(comparison.notes))
    for pair in comparison.pairs:
        table = sections.verdict_table(pair) if pair.metrics else sections.contrasts_table(pair)
        verdict = escaping.printable(sections.verdict_line(pair))
        parts += [table.text(), _notes(pair.notes), verdict]
    return "\n\n".join(filter(None, parts))


def markdown_report(comparison: Comparison) -> str:
    planners = comparison.planners
    cohort = sections.cohort_line(comparison).replace("\n", " ")
    parts = ["# passage-eval report", escaping.markdown(cohort)]
    parts += _section("## Results", sections.results_table(planners))
    parts += [escaping.markdown(sections.READING_GUIDE), _bullets(comparison.notes)]
    for pair in comparison.pairs:
        parts += [
            f"## {escaping.markdown(f'{pair.a} against {pair.b}')}",
            escaping.markdown(sections.verdict_line(pair)),
            _bullets(pair.notes),
            *_section("### Primary metrics", sections.verdict_table(pair)),
            *_section("### Other contrasts", sections.contrasts_table(pair)),
        ]
    parts += _section("## Requests", sections.conditions_table(planners))
    parts += _section("## Failures by cause", sections.planner_failures_table(planners))
    parts += _section("## Strata", sections.strata_table(planners))
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(heading: str, table: Table) -> list[str]:
    return [heading, table.markdown()] if table.rows else []


def _notes(notes: list[str]) -> str:
    return "\n".join(f"Note: {escaping.printable(note)}" for note in notes)


def _bullets(notes: list[str]) -> str:
    return "\n".join(f"- {escaping.markdown(note)}" for note in notes)
