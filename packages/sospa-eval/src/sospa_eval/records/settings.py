"""Every choice that can move a score."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from sospa_eval import limits
from sospa_eval.errors import InputError
from sospa_eval.records.protocols import (
    CLIP_RULE,
    LANES,
    LANES_ROI,
    NEAR_THRESHOLDS,
    PROTOCOLS,
    SPACING,
    THRESHOLDS_BY_ROI,
    Protocol,
)
from sospa_eval.types import MetricsNormType

if TYPE_CHECKING:
    from sospa_eval.scoring.metrics import Metric

_SINCE_VERSION_2 = (
    "ignore_token_prefix",
    "directed",
    "spacing",
    "pred_offset",
    "consistency",
    "look_back",
)
_FLAGS = {"bands": "range", "use_optimal_assignment": "greedy"}
_AXES = re.compile(r"(-?)([xy]),?(-?)(?!\2)[xy]")
READING_SETTINGS = (
    "categories",
    "pred_categories",
    "gt_axes",
    "pred_axes",
    "gt_normalized",
    "pred_normalized",
    "ignore_other_labels",
    "ignore_token_prefix",
    "pred_offset",
    "look_back",
)
"""These say how a file is written, so results that differ in them can still be compared."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to read and score a submission. A bad value raises `InputError`.

    Attributes:
        roi_size: Length and width of the mapped region in metres. It picks the default
            thresholds and crops nothing.
        metric: `"chamfer"` or `"frechet"` for average precision, `"sospa"` for PLD.
        protocol: `"sospa"`, `"streammapnet"`, `"maptr"` or `"openlanev2"`. Under `"frechet"` and
            `"sospa"`, the second and third give only their class ids. The last has its own
            metric, and takes no other setting.
        categories: Class names and their ids; by default the protocol's.
        pred_categories: The predictions' ids for the same names, if they differ from the truth's.
        thresholds: Distances in metres; by default the protocol's.
        dimensions: 2 or 3; by default 3 only if truth and predictions both have z.
        invariant: Resample so that a line's direction and a ring's start do not matter.
        norm: How SOSPA costs are normalised.
        use_optimal_assignment: For SOSPA; False assigns greedily by score.
        bands: `(near, far)` distances from the vehicle, each scored as well as the whole scene.
        gt_axes: The truth's columns that point forward and left: `"xy"`, `"yx"`, `"y,-x"`.
        pred_axes: The same for the predictions.
        gt_normalized: Whether the truth's x and y run from 0 to 1 across the region.
        pred_normalized: The same for the predictions.
        ignore_other_labels: Drop and count lines of unlisted classes, as `"maptr"` always does.
        ignore_token_prefix: Pair tokens by the text after their last `_`.
        directed: For Fréchet and SOSPA, try only the direction in which a line is drawn.
        spacing: Metres between resampled points; by default 0.5.
        pred_offset: Metres `(forward, left)` to add to every predicted point.
        consistency: Score C-mAP. It needs the protocol `"streammapnet"`.
        look_back: How many earlier frames the tracker tries, for predictions without ids.
    """

    roi_size: Sequence[float] = (60, 30)
    metric: str = "chamfer"
    protocol: str = "sospa"
    categories: Mapping[str, int] | None = None
    pred_categories: Mapping[str, int] | None = None
    thresholds: Sequence[float] | None = None
    dimensions: int | None = None
    invariant: bool = False
    norm: MetricsNormType = MetricsNormType.MaxCostBased
    use_optimal_assignment: bool = True
    bands: Sequence[tuple[float, float]] = ()
    gt_axes: str = "xy"
    pred_axes: str = "xy"
    gt_normalized: bool = False
    pred_normalized: bool = False
    ignore_other_labels: bool = False
    ignore_token_prefix: bool = False
    directed: bool = False
    spacing: float | None = None
    pred_offset: Sequence[float] | None = None
    consistency: bool = False
    look_back: int = 5

    def __post_init__(self) -> None:
        # Own copies, so that equal settings compare equal and cannot change under a run.
        for name, check in _CHECKS.items():
            is_optional = getattr(Settings, name) is None
            if (value := getattr(self, name)) is not None or not is_optional:
                object.__setattr__(self, name, check(value))
        self._check_protocol()
        if self.dimensions not in (None, 2, 3):
            raise InputError(f"dimensions must be 2 or 3; got {self.dimensions!r}")
        if self.pred_categories and set(self.pred_categories) != set(self.class_ids):
            raise InputError(f"the predictions' categories must name {', '.join(self.class_ids)}")
        parse_axes(self.gt_axes)
        parse_axes(self.pred_axes)

    def _check_protocol(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise InputError(f"unknown protocol {self.protocol!r}; use {', '.join(PROTOCOLS)}")
        if self.protocol == LANES:
            self._fit_to_lanes()
        if self.consistency:
            self._fit_to_consistency()
        elif self.look_back != Settings.look_back:
            raise InputError("--look-back applies only with --consistency")
        metric, rules = metric_of(self), rules_of(self)
        if not rules.any_roi and lacks_preset(self):
            raise InputError(
                f"the {self.protocol} protocol has thresholds only for 60x30 and 100x50; "
                f"give thresholds for {roi_text(self.roi_size)}"
            )
        if self.directed and "directed" not in metric.options:
            raise InputError(
                f"--directed does not apply to {self.metric}, which ignores the order of points; "
                "use --metric frechet or sospa"
            )
        if self.directed and self.invariant:
            raise InputError("--directed and --invariant contradict each other; use one of them")
        if self.spacing is not None and rules.points:
            raise InputError(
                f"--spacing does not apply: the {self.protocol} protocol resamples every line to "
                f"{rules.points} points"
            )

    def _fit_to_lanes(self) -> None:
        rules = PROTOCOLS[LANES]
        fixed = {"protocol": LANES, "metric": "ols", "roi_size": LANES_ROI}
        own = fixed | {"categories": rules.categories, "thresholds": rules.thresholds}
        for each in fields(self):
            if getattr(self, each.name) not in (each.default, own.get(each.name, each.default)):
                flag = _FLAGS.get(each.name, each.name).replace("_", "-")
                raise InputError(f"--{flag} does not apply to the {LANES} protocol")
        for name, value in fixed.items():
            object.__setattr__(self, name, value)

    def _fit_to_consistency(self) -> None:
        if (self.protocol, self.metric) != ("streammapnet", "chamfer"):
            raise InputError("--consistency needs --protocol streammapnet and --metric chamfer")
        if self.bands or self.dimensions == 3:
            flag = "--range" if self.bands else "--dimensions 3"
            raise InputError(f"--consistency scores whole lines in 2-D, so {flag} does not apply")
        object.__setattr__(self, "dimensions", 2)

    @property
    def class_ids(self) -> dict[str, int]:
        """The categories in use."""
        return dict(self.categories or PROTOCOLS[self.protocol].categories)

    @property
    def used_thresholds(self) -> tuple[float, ...]:
        """The thresholds in use."""
        if self.thresholds is not None:
            return tuple(self.thresholds)
        return rules_of(self).thresholds or _preset(self.roi_size) or NEAR_THRESHOLDS

    @property
    def mean_name(self) -> str:
        """The name of the overall score: `"mAP"`, `"mPLD"`, `"C-mAP"` or `"OLS"`."""
        return metric_of(self).mean_name


def metric_of(settings: Settings) -> "Metric":
    """The declaration of the metric in use."""
    from sospa_eval.scoring.metrics import METRICS

    flags = {
        "--consistency": settings.consistency,
        f"--protocol {LANES}": settings.protocol == LANES,
    }
    by_flag = (metric for metric in METRICS if flags.get(metric.flag))
    named = {metric.name: metric for metric in METRICS if not metric.flag}
    if metric := next(by_flag, named.get(settings.metric)):
        return metric
    raise InputError(f"there is no metric {settings.metric!r}; use {', '.join(named)}")


def rules_of(settings: Settings) -> Protocol:
    """The protocol in use. For a metric that it does not define, it gives only its class ids."""
    protocol = PROTOCOLS[settings.protocol]
    if metric_of(settings).follows_protocol:
        return protocol
    return replace(PROTOCOLS["sospa"], categories=protocol.categories)


def lacks_preset(settings: Settings) -> bool:
    """Whether the thresholds should follow from a region that has none of its own."""
    return not (settings.thresholds or rules_of(settings).thresholds or _preset(settings.roi_size))


def _preset(roi_size: Sequence[float]) -> tuple[float, ...] | None:
    return THRESHOLDS_BY_ROI.get((max(roi_size), min(roi_size)))


def roi_text(roi_size: Sequence[float]) -> str:
    return "x".join(f"{side:g}" for side in roi_size)


def band_text(band: tuple[float, float]) -> str:
    return f"{band[0]:g}-{band[1]:g} m"


def parse_axes(axes: str) -> tuple[bool, float, float]:
    """Whether the columns swap, then the signs of the forward and the left one."""
    if not (found := _AXES.fullmatch(str(axes))):
        raise InputError(f"axes must name the forward and left columns, as yx or y,-x: {axes!r}")
    return found[2] == "y", -1.0 if found[1] else 1.0, -1.0 if found[3] else 1.0


def resampling_text(settings: Settings) -> str:
    if settings.protocol == LANES:
        return "none"
    if points := rules_of(settings).points:
        return f"{points} points a line"
    spacing = settings.spacing or SPACING
    return f"evenly, about {spacing} m apart" if settings.invariant else f"every {spacing} m"


def to_record(settings: Settings) -> dict[str, Any]:
    """The settings as results store them: defaults filled in, and the rules they imply."""
    return {field.name: getattr(settings, field.name) for field in fields(settings)} | {
        "categories": settings.class_ids,
        "thresholds": settings.used_thresholds,
        "norm": settings.norm.name,
        "bands": [(near, None if far == math.inf else far) for near, far in settings.bands],
        "classes": list(settings.class_ids),
        "mode": "invariant" if settings.invariant else "default",
        "resampling": resampling_text(settings),
        "clip_rule": CLIP_RULE if settings.bands else None,
    }


def from_record(record: Mapping[str, Any]) -> Settings:
    try:
        added = {name: getattr(Settings, name) for name in _SINCE_VERSION_2}
        values = {field.name: (added | dict(record))[field.name] for field in fields(Settings)}
        values["categories"] = {name: record["categories"][name] for name in record["classes"]}
        values["bands"] = [
            (near, math.inf if far is None else far) for near, far in record["bands"]
        ]
        return Settings(**values)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"damaged settings: {error}") from error


def _numbers(values: Any, name: str) -> tuple[float, ...]:
    """Plain numbers; an int stays one, as keys such as `AP@1` show a threshold as given."""
    try:
        numbers = tuple(values)
    except TypeError:
        raise InputError(f"{name} must be a list of numbers; got {values!r}") from None
    if not all(isinstance(number, Real) and not isinstance(number, bool) for number in numbers):
        raise InputError(f"{name} must be a list of numbers; got {values!r}")
    return tuple(int(n) if isinstance(n, Integral) else float(str(n)) for n in numbers)


def checked_thresholds(thresholds: Any) -> tuple[float, ...]:
    values = _numbers(thresholds, "thresholds")
    if not 0 < len(set(values)) == len(values) <= limits.MAX_THRESHOLDS:
        raise InputError(f"give 1 to {limits.MAX_THRESHOLDS} different thresholds; got {values}")
    if not all(0 < value <= limits.MAX_THRESHOLD for value in values):
        raise InputError(
            f"thresholds must be above 0 and at most {limits.MAX_THRESHOLD:g} m; got {values}"
        )
    return values


def checked_norm(norm: Any) -> MetricsNormType:
    try:
        return MetricsNormType[norm] if isinstance(norm, str) else MetricsNormType(norm)
    except (KeyError, ValueError):
        names = ", ".join(MetricsNormType.__members__)
        raise InputError(f"unknown norm {norm!r}; use {names}") from None


def _checked_roi(roi_size: Any) -> tuple[float, ...]:
    sides = _numbers(roi_size, "roi_size")
    if len(sides) != 2 or not all(0 < side <= limits.MAX_COORDINATE for side in sides):
        raise InputError(f"roi_size must be a positive length and width; got {roi_size!r}")
    return sides


def _checked_categories(categories: Any) -> dict[str, int]:
    if not isinstance(categories, Mapping) or not 0 < len(categories) <= limits.MAX_CLASSES:
        raise InputError(f"categories must map 1 to {limits.MAX_CLASSES} class names to ids")
    for name, label in categories.items():
        if not isinstance(name, str) or isinstance(label, bool) or not isinstance(label, Integral):
            raise InputError(f"categories must map names to whole numbers: {name!r}: {label!r}")
        if name in ("mAP", "mPLD", "C-mAP", "C-mAP_upper_bound"):
            raise InputError(f"categories: the name {name!r} is taken by the mean over classes")
    if len(set(categories.values())) < len(categories):
        raise InputError(f"categories: two classes share an id in {dict(categories)}")
    return {name: int(label) for name, label in categories.items()}


def _checked_bands(bands: Any) -> tuple[tuple[float, ...], ...]:
    pairs = tuple(tuple(map(float, _numbers(band, "a band"))) for band in bands)
    for pair in pairs:
        if len(pair) != 2 or not 0 <= pair[0] < pair[1]:
            raise InputError(f"a band must be (near, far) with 0 <= near < far; got {pair}")
    if not len(set(pairs)) == len(pairs) <= limits.MAX_BANDS:
        raise InputError(f"give at most {limits.MAX_BANDS} bands, each once")
    return pairs


def _checked_spacing(spacing: Any) -> float:
    if (
        isinstance(spacing, bool)
        or not isinstance(spacing, Real)
        or not 0 < float(spacing) < math.inf
    ):
        raise InputError(f"the spacing must be a positive number of metres; got {spacing!r}")
    return float(str(spacing))


def _checked_offset(offset: Any) -> tuple[float, ...]:
    metres = _numbers(offset, "the offset")
    if len(metres) != 2 or not all(abs(each) <= limits.MAX_COORDINATE for each in metres):
        raise InputError(f"the offset must be two distances, forward and left; got {offset!r}")
    return metres


def _checked_look_back(frames: Any) -> int:
    if not isinstance(frames, Integral) or not 1 <= int(frames) <= limits.MAX_LOOK_BACK:
        raise InputError(
            f"--look-back must be from 1 to {limits.MAX_LOOK_BACK} frames; got {frames!r}"
        )
    return int(frames)


_CHECKS = {
    "roi_size": _checked_roi,
    "categories": _checked_categories,
    "pred_categories": _checked_categories,
    "thresholds": checked_thresholds,
    "norm": checked_norm,
    "bands": _checked_bands,
    "spacing": _checked_spacing,
    "pred_offset": _checked_offset,
    "look_back": _checked_look_back,
}
