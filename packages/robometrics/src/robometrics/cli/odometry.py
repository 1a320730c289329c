"""`ape`, `rpe`, `drift` and `slam`: pose errors of SLAM or odometry estimates."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from robometrics.cli import options
from robometrics.cli.outcome import finish, stamp, stored_name
from robometrics.errors import InputError

_SOURCE = "Give a pose file, or a ROS bag as BAG:/topic."
_FORMATS = ("format", "est_format", "ref_time_unit", "est_time_unit")


class PoseFormat(StrEnum):
    TUM = "tum"
    KITTI = "kitti"
    EUROC = "euroc"
    BAG = "bag"


Reference = Annotated[str, typer.Argument(metavar="REF", help=f"The true poses. {_SOURCE}")]
Estimate = Annotated[str, typer.Argument(metavar="EST", help=f"The estimated poses. {_SOURCE}")]
Format = Annotated[PoseFormat, typer.Option(help="The format of the pose files.")]
EstFormat = Annotated[PoseFormat | None, typer.Option(help="The estimate's format, if it differs.")]
Align = Annotated[
    str, typer.Option(help="How to align the estimate: none, se3, sim3, posyaw, scale or origin.")
]
Relation = Annotated[
    str,
    typer.Option(
        help="Which error to measure: translation_part, rotation_angle_deg, rotation_angle_rad, "
        "rotation_part, full_transformation or point_distance."
    ),
]
MaxTimeDiff = Annotated[float, typer.Option(help="Match poses at most this many seconds apart.")]
TimeOffset = Annotated[float, typer.Option(help="Seconds to add to the estimate's times.")]
Interpolate = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", help="Interpolate between true poses that are at most this far apart."
    ),
]
TimeUnit = Annotated[
    str | None,
    typer.Option(help="The unit of that file's times, if it is unusual: s, ms, us or ns."),
]
Output = Annotated[Path | None, typer.Option(help="Where to write the result JSON.")]


def ape(
    ref: Reference,
    est: Estimate,
    format: Format = PoseFormat.TUM,
    est_format: EstFormat = None,
    align: Align = "none",
    relation: Relation = "translation_part",
    max_time_diff: MaxTimeDiff = 0.01,
    time_offset: TimeOffset = 0.0,
    interpolate: Interpolate = None,
    ref_time_unit: TimeUnit = None,
    est_time_unit: TimeUnit = None,
    threshold: options.Thresholds = None,
    output: Output = None,
    json: options.Json = False,
) -> None:
    """Score one run's absolute pose error. The exit code is 1 if a threshold fails."""
    _score_one("ape", **locals())


def rpe(
    ref: Reference,
    est: Estimate,
    format: Format = PoseFormat.TUM,
    est_format: EstFormat = None,
    align: Align = "none",
    relation: Relation = "translation_part",
    delta: Annotated[float, typer.Option(help="How far apart the poses of a pair are.")] = 1,
    delta_unit: Annotated[
        str, typer.Option(help="The unit of --delta: frames or meters.")
    ] = "frames",
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Start a pair at every pose, so that pairs overlap.")
    ] = False,
    max_time_diff: MaxTimeDiff = 0.01,
    time_offset: TimeOffset = 0.0,
    interpolate: Interpolate = None,
    ref_time_unit: TimeUnit = None,
    est_time_unit: TimeUnit = None,
    threshold: options.Thresholds = None,
    output: Output = None,
    json: options.Json = False,
) -> None:
    """Score one run's relative pose error. The exit code is 1 if a threshold fails."""
    _score_one("rpe", **locals())


def drift(
    ref: Reference,
    est: Estimate,
    format: Format = PoseFormat.TUM,
    est_format: EstFormat = None,
    align: Align = "none",
    max_time_diff: MaxTimeDiff = 0.01,
    time_offset: TimeOffset = 0.0,
    interpolate: Interpolate = None,
    ref_time_unit: TimeUnit = None,
    est_time_unit: TimeUnit = None,
    threshold: options.Thresholds = None,
    output: Output = None,
    json: options.Json = False,
) -> None:
    """Score one run's KITTI drift over 100 to 800 m. The exit code is 1 if a threshold fails."""
    _score_one("drift", **locals())


def _score_one(
    command: str,
    ref: str,
    est: str,
    threshold: list[str] | None,
    output: Path | None,
    json: bool,
    **settings: Any,
) -> None:
    from robometrics.io.pose_files import PoseFormats, split_topic
    from robometrics.odometry import scores

    sources = {"ref": split_topic(ref), "est": split_topic(est)}
    options.protect([path for path, _ in sources.values()], output)
    formats = PoseFormats(*map(settings.pop, _FORMATS))
    thresholds = options.named_numbers("--threshold", threshold)
    poses = formats.reference(ref), formats.estimate(est)
    result = getattr(scores, command)(*poses, thresholds=thresholds, **settings)
    names = {
        k: stored_name(p) + (f":{topic}" if topic else "") for k, (p, topic) in sources.items()
    }
    stamp(result, command, **names)
    finish(result, output, json=json)


def slam(
    truth: Annotated[Path, typer.Argument(help="A folder with one pose file per sequence.")],
    runs: Annotated[Path, typer.Argument(help="A folder with SEQUENCE.txt or SEQUENCE/*.txt.")],
    format: Format = PoseFormat.TUM,
    est_format: EstFormat = None,
    align: Align = "none",
    relation: Relation = "translation_part",
    drift: Annotated[bool, typer.Option("--drift", help="Also score KITTI's drift.")] = False,
    expect: Annotated[
        int, typer.Option(min=1, help="How many runs each sequence should have. Absent runs fail.")
    ] = 1,
    min_covered: Annotated[
        float, typer.Option(help="A run fails if it covers less than this share of its sequence.")
    ] = 0.5,
    max_time_diff: MaxTimeDiff = 0.01,
    time_offset: TimeOffset = 0.0,
    interpolate: Interpolate = None,
    ref_time_unit: TimeUnit = None,
    est_time_unit: TimeUnit = None,
    threshold: options.Thresholds = None,
    confidence: options.Confidence = 0.95,
    output: Output = None,
    cases: options.Cases = None,
    json: options.Json = False,
) -> None:
    """Score many runs of many sequences as one result. The exit code is 1 if a threshold fails."""
    settings = {
        k: v for k, v in locals().items() if k not in ("threshold", "output", "cases", "json")
    }
    from robometrics.odometry import evaluate_slam

    options.protect([], output, cases)
    for written in filter(None, [output, cases]):
        if any(written.resolve().is_relative_to(folder.resolve()) for folder in (truth, runs)):
            raise InputError(
                f"{written}: would be read as poses next time; write to another folder"
            )
    result = evaluate_slam(**settings, thresholds=options.named_numbers("--threshold", threshold))
    stamp(result, "slam", truth=truth, runs=runs)
    finish(result, output, json=json, cases=cases)
