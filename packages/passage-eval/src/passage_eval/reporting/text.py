"""A comparison for the terminal, and as Markdown."""

from passage_eval.reporting import sections
from passage_eval.reporting.tables import Table, markdown_text
from passage_eval.run_comparison.records import Comparison


def terminal_report(comparison: Comparison) -> str:
    parts = [sections.cohort_line(comparison), sections.results_table(comparison.planners).text()]
    if (strata := sections.strata_table(comparison.planners)).rows:
        parts.append(strata.text())
    parts.append(_notes(comparison.notes))
    for pair in comparison.pairs:
        table = sections.verdict_table(pair) if pair.metrics else sections.contrasts_table(pair)
        parts += [table.text(), _notes(pair.notes), sections.verdict_line(pair)]
    return "\n\n".join(filter(None, parts))


def markdown_report(comparison: Comparison) -> str:
    planners = comparison.planners
    parts = ["# passage-eval report", markdown_text(sections.cohort_line(comparison))]
    parts += _section("## Results", sections.results_table(planners))
    parts += [markdown_text(sections.READING_GUIDE), _bullets(comparison.notes)]
    for pair in comparison.pairs:
        parts += [
            f"## {markdown_text(f'{pair.a} against {pair.b}')}",
            markdown_text(sections.verdict_line(pair)),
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
    return "\n".join(f"Note: {note}" for note in notes)


def _bullets(notes: list[str]) -> str:
    return "\n".join(f"- {markdown_text(note)}" for note in notes)
