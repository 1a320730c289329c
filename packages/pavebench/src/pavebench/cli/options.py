"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pavebench.records.settings import AxisOrder, CoordinateSpace

Manifest = Annotated[Path, Option("--manifest", help="The dataset's manifest (JSON Lines).")]
Case = Annotated[Path, Option("--case", help="A case's metadata.json, or its folder.")]
Predictions = Annotated[Path, Option("--predictions", help="The submission (JSON Lines).")]
Runs = Annotated[Path, Option("--runs", help="The runs file (JSON Lines).")]
ScoreFile = Annotated[Path, Option("--scores", help="A score file.")]
Output = Annotated[Path, Option("--output", "--out", help="The file to write.")]
OptionalOutput = Annotated[Path | None, Option("--output", "--out", help="The file to write.")]
CaseFile = Annotated[
    Path | None, Option("--cases", metavar="FILE.csv", help="Write one CSV row per case and task.")
]
Html = Annotated[Path | None, Option("--html", help="Also write the leaderboard as this page.")]
AllowGuide = Annotated[bool, Option("--allow-guide", help="Also take unreviewed cases.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of text.")]
Workers = Annotated[int | None, Option(min=1, help="Threads; by default up to 4.")]

Repair = Annotated[bool, Option("--repair", help="Score invalid polygons as repaired. No badge.")]
EdgeTolerance = Annotated[float, Option(help="Metres within which an edge counts in the F-score.")]
Space = Annotated[
    CoordinateSpace | None, Option("--coordinate-space", help="The unit of predicted points.")
]
Axes = Annotated[AxisOrder | None, Option("--axis-order", help="The order of a point's numbers.")]
Crs = Annotated[str | None, Option("--crs", help="The CRS of predicted points, like EPSG:26916.")]
Resize = Annotated[bool, Option("--resize", help="Stretch masks of another size onto the image.")]
ClassId = Annotated[int | None, Option(help="The mask value or channel that means pavement.")]
Threshold = Annotated[float | None, Option(help="The lowest mask value that means pavement.")]

Confidence = Annotated[float, Option(help="The level of intervals.")]
Resamples = Annotated[int, Option(help="Accepted for older scripts. It changes nothing.")]
Seed = Annotated[int, Option(help="Deals over 200 cases or sites into folds, for pooled scores.")]

CaseId = Annotated[str, Option("--case-id", help="The new case's name.")]
OutDir = Annotated[Path, Option("--output", "--out-dir", help="The new case's folder.")]
ListIn = Annotated[Path | None, Option("--manifest", help="A manifest to list the case in.")]
Clicks = Annotated[
    list[str] | None, Option("--click", metavar="X,Y", help="A click, in place of the default.")
]
Split = Annotated[str, Option(help="The case's split.")]
ImageryConfig = Annotated[Path | None, Option(help="A JSON file that replaces the imagery flags.")]
ImageryName = Annotated[str | None, Option(help="The imagery's name.")]
NativeGsd = Annotated[float | None, Option(help="The source's resolution, in metres.")]
Vintage = Annotated[str | None, Option(help="When the imagery was taken.")]
Redistributable = Annotated[
    bool, Option("--redistributable", help="Declare that anyone may republish the imagery.")
]
