"""The TUM, KITTI and EuRoC pose formats, and checks that tell one from another."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robometrics.errors import InputError, InputWarning
from robometrics.io.bags import BAG_SUFFIXES, load_bag_topic
from robometrics.io.files import PathLike
from robometrics.io.number_rows import NumberRows, read_number_rows
from robometrics.io.poses import Poses, known_rows, timed_poses
from robometrics.limits import MAX_POSES

_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_LATEST_SECOND = 1e11  # the year 5138: a larger stamp is in a finer unit
_COLUMNS = {
    "tum": ["t", "x", "y", "z", "qx", "qy", "qz", "qw"],
    "euroc": ["t", "x", "y", "z", "qw", "qx", "qy", "qz"],
}
_SHORTEST_STEP_NS = 1e4  # no pose is estimated at over 100 kHz
_BAG_TOPIC = re.compile(r"(.{2,}?):(.+)")  # two characters, so as not to split `C:/`


@dataclass(frozen=True)
class PoseFormats:
    """How to read true and estimated poses. The estimate has the truth's format by default."""

    format: str
    est_format: str | None = None
    ref_time_unit: str | None = None
    est_time_unit: str | None = None

    def __post_init__(self) -> None:
        for format in self.format, self.est_format or self.format:
            if format not in ("tum", "kitti", "euroc", "bag"):
                raise InputError(f"unknown pose format {format!r}; use tum, kitti, euroc or bag")
        for unit in self.ref_time_unit, self.est_time_unit:
            if unit is not None and unit not in _TICKS_PER_SECOND:
                raise InputError(f"unknown time unit {unit!r}; use s, ms, us or ns")

    def reference(self, source: PathLike) -> Poses:
        return load_poses(source, self.format, time_unit=self.ref_time_unit)

    def estimate(self, source: PathLike) -> Poses:
        if self.format == "euroc" and self.est_format is None:
            return load_euroc_estimate(source, time_unit=self.est_time_unit)
        return load_poses(source, self.est_format or self.format, time_unit=self.est_time_unit)


def load_poses(source: PathLike, format: str = "tum", *, time_unit: str | None = None) -> Poses:
    """Read a pose file, whatever its extension, or a bag's topic.

    Args:
        source: A file, or `BAG:/topic`, which is read as a bag whatever `format` says.
        format: `tum`, `kitti`, `euroc` or `bag`.
        time_unit: `s`, `ms`, `us` or `ns`; by default seconds for TUM and nanoseconds for EuRoC.
    """
    PoseFormats(format, ref_time_unit=time_unit)
    path, topic = split_topic(source)
    if topic or format == "bag" or path.suffix.lower() in BAG_SUFFIXES:
        return load_bag_topic(path, topic)
    rows = _pose_rows(source)
    return _kitti(rows) if format == "kitti" else _stamped(rows, format, time_unit)


def load_euroc_estimate(source: PathLike, *, time_unit: str | None = None) -> Poses:
    """Read an estimate of a EuRoC sequence, which most systems save in the TUM format."""
    if time_unit is None and Path(source).is_file() and Path(source).suffix not in BAG_SUFFIXES:
        rows = _pose_rows(source)
        times = rows.values[:, 0]
        in_seconds = times.max() < _LATEST_SECOND and np.ptp(times) < _SHORTEST_STEP_NS * len(times)
        is_tum = rows.values.shape[1] == 8 and (in_seconds or _has_fractional_times(rows))
        return _stamped(rows, "tum" if is_tum else "euroc", None)
    return load_poses(source, "euroc", time_unit=time_unit)


def split_topic(source: PathLike) -> tuple[Path, str | None]:
    text = str(source)
    if Path(source).exists():
        return Path(source), None
    for colon in re.finditer(":", text):  # a folder's name may hold one too, as a time does
        if colon.start() > 1 and Path(text[: colon.start()]).exists():
            return Path(text[: colon.start()]), text[colon.end() :]
    match = _BAG_TOPIC.fullmatch(text)
    return (Path(match[1]), match[2]) if match else (Path(source), None)


def _pose_rows(source: PathLike) -> NumberRows:
    return read_number_rows(source, allow_nan=True)


