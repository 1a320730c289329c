"""What sets the established evaluators apart."""

from collections.abc import Mapping
from dataclasses import dataclass

NEAR_THRESHOLDS = (0.5, 1.0, 1.5)
THRESHOLDS_BY_ROI: dict[tuple[float, ...], tuple[float, ...]] = {
    (60, 30): NEAR_THRESHOLDS,
    (100, 50): (1.0, 1.5, 2.0),
}
SPACING = 0.5
RING_GAP = 0.1
"""A line of three or more points is a ring if its ends lie this close, in metres."""
SHORTEST_PIECE = 0.5
CLIP_RULE = (
    "cut where the ground distance from the origin leaves [near, far); each piece is a line "
    f"with its parent's score; cut pieces under {SHORTEST_PIECE} m are dropped"
)
LANES = "openlanev2"
"""The protocol whose scenes hold lanes (class 0), boxes (1 + attribute) and their connections."""
LANES_ROI = (100, 50)
ATTRIBUTES = 13
TRACKED_SCORE = 0.4
"""Only predictions that score over this are tracked."""


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """One evaluator's rules.

    Attributes:
        points: How many points each line is resampled to; None for one every `SPACING` metres.
        thresholds: Its thresholds for every region; None if they follow from the region.
        single_precision: Whether distances are rounded to float32 before they are compared.
        buffer_gate: Whether two lines can match only if their 2 m buffers meet.
        lenient: Whether predictions under two points, and lines of unlisted classes, are dropped.
    """

    categories: Mapping[str, int]
    points: int | None = None
    thresholds: tuple[float, ...] | None = None
    any_roi: bool = True
    single_precision: bool = False
    buffer_gate: bool = False
    lenient: bool = False


PROTOCOLS = {
    "sospa": Protocol(
        categories={"divider": 0, "ped_crossing": 1, "boundary": 2},
        single_precision=True,
    ),
    "streammapnet": Protocol(
        categories={"ped_crossing": 0, "divider": 1, "boundary": 2}, points=200, any_roi=False
    ),
    "maptr": Protocol(
        categories={"divider": 0, "ped_crossing": 1, "boundary": 2},
        points=100,
        thresholds=NEAR_THRESHOLDS,
        buffer_gate=True,
        lenient=True,
    ),
    LANES: Protocol(
        categories={"lane_centerline": 0} | {f"attribute_{n}": 1 + n for n in range(ATTRIBUTES)},
        thresholds=(1.0, 2.0, 3.0),
    ),
}
