"""A comparison for the terminal, and as Markdown."""

from evalcore.tables import Table, markdown_text, printable
from passage_eval.comparison.records import Comparison
from passage_eval.reporting import tables


def terminal_report(comparison: Comparison) -> str:
    parts = [tables.cohort_line(comparison), tables.results_table(comparison.planners).text()]
    if (strata := tables.strata_table(comparison.planners)).rows:
        parts.append(strata.text())
    for pair in comparison.pairs:
        gate = tables.gate_of(pair)
        parts += [
            gate.table().text(),
            "\n".join(map(printable, [*gate.legend(), *gate.findings()])),
            f"PASSAGE's protocol:\n{tables.verdict_table(pair).text()}" if pair.metrics else "",
            "\n".join(map(printable, pair.notes)),
            printable(pair.sentence),
        ]
    return "\n\n".join(filter(None, parts))


def markdown_report(comparison: Comparison) -> str:
    planners = comparison.planners
    parts = ["# passage-eval report", *(markdown_text(pair.sentence) for pair in comparison.pairs)]
    parts += _section("## Results", tables.results_table(planners))
    cohort = tables.cohort_line(comparison).replace("\n", " ")
    parts += [markdown_text(f"{cohort} {tables.READING_GUIDE}"), _bullets(comparison.notes)]
    for pair in comparison.pairs:
        gate = tables.gate_of(pair)
        parts += [
            f"## {markdown_text(f'{pair.a} against {pair.b}')}",
            *_section("### Checks", gate.table()),
            _bullets([*gate.legend() * bool(pair.checks), *gate.findings(), *pair.notes]),
            *_section("### PASSAGE's protocol", tables.verdict_table(pair)),
            *_section("### Other contrasts", tables.contrasts_table(pair)),
        ]
    parts += _section("## Requests", tables.conditions_table(planners))
    parts += _section("## Failures by cause", tables.planner_failures_table(planners))
    parts += _section("## Strata", tables.strata_table(planners))
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(heading: str, table: Table) -> list[str]:
    return [heading, table.markdown()] if table.rows else []


def _bullets(notes: list[str]) -> str:
    return "\n".join(f"- {markdown_text(note)}" for note in notes)
