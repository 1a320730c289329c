"""The groups of flags that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer

from sospa_eval.errors import InputError
from sospa_eval.io.files import Key, decode_json
from sospa_eval.records.protocols import LANES, LANES_ROI
from sospa_eval.records.results import Analysis, Evaluation
from sospa_eval.records.settings import Settings, checked_norm, metric_of, roi_text


def _flag(help: str, *names: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **more)


Truth = Annotated[Path, _flag("The true lines: a .pkl or .json file.", metavar="FILE")]
OptionalTruth = Annotated[
    Path | None, _flag("The true lines: a .pkl or .json file.", metavar="FILE")
]
Predictions = Annotated[Path, _flag("The predicted lines: a .json or .pkl file.", metavar="FILE")]
OptionalPredictions = Annotated[Path | None, _flag("The predicted lines.", metavar="FILE")]
AsJson = Annotated[bool, _flag("Print JSON instead of tables.", "--json")]
Worst = Annotated[int, _flag("How many of the worst scenes to show.", metavar="N", min=0)]
Slices = Annotated[
    Path | None,
    _flag(
        "Also score slices: JSON of {token or drive: names}, or an infos file (by location).",
        metavar="FILE",
    ),
]
Cases = Annotated[Path | None, _flag("Write one row per scene as CSV.", metavar="FILE")]
Workers = Annotated[
    int | None,
    _flag(
        "Threads to use. Default: N_WORKERS, else SLURM_CPUS_PER_TASK, else all usable cores.",
        "--n-workers",
        "--workers",
        metavar="N",
        min=0,
    ),
]


@dataclass(frozen=True)
class ScoringFlags:
    roi_size: Annotated[
        str | None,
        _flag(
            "The mapped region in metres, as 60x30. Needed, except for openlanev2.", metavar="WxH"
        ),
    ] = None
    metric: Annotated[
        str,
        _flag("chamfer and frechet give mAP; sospa gives mPLD.", metavar="[chamfer|frechet|sospa]"),
    ] = "chamfer"
    protocol: Annotated[
        str,
        _flag(
            "Which evaluator's rules and class ids to use.",
            metavar="[sospa|streammapnet|maptr|openlanev2]",
        ),
    ] = "sospa"
    categories: Annotated[
        str | None, _flag('Class ids, as {"divider": 0}. Default: by protocol.', metavar="JSON")
    ] = None
    pred_categories: Annotated[
        str | None, _flag("The predictions' class ids, if they differ.", metavar="JSON")
    ] = None
    ignore_other_labels: Annotated[
        bool, _flag("Drop and count lines of unlisted classes.", "--ignore-other-labels")
    ] = False
    thresholds: Annotated[
        str | None,
        _flag(
            "The distances in metres at which lines match, as 0.5,1,1.5. Default: by region.",
            metavar="LIST",
        ),
    ] = None
    dimensions: Annotated[
        int | None,
        _flag("Whether heights count. Default: 3 if both files have z.", metavar="[2|3]"),
    ] = None
    invariant: Annotated[
        bool, _flag("Ignore a line's direction and a ring's start.", "--invariant")
    ] = False
    ranges: Annotated[
        list[str] | None,
        _flag("Also score distance bands with these edges, as 0,15,30.", "--range", metavar="LIST"),
    ] = None
    norm: Annotated[
        str, _flag("How SOSPA costs are scaled.", metavar="[MaxCostBased|SumInstance|NoNorm]")
    ] = "MaxCostBased"
    greedy: Annotated[bool, _flag("Assign SOSPA matches by score, not optimally.", "--greedy")] = (
        False
    )
    gt_axes: Annotated[
        str,
        _flag("Which columns of the truth point forward and left: xy, yx or y,-x.", metavar="AXES"),
    ] = "xy"
    pred_axes: Annotated[
        str, _flag("The same as --gt-axes, for the predictions.", metavar="AXES")
    ] = "xy"
    gt_normalized: Annotated[
        bool, _flag("True x and y run from 0 to 1 across the region.", "--gt-normalized")
    ] = False
    pred_normalized: Annotated[
        bool, _flag("The same as --gt-normalized, for the predictions.", "--pred-normalized")
    ] = False
    ignore_token_prefix: Annotated[
        bool, _flag("Pair tokens by the text after their last _.", "--ignore-token-prefix")
    ] = False
    pred_offset: Annotated[
        str | None, _flag("Metres to add to every predicted point, after the axes.", metavar="X,Y")
    ] = None
    directed: Annotated[
        bool, _flag("For frechet and sospa: a line that is drawn backwards is wrong.", "--directed")
    ] = False
    spacing: Annotated[
        float | None,
        _flag("The distance between resampled points. Default: 0.5.", metavar="METRES"),
    ] = None
    consistency: Annotated[
        bool, _flag("Score C-mAP: lines must keep their ids over time.", "--consistency")
    ] = False
    gt_tracks: Annotated[
        Path | None,
        _flag(
            "For C-mAP, the true ids: *_gt_tracks.pkl. Default: track the truth.", metavar="FILE"
        ),
    ] = None
    look_back: Annotated[
        int, _flag("How many earlier frames are tried when predictions are tracked.", metavar="K")
    ] = Settings.look_back

    def settings(self) -> Settings:
        if self.roi_size is None and self.protocol != LANES:
            raise InputError("Missing option '--roi-size', such as 60x30.")
        sides = _numbers("--roi-size", self.roi_size or roi_text(LANES_ROI), "[xX×]", "60x30")
        settings = Settings(
            roi_size=[int(side) if side.is_integer() else side for side in sides],
            metric=self.metric,
            protocol=self.protocol,
            categories=_class_ids("--categories", self.categories),
            pred_categories=_class_ids("--pred-categories", self.pred_categories),
            thresholds=self._thresholds(),
            dimensions=self.dimensions,
            invariant=self.invariant,
            norm=checked_norm(self.norm),
            use_optimal_assignment=not self.greedy,
            bands=[band for edges in self.ranges or () for band in _bands(edges)],
            gt_axes=self.gt_axes,
            pred_axes=self.pred_axes,
            gt_normalized=self.gt_normalized,
            pred_normalized=self.pred_normalized,
            ignore_other_labels=self.ignore_other_labels,
            ignore_token_prefix=self.ignore_token_prefix,
            directed=self.directed,
            spacing=self.spacing,
            pred_offset=None
            if self.pred_offset is None
            else _numbers("--pred-offset", self.pred_offset, ",", "-0.94,0"),
            consistency=self.consistency,
            look_back=self.look_back,
        )
        is_changed = self.greedy or self.norm != ScoringFlags.norm
        if is_changed and "norm" not in metric_of(settings).options:
            raise InputError("--norm and --greedy apply to --metric sospa alone")
        return settings

    def stored(self, path: Path) -> tuple[Evaluation, Analysis | None]:
        """Read a result file. It keeps its settings, but its tokens may yet meet other files'."""
        from sospa_eval.io.result_file import read_result

        if replace(self, ignore_token_prefix=False) != ScoringFlags():
            raise InputError(
                "a result file is not scored again, so flags such as --roi-size and --metric do "
                "not apply; to score a submission, give it with --gts"
            )
        evaluation, analysis = read_result(path)
        if self.ignore_token_prefix:
            settings = replace(evaluation.settings, ignore_token_prefix=True)
            evaluation = replace(evaluation, settings=settings)
        return evaluation, analysis

    def _thresholds(self) -> list[float] | None:
        if self.thresholds is None:
            return None
        return _numbers("--thresholds", self.thresholds, ",", "0.5,1,1.5")


