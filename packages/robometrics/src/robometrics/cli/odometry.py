"""`ape` and `rpe`: pose errors of a SLAM or odometry estimate."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robometrics.cli import options
from robometrics.cli.outcome import finish, stamp, stored_name

if TYPE_CHECKING:
    from robometrics.io import Poses

_SOURCE = "A pose file, or BAG:/topic."


class PoseFormat(StrEnum):
    TUM = "tum"
    KITTI = "kitti"
    EUROC = "euroc"
    BAG = "bag"


Reference = Annotated[str, typer.Argument(metavar="REF", help=f"The true poses. {_SOURCE}")]
Estimate = Annotated[str, typer.Argument(metavar="EST", help=f"The estimated poses. {_SOURCE}")]
Format = Annotated[PoseFormat, typer.Option(help="The format of both files.")]
EstFormat = Annotated[PoseFormat | None, typer.Option(help="The estimate's, if it differs.")]
Align = Annotated[str, typer.Option(help="none, se3, sim3, scale or origin.")]
Relation = Annotated[
    str,
    typer.Option(
        help="translation_part, rotation_angle_deg, rotation_angle_rad, rotation_part, "
        "full_transformation or point_distance."
    ),
]
MaxTimeDiff = Annotated[float, typer.Option(help="Most seconds between two matched stamps.")]
TimeOffset = Annotated[float, typer.Option(help="Seconds to add to the estimate's times.")]
TimeUnit = Annotated[str | None, typer.Option(help="s, ms, us or ns, if not the format's own.")]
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
    ref_time_unit: TimeUnit = None,
    est_time_unit: TimeUnit = None,
    threshold: options.Thresholds = None,
    output: Output = None,
    json: options.Json = False,
) -> None:
    """Absolute pose error. Exits 1 if a threshold fails."""
    from robometrics import odometry

    options.protect(map(_source_file, (ref, est)), output)
    result = odometry.ape(
        *_load(ref, est, format, est_format, ref_time_unit, est_time_unit),
        align=align,
        relation=relation,
        max_time_diff=max_time_diff,
        time_offset=time_offset,
        thresholds=options.named_numbers("--threshold", threshold),
    )
    stamp(result, "ape", ref=_source_name(ref), est=_source_name(est))
    finish(result, output, json=json, table=True)


def rpe(
    ref: Reference,
    est: Estimate,
    format: Format = PoseFormat.TUM,
    est_format: EstFormat = None,
    align: Align = "none",
    relation: Relation = "translation_part",
    delta: Annotated[float, typer.Option(help="How far apart the poses of a pair are.")] = 1,
    delta_unit: Annotated[str, typer.Option(help="frames or meters.")] = "frames",
    all_pairs: Annotated[bool, typer.Option("--all-pairs", help="Start at every pose.")] = False,
    max_time_diff: MaxTimeDiff = 0.01,
    time_offset: TimeOffset = 0.0,
    ref_time_unit: TimeUnit = None,
    est_time_unit: TimeUnit = None,
    threshold: options.Thresholds = None,
    output: Output = None,
    json: options.Json = False,
) -> None:
    """Relative pose error. Exits 1 if a threshold fails."""
    from robometrics import odometry

    options.protect(map(_source_file, (ref, est)), output)
    result = odometry.rpe(
        *_load(ref, est, format, est_format, ref_time_unit, est_time_unit),
        align=align,
        relation=relation,
        delta=delta,
        delta_unit=delta_unit,
        all_pairs=all_pairs,
        max_time_diff=max_time_diff,
        time_offset=time_offset,
        thresholds=options.named_numbers("--threshold", threshold),
    )
    stamp(result, "rpe", ref=_source_name(ref), est=_source_name(est))
    finish(result, output, json=json, table=True)


def _load(
    ref: str,
    est: str,
    format: PoseFormat,
    est_format: PoseFormat | None,
    ref_time_unit: str | None,
    est_time_unit: str | None,
) -> "tuple[Poses, Poses]":
    from robometrics.io.pose_files import load_euroc_estimate, load_poses

    reference = load_poses(ref, format.value, time_unit=ref_time_unit)
    if format is PoseFormat.EUROC and est_format is None:
        return reference, load_euroc_estimate(est, time_unit=est_time_unit)
    return reference, load_poses(est, (est_format or format).value, time_unit=est_time_unit)


def _source_name(source: str) -> str:
    from robometrics.io.pose_files import split_topic

    path, topic = split_topic(source)
    return stored_name(path) + (f":{topic}" if topic else "")


def _source_file(source: str) -> Path:
    from robometrics.io.pose_files import split_topic

    return split_topic(source)[0]
