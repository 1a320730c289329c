"""Geographic blocks: the groups of tasks that are resampled together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from passage_eval.errors import InputError
from passage_eval.io.layout import Location, Placement

BLOCK_RULES = ("source_window_union", "main_tile_cell")

GeoCell = tuple[int, int]


class Footprint(NamedTuple):
    """A task's stored block, if any, and the 5° cells that it touches, main one first."""

    cluster_id: str | None
    cells: tuple[GeoCell, ...]


def geo_cell(lat: float, lon: float) -> GeoCell:
    """The 5° cell that holds a point, counted from 90° S and from 180° W."""
    if not (-90 <= lat <= 90 and math.isfinite(lon)):
        raise ValueError(f"latitude {lat}, longitude {lon} is no place on Earth")
    return int((lat + 90) // 5), int((lon + 180) % 360 // 5)


def cell_name(cell: GeoCell, prefix: str = "geo5") -> str:
    return f"{prefix}:{cell[0]:02d}:{cell[1]:02d}"


def footprint(placement: Placement) -> Footprint:
    places: list[Location] = []
    if tile := placement.tile:
        places += [tile.source] if tile.source else []
        places += tile.used or []
    if placement.provenance:
        places += placement.provenance.source_windows or []
    cells = [geo_cell(at.lat, at.lon) for at in places if at.lat is not None and at.lon is not None]
    stored = None if placement.cluster_id in (None, "") else str(placement.cluster_id)
    return Footprint(stored, tuple(dict.fromkeys(cells)))


def assign_blocks(
    footprints: Sequence[Footprint], rule: str = "source_window_union"
) -> tuple[str, ...] | None:
    """Each task's block, or None if some task's is unknown. Stored ids come before locations."""
    if rule not in BLOCK_RULES:
        raise InputError(f"unknown block rule {rule!r}; use one of {', '.join(BLOCK_RULES)}")
    stored = tuple(each.cluster_id for each in footprints if each.cluster_id is not None)
    if len(stored) == len(footprints):
        return stored
    if not all(each.cells for each in footprints):
        return None
    if rule == "main_tile_cell":
        return tuple(cell_name(each.cells[0], "cell5") for each in footprints)
    names = _merged_names({each.cells for each in footprints})
    return tuple(names[each.cells[0]] for each in footprints)


def _merged_names(touched_together: set[tuple[GeoCell, ...]]) -> dict[GeoCell, str]:
    """Join cells that share a task, transitively, under the name of the smallest."""
    groups: dict[GeoCell, frozenset[GeoCell]] = {}
    for cells in touched_together:
        merged = frozenset(cells).union(*(groups.get(cell, ()) for cell in cells))
        groups.update(dict.fromkeys(merged, merged))
    return {cell: cell_name(min(group)) for cell, group in groups.items()}