@dataclass(frozen=True)
class IntervalFlags:
    groups: Annotated[
        Path | None,
        _flag(
            "The drive of each scene: an *_infos_val.pkl, or JSON of {token: drive}.",
            metavar="FILE",
        ),
    ] = None
    resamples: Annotated[
        int, _flag("Has no effect; kept for older scripts.", metavar="N", min=1)
    ] = 2000
    confidence: Annotated[float, _flag("The level of intervals and tests.")] = 0.95
    seed: Annotated[
        int,
        _flag(
            "Decides how more than 200 scenes or drives are put into 200 folds.", metavar="N", min=0
        ),
    ] = 0


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each dataclass parameter as its fields, and put them back together on a call."""
    declared = inspect.signature(command).parameters
    groups = {name: each.annotation for name, each in declared.items()}
    groups = {name: kind for name, kind in groups.items() if is_dataclass(kind)}
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, own in declared.items()
        for parameter in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [own]
        )
    ]

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        for name, kind in groups.items():
            values[name] = kind(**{field.name: values.pop(field.name) for field in fields(kind)})
        command(**values)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    del expanded.__wrapped__
    return expanded


def protect_inputs(outputs: Iterable[Path | None], *inputs: Path | None) -> None:
    existing = [path for path in inputs if path and path.exists()]
    written = [path for path in outputs if path]
    for index, output in enumerate(written):
        if output.exists() and any(map(output.samefile, existing)):
            raise InputError(f"{output}: the output would replace an input")
        if output.resolve() in (other.resolve() for other in written[:index]):
            raise InputError(f"{output}: two outputs have this name")


def _numbers(flag: str, text: str, separator: str, example: str) -> list[float]:
    try:
        return [float(number) for number in re.split(separator, text)]
    except ValueError:
        raise InputError(f"{flag}: expected numbers such as {example}; got {text!r}") from None


def _bands(text: str) -> list[tuple[float, float]]:
    edges = _numbers("--range", text, "[,:-]", "0,15,30")
    if len(edges) < 2:
        raise InputError(f"--range: a band needs two edges, such as 0,15; got {text!r}")
    return list(pairwise(edges))


def _class_ids(flag: str, text: str | None) -> dict[str, int] | None:
    if text is None:
        return None
    ids = decode_json(text.encode(), dict[Key, int], flag)
    return {str(name): label for name, label in ids.items()}
