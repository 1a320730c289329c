"""A comparison for the terminal, and as Markdown."""

from evalcore.tables import Table, markdown_text, printable
from passage_eval.comparison.records import Comparison
from passage_eval.reporting import tables


def terminal_report(comparison: Comparison) -> str:
    parts = [tables.cohort_line(comparison), tables.results_table(comparison.planners).text()]
    if (strata := tables.strata_table(comparison.planners)).rows:
        parts.append(strata.text())
    parts.append(_notes(comparison.notes))
    for pair in comparison.pairs:
        table = tables.verdict_table(pair) if pair.metrics else tables.contrasts_table(pair)
        verdict = printable(tables.verdict_line(pair))
        parts += [table.text(), _notes(pair.notes), verdict]
    return "\n\n".join(filter(None, parts))


def markdown_report(comparison: Comparison) -> str:
    planners = comparison.planners
    cohort = tables.cohort_line(comparison).replace("\n", " ")
    parts = ["# passage-eval report", markdown_text(cohort)]
    parts += _section("## Results", tables.results_table(planners))
    parts += [markdown_text(tables.READING_GUIDE), _bullets(comparison.notes)]
    for pair in comparison.pairs:
        parts += [
            f"## {markdown_text(f'{pair.a} against {pair.b}')}",
            markdown_text(tables.verdict_line(pair)),
            _bullets(pair.notes),
            *_section("### Primary metrics", tables.verdict_table(pair)),
            *_section("### Other contrasts", tables.contrasts_table(pair)),
        ]
    parts += _section("## Requests", tables.conditions_table(planners))
    parts += _section("## Failures by cause", tables.planner_failures_table(planners))
    parts += _section("## Strata", tables.strata_table(planners))
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(heading: str, table: Table) -> list[str]:
    return [heading, table.markdown()] if table.rows else []


def _notes(notes: list[str]) -> str:
    return "\n".join(f"Note: {printable(note)}" for note in notes)


def _bullets(notes: list[str]) -> str:
    return "\n".join(f"- {markdown_text(note)}" for note in notes)
