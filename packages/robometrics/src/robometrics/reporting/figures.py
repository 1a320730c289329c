"""The report's pictures. Users' names go in captions, or are reduced to plain ASCII text."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robometrics.comparison.records import Check, Outcome
from robometrics.schemas.arrays import Floats

_BLUE, _ORANGE, _GREEN, _VERMILION, _GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#7F7F7F"
_TRACK_COLOURS = {"candidate": _ORANGE}
_OUTCOME_COLOURS = {Outcome.WORSE: _VERMILION, Outcome.BETTER: _GREEN}


def distribution(
    values: Floats, mean: float, threshold: float | None, noun: str, title: str
) -> str:
    """A histogram of per-sample values."""
    figure, axes = _canvas()
    axes.hist(values, bins=_bins(values), color=_BLUE)
    if abs(mean) <= np.abs(values).max():
        axes.axvline(mean, color="black", label="mean")
    if threshold is not None:
        axes.axvline(threshold, color=_VERMILION, linestyle="--", label="threshold")
    axes.set(xlabel=_plain(title), ylabel=f"{noun}s")
    return _data_uri(figure, axes)


def two_distributions(before: Floats, after: Floats, noun: str, title: str) -> str:
    """The values of two unpaired results, as shares of each."""
    figure, axes = _canvas()
    axes.hist(
        [before, after],
        bins=_bins(np.concatenate([before, after]))[::2],
        weights=[np.full(len(side), 100 / len(side)) for side in (before, after)],
        color=[_BLUE, _ORANGE],
        label=["baseline", "candidate"],
    )
    axes.set(xlabel=_plain(title), ylabel=f"% of {noun}s")
    return _data_uri(figure, axes)


def differences(worsening: Floats, noun: str) -> str:
    """A histogram of the pairs that changed."""
    figure, axes = _canvas()
    bins = _bins(np.concatenate([worsening, -worsening]))  # symmetric, so that 0 is an edge
    axes.hist(worsening[worsening < 0], bins=bins, color=_GREEN, label="improved")
    axes.hist(worsening[worsening > 0], bins=bins, color=_VERMILION, label="worsened")
    axes.set(xlabel=f"worsening of each {noun} that changed", ylabel=f"{noun}s")
    return _data_uri(figure, axes)


def intervals(checks: Sequence[Check]) -> str:
    """Each check's worsening and its interval, against the tolerance."""
    figure, axes = _canvas()
    for row, check in enumerate(checks):
        if (mean := check.worsening) is not None and mean.value is not None:
            colour = _OUTCOME_COLOURS.get(check.outcome, "black")
            axes.plot([mean.value], [row], "o", color=colour)
            if mean.low is not None and mean.high is not None:
                axes.plot([mean.low, mean.high], [row, row], color=colour, linewidth=2.5)
    axes.axvline(0, color=_GREY, linewidth=1, label="no change")
    axes.axvline(checks[0].tolerance, color=_VERMILION, linestyle="--", label="tolerance")
    names = [f"{_plain(c.slice or 'all', 28)}: {c.outcome.words}" for c in checks]
    axes.set_yticks(range(len(checks)), names)
    axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel="worsening (right is worse)", ylim=(len(checks), -1))
    return _data_uri(figure, axes)


def profiles(cells: Mapping[str, Floats]) -> str:
    """The share of each side's cells that lie above each value."""
    figure, axes = _canvas()
    for name, values in cells.items():
        levels, shares = np.sort(values), np.linspace(100, 0, len(values) + 1)
        colour = _TRACK_COLOURS.get(name, _BLUE)
        axes.step(np.append(levels[:1], levels), shares, where="post", color=colour, label=name)
    axes.set(xlabel="value", ylabel="% above the value")
    return _data_uri(figure, axes)


def tracks(
    truth: Floats, others: Mapping[str, Sequence[Floats]], observed: Floats | None = None
) -> str:
    """True and predicted paths or modes, seen along the axis on which the truth varies least."""
    figure, axes = _canvas()
    across, along = _widest_axes(truth, others)
    marker = "." if len(truth) <= 60 else ""
    if observed is not None:
        axes.plot(observed[:, across], observed[:, along], ":", color=_GREY, label="observed")
    line: dict[str, Any] = {"marker": marker} if marker else {"linewidth": 0.8, "zorder": 3}
    axes.plot(truth[:, across], truth[:, along], color="black", label="truth", **line)
    axes.plot(truth[0, across], truth[0, along], "o", color="black", fillstyle="none", ms=10)
    for name, paths in others.items():
        for number, path in enumerate(paths):
            colour, label = _TRACK_COLOURS.get(name, _BLUE), "" if number else name
            style: dict[str, Any] = {"marker": marker, "linewidth": 1.2 if marker else 0.7}
            axes.plot(path[:, across], path[:, along], color=colour, label=label, **style)
    axes.set(xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[along]} (m)")
    axes.set_aspect("equal", adjustable="datalim")
    return _data_uri(figure, axes)


def error_series(errors: Floats, rmse: float) -> str:
    """Pose errors in the order of the trajectory."""
    figure, axes = _canvas()
    axes.plot(errors, color=_BLUE, linewidth=0.8, label="error")
    axes.axhline(rmse, color="black", label="RMSE")
    axes.set(xlabel="matched pose, or pair of poses", ylabel="error", ylim=(0, None))
    return _data_uri(figure, axes)


def _plain(text: str, length: int = 60) -> str:
    """Text that needs no other font, and that matplotlib does not take for a formula."""
    return ascii(text)[1:-1][:length].replace("$", r"\$")


def _widest_axes(truth: Floats, others: Mapping[str, Sequence[Floats]]) -> list[int]:
    if min(path.shape[-1] for paths in ([truth], *others.values()) for path in paths) == 2:
        return [0, 1]
    return sorted(np.argsort(-np.ptp(truth, axis=0), kind="stable")[:2].tolist())


def _bins(values: Floats) -> list[float]:
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-9 * max(abs(low), abs(high)):
        margin = max(0.5, abs(low) * 0.01)
        low, high = low - margin, high + margin
    return [float(edge) for edge in np.linspace(low, high, 41)]


def _canvas() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.4, 3.4), layout="constrained")
    return figure, figure.subplots()


def _data_uri(figure: Figure, axes: Axes) -> str:
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
