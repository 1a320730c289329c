"""The report's pictures. Users' names go in captions, so that matplotlib never interprets one."""

import base64
import io
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from robometrics.comparison.records import Check, Outcome
from robometrics.schemas.arrays import Floats

_BLUE, _ORANGE, _GREEN, _VERMILION, _GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#7F7F7F"
_TRACK_COLOURS = {"baseline": _BLUE, "estimate": _BLUE, "prediction": _BLUE, "candidate": _ORANGE}
_OUTCOME_COLOURS = {Outcome.WORSE: _VERMILION, Outcome.BETTER: _GREEN}


def distribution(values: Floats, mean: float, threshold: float | None) -> str:
    """A histogram of per-sample values."""
    figure, axes = _canvas()
    axes.hist(values, bins=_bins(values), color=_BLUE)
    axes.axvline(mean, color="black", label="mean")
    if threshold is not None:
        axes.axvline(threshold, color=_VERMILION, linestyle="--", label="threshold")
    axes.set(xlabel="value", ylabel="samples")
    return _data_uri(figure, axes)


def differences(worsening: Floats, check: Check) -> str:
    """The mean worsening and its interval against the tolerance, above a histogram by sample."""
    figure = Figure(figsize=(5.4, 3.9), layout="constrained")
    top, axes = figure.subplots(2, height_ratios=[1, 4])
    mean = check.worsening
    if mean is not None and mean.value is not None:
        colour = _OUTCOME_COLOURS.get(check.outcome, "black")
        top.plot([mean.value], [0], "o", color=colour)
        if mean.low is not None and mean.high is not None:
            top.plot([mean.low, mean.high], [0, 0], color=colour, linewidth=2.5)
    top.axvline(0, color=_GREY, linewidth=1)
    top.set(yticks=[], xlabel="mean worsening and its interval")
    if check.gated:
        top.axvline(check.tolerance, color=_VERMILION, linestyle="--")
    top.spines[["top", "right", "left"]].set_visible(False)

    bins = _bins(np.concatenate([worsening, -worsening]))  # symmetric, so that 0 is an edge
    axes.hist(worsening[worsening < 0], bins=bins, color=_BLUE, label="improved")
    axes.hist(worsening[worsening > 0], bins=bins, color=_ORANGE, label="worsened")
    axes.set(xlabel="worsening of each sample that changed", ylabel="samples")
    return _data_uri(figure, axes)


def tracks(truth: Floats, others: Mapping[str, Floats], observed: Floats | None = None) -> str:
    """True and predicted paths or modes, seen along the axis on which the truth varies least."""
    figure, axes = _canvas()
    across, along = _widest_axes(truth, others)
    marker = "." if len(truth) <= 60 else ""
    if observed is not None:
        axes.plot(observed[:, across], observed[:, along], ":", color=_GREY, label="observed")
    axes.plot(truth[:, across], truth[:, along], color="black", marker=marker, label="truth")
    axes.plot(truth[0, across], truth[0, along], "o", color="black", fillstyle="none", ms=10)
    for name, paths in others.items():
        modes = paths.reshape(-1, *paths.shape[-2:])
        xs, ys = modes[..., across].T, modes[..., along].T
        lines = axes.plot(xs, ys, color=_TRACK_COLOURS[name], marker=marker, linewidth=1.2)
        lines[0].set_label(name)
    axes.set(xlabel="xyz"[across], ylabel="xyz"[along])
    axes.set_aspect("equal", adjustable="datalim")
    return _data_uri(figure, axes)


def error_series(errors: Floats, rmse: float) -> str:
    """Pose errors in the order of the trajectory."""
    figure, axes = _canvas()
    axes.plot(errors, color=_BLUE, linewidth=0.8, label="error")
    axes.axhline(rmse, color="black", label="RMSE")
    axes.set(xlabel="matched pose, or pair of poses", ylabel="error", ylim=(0, None))
    return _data_uri(figure, axes)


def _widest_axes(truth: Floats, others: Mapping[str, Floats]) -> list[int]:
    if min(paths.shape[-1] for paths in (truth, *others.values())) == 2:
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
