"""Choosing the reader for a dataset."""

from pathlib import Path

from robometrics.errors import InputError
from robometrics.io.columns import column_roles, merged_roles
from robometrics.io.csv_files import read_table
from robometrics.io.dataset import Dataset, step_mask
from robometrics.io.files import PathLike, list_files, reading
from robometrics.io.forecasting import (
    SUBMISSION_LISTS,
    load_argoverse2,
    load_eth_ucy,
    submission_from_table,
)
from robometrics.io.long_tables import dataset_from_table, id_columns
from robometrics.io.numpy_files import NUMPY_SUFFIXES, read_stack
from robometrics.io.tables import TABLE_SUFFIXES
from robometrics.io.trajectories import (
    load_trajectory_json,
    path_time_column,
    point_columns,
    table_path,
)

_SUFFIXES = (*TABLE_SUFFIXES, ".json", *NUMPY_SUFFIXES)
_AV2_TRACKS = {"av2": "focal", "av2-scored": "scored", "av2-complete": "complete"}


def load_dataset(path: PathLike, format: str = "auto", *, id_column: str | None = None) -> Dataset:
    """Read a folder of trajectory files, a stacked array, a long table or one trajectory.

    Args:
        format: `auto` goes by suffix. `eth-ucy` and `av2` read those datasets' own files;
            `av2-scored` and `av2-complete` take more tracks than the focal one.
        id_column: The column of a table that tells samples apart; by default one whose values
            repeat, with a name such as `id`, `track_id` or `agent`. If an id is made of several
            columns, join their names with commas, as in `scene,agent`.
    """
    if format == "eth-ucy":
        return load_eth_ucy(path)
    if format in _AV2_TRACKS:
        return load_argoverse2(path, tracks=_AV2_TRACKS[format])
    if format != "auto":
        raise InputError(f"unknown format {format!r}; use auto, eth-ucy, {', '.join(_AV2_TRACKS)}")
    return _read_folder(path) if Path(path).is_dir() else read_file(path, id_column=id_column)


def read_file(path: PathLike, *, id_column: str | None = None, single: bool = False) -> Dataset:
    """With `single`, three axes are the modes of one sample rather than a stack of paths."""
    suffix = Path(path).suffix.lower()
    if suffix in NUMPY_SUFFIXES:
        return read_stack(path, single=single)
    if suffix == ".json":
        return Dataset(name=str(path), trajectories=[load_trajectory_json(path)], single=True)
    if suffix not in TABLE_SUFFIXES:
        with reading(path, "a dataset"):
            Path(path).stat()
        raise InputError(
            f"{path}: unknown file type; use a folder or one of {', '.join(_SUFFIXES)}, "
            "or declare the format eth-ucy"
        )

    table = read_table(path, ("x", "y"))
    if set(SUBMISSION_LISTS) <= set(table.unread):
        return submission_from_table(table)
    if table.find("position_x") and not table.find("x"):
        raise InputError(
            f"{path}: no column x; for an Argoverse 2 scenario, declare the format av2"
        )
    if keys := id_columns(table, id_column):
        return dataset_from_table(table, keys)
    if table.find("mode") and table.find("probability"):
        raise InputError(f"{path}: a table of modes needs an id column")
    roles = column_roles(
        table.all_names, time=[path_time_column(table)], values=point_columns(table)
    )
    return Dataset(name=str(path), trajectories=[table_path(table)], single=True, columns=roles)


def _read_folder(folder: PathLike) -> Dataset:
    files = list_files(folder, _SUFFIXES)
    if not files:
        raise InputError(f"{folder}: holds no {', '.join(_SUFFIXES)} file")
    samples = [read_file(file, single=True) for file in files]
    for sample in samples:
        if len(sample) > 1:
            raise InputError(
                f"{sample.name}: holds {len(sample)} samples; in a folder, each file is one sample"
            )
    masked = any(sample.valid is not None for sample in samples)
    names = dict.fromkeys(name for sample in samples for name in sample.inputs)
    return Dataset(
        name=str(folder),
        trajectories=[sample.trajectories[0] for sample in samples],
        ids=[file.stem for file in files],
        valid=[step_mask(sample, 0) for sample in samples] if masked else None,
        inputs={name: [sample.inputs.get(name, [None])[0] for sample in samples] for name in names},
        columns=merged_roles(sample.columns for sample in samples),
    )
