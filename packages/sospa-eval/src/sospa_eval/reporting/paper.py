"""Several submissions in one table for a paper."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from evalcore.papers import PaperFormat, paper_table
from evalcore.schemas import Estimate, PairedComparison, Ranking
from evalcore.tables import Cell, Table, latex_text, markdown_text, p_value_text
from sospa_eval.records.results import Evaluation
from sospa_eval.records.settings import Settings, metric_of
from sospa_eval.reporting.tables import in_drives, method_text, tracking_notes


def columns(by_metric: Sequence[tuple[Settings, Sequence[Ranking]]]) -> list[Ranking]:
    """The metrics' columns side by side, under names that tell them apart."""
    if len(by_metric) == 1:
        return list(by_metric[0][1])
    means = [settings.mean_name for settings, _ in by_metric]
    renamed = []
    for settings, rankings in by_metric:
        mean = settings.mean_name
        title = mean if means.count(mean) == 1 else f"{mean} {metric_of(settings).name}"
        renamed += [
            replace(
                each, metric=f"{title} {each.metric.removeprefix(mean + ' ')}" if index else title
            )
            for index, each in enumerate(rankings)
        ]
    return renamed


def table_text(
    rankings: Sequence[Ranking],
    differences: Mapping[str, PairedComparison | None],
    results: Iterable[Mapping[str, Evaluation]],
    format: PaperFormat,
    percent: bool,
) -> str:
    """The table, with how its metrics were measured.

    Args:
        differences: Each system against the baseline, whose own entry is None; or nothing.
        results: For each metric, the results of the systems.
    """
    worded = [
        replace(n, estimates={k: in_drives(v) for k, v in n.estimates.items()}) for n in rankings
    ]
    text = paper_table(worded, format=format, percent=percent)
    scale = 100 if percent and rankings[0].is_fraction else 1
    if format == "csv":
        return _csv(text, rankings, differences, scale)
    parts = [text]
    if differences:
        rows = [
            [name, _scaled(each, scale).text("+.4g"), p_value_text(each.p_adjusted), _verdict(each)]
            if each
            else [name, "", "", _verdict(each)]
            for name, each in differences.items()
        ]
        table = Table(
            ["system", f"difference in {rankings[0].metric}", "p (Holm)", "verdict"],
            rows,
            right=(1, 2),
        )
        parts.append(table.latex() if format == "latex" else table.markdown())
    for systems in results:
        method = " ".join([method_text(next(iter(systems.values()))), *tracking_notes(systems)])
        parts.append(f"% {latex_text(method)}" if format == "latex" else markdown_text(method))
    return "\n\n".join(parts)


def _csv(
    text: str,
    rankings: Sequence[Ranking],
    differences: Mapping[str, PairedComparison | None],
    scale: int,
) -> str:
    """Programs written for release 1.0 read the first title, and the last five columns."""
    header, *lines = text.split("\n")
    added: list[list[Cell]] = []
    for system in dict.fromkeys(name for each in rankings for name in each.estimates):
        if each := differences.get(system):
            change = _scaled(each, scale)
            added.append([change.value, change.low, change.high, each.p_adjusted, _verdict(each)])
        else:
            added.append(["", "", "", "", _verdict(None) if system in differences else ""])
    more = Table(["difference", "low", "high", "p_holm", "verdict"], added).csv().split("\n")
    lines.insert(0, header.replace("system", "submission", 1))
    return "\n".join(map(",".join, zip(lines, more, strict=True)))


def _scaled(comparison: PairedComparison, scale: int) -> Estimate:
    change = comparison.difference
    value, low, high = (
        None if n is None else n * scale for n in (change.value, change.low, change.high)
    )
    return replace(change, value=value, low=low, high=high)


def _verdict(comparison: PairedComparison | None) -> str:
    return comparison.verdict.replace("_", " ") if comparison else "baseline"