def _kitti(rows: NumberRows) -> Poses:
    if rows.values.shape[1] not in (12, 13):
        raise _wrong_width(rows, "kitti", "12")
    numbered = rows.values.shape[1] == 13
    frames = rows.values[:, 0] if numbered else np.arange(len(rows.values))
    unfit = ~((frames % 1 == 0) & (np.diff(frames, prepend=-1) > 0) & (frames < MAX_POSES))
    if unfit.any():
        cause = "of 13 columns, the first must be a frame number that rises from row to row"
        raise rows.fault(int(unfit.argmax()), cause)
    known = np.flatnonzero(known_rows(rows.source, rows.values))
    matrices, skipped = rows.values[known, -12:].reshape(-1, 3, 4), len(frames) - len(known)
    rotations = matrices[:, :, :3].copy()
    kept = frames[known].astype(np.intp) if numbered or skipped else None
    poses = Poses(matrices[:, :, 3].copy(), rotations, None, rows.source, kept, skipped, numbered)
    skew = np.abs(rotations @ rotations.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
    unfit = (skew > 0.02) | (np.linalg.det(rotations) <= 0)
    if unfit.any():
        cause = "not a rotation; KITTI rows are the 3x4 matrix [R t], row by row"
        raise rows.fault(known[unfit.argmax()], cause)
    return poses


def _stamped(rows: NumberRows, format: str, time_unit: str | None) -> Poses:
    width = rows.values.shape[1]
    if format == "tum" and width != 8:
        raise _wrong_width(rows, format, "8")
    if format == "euroc" and (width < 8 or _looks_like_kitti(rows)):
        raise _wrong_width(rows, format, "a time, a position and a quaternion in its first 8")
    if np.isnan(rows.values[:, 0]).any():
        raise rows.fault(int(np.isnan(rows.values[:, 0]).argmax()), "the time is not a number")
    named = _check_header(rows, format)
    if time_unit is None:
        _check_time_unit(rows, format)
    if format == "euroc" and width == 8 and rows.separator is None and not named:
        warnings.warn(  # ORB-SLAM3 writes nanoseconds in the TUM order
            f"{rows.source}: read as euroc, with w first; if its quaternions end with w, "
            "declare the tum format and the time unit ns",
            InputWarning,
            stacklevel=3,
        )
    unit = time_unit or ("s" if format == "tum" else "ns")
    xyzw = rows.values[:, [_COLUMNS[format].index(name) for name in ("qx", "qy", "qz", "qw")]]
    times = rows.values[:, 0] / _TICKS_PER_SECOND[unit]
    return timed_poses(rows.source, times, rows.values[:, 1:4], xyzw)


def _wrong_width(rows: NumberRows, format: str, needed: str) -> InputError:
    width = rows.values.shape[1]
    likely = {8: "tum", 12: "kitti", 13: "kitti", 17: "euroc"}.get(width)
    hint = f"; it looks like {likely}" if likely else ""
    return rows.fault(0, f"{width} columns, but {format} has {needed}{hint}")


def _looks_like_kitti(rows: NumberRows) -> bool:
    return rows.values.shape[1] == 12 and bool((np.abs(rows.values[:, 0]) <= 1.01).all())


def _has_fractional_times(rows: NumberRows) -> bool:
    times = rows.values[:, 0]
    return bool(times.max() < _LATEST_SECOND and (times % 1).any())


def _check_time_unit(rows: NumberRows, format: str) -> None:
    first, last = rows.values[:, 0].min(), rows.values[:, 0].max()
    span = f"{rows.values.shape[1]} columns with times from {first:.6g} to {last:.6g}"
    if format == "tum" and last >= _LATEST_SECOND:
        unit = "ms" if last < 1e14 else "us" if last < 1e17 else "ns"
        other = ", or the euroc format if the quaternion starts with w" if unit == "ns" else ""
        raise rows.fault(0, f"{span}, which are not seconds; declare the time unit {unit}{other}")
    if format == "euroc" and _has_fractional_times(rows):
        raise rows.fault(0, f"{span}, which are not nanoseconds; it looks like tum")


def _check_header(rows: NumberRows, format: str) -> bool:
    """Whether a header names the columns. In another order they would give wrong angles."""
    expected = _COLUMNS[format]
    header = re.sub(r"\[.*?\]|\(.*?\)", "", rows.header[:1000]).lower()
    roles = [role for name in re.findall(r"[\w.]+", header) if (role := _role(name)) in expected]
    if set(roles) != set(expected):
        return False
    if roles[:8] != expected:
        likely = "".join(f"; it looks like {n}" for n, own in _COLUMNS.items() if own == roles[:8])
        raise InputError(
            f"{rows.source}: header: the columns are {' '.join(roles[:8])}, "
            f"but {format} has {' '.join(expected)}{likely}"
        )
    return True


def _role(name: str) -> str | None:
    if name in ("t", "time") or "timestamp" in name or name.startswith(("time_", "stamp")):
        return "t"
    if len(name) > 2 and name[-2] not in "_.":
        return None
    return ("q" if name.startswith(("q", "orientation")) else "") + name[-1]
