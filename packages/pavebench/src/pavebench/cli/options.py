"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pavebench.records.settings import AxisOrder, Conventions, CoordinateSpace, Padding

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
AllowGuide = Annotated[
    bool, Option("--allow-guide", help="Also use cases that nobody has reviewed.")
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]
Workers = Annotated[int | None, Option(min=1, help="The number of threads. By default up to 4.")]

Repair = Annotated[bool, Option("--repair", help="Score invalid polygons as repaired. No badge.")]
EdgeTolerance = Annotated[
    float, Option(help="How near an edge must be to count as right, in metres.")
]
Space = Annotated[
    CoordinateSpace | None, Option("--coordinate-space", help="The unit of predicted points.")
]
Axes = Annotated[AxisOrder | None, Option("--axis-order", help="The order of a point's numbers.")]
Crs = Annotated[str | None, Option("--crs", help="The CRS of predicted points, like EPSG:26916.")]
Resize = Annotated[bool, Option("--resize", help="Stretch masks of another size onto the image.")]
ClassIds = Annotated[
    list[str] | None,
    Option(
        "--class-id",
        metavar="VALUE",
        help="A class that means pavement: a mask value, a channel, a colour like '#808080', or "
        "an attribute's value. Can be repeated.",
    ),
]
ClassField = Annotated[str | None, Option(help="The attribute that holds a feature's class.")]
Padded = Annotated[
    Padding | None, Option("--padding", help="Where the image sits in a padded mask.")
]
BridgedHoles = Annotated[
    bool,
    Option("--bridged-holes", help="Read an edge that is walked both ways as a link to a hole."),
]
MinIslandArea = Annotated[
    float,
    Option(metavar="M2", help="Do not count islands under this many square metres. No badge."),
]
Tasks = Annotated[list[str] | None, Option("--task", help="Take only this task. Can be repeated.")]
Threshold = Annotated[float | None, Option(help="The lowest mask value that means pavement.")]

Confidence = Annotated[float, Option(help="The confidence level of the intervals.")]
Resamples = Annotated[int, Option(help="Accepted for older scripts. It changes nothing.")]
Seed = Annotated[int, Option(help="Deals over 200 cases or sites into folds, for pooled scores.")]

CaseId = Annotated[str, Option("--case-id", help="The new case's name.")]
OutDir = Annotated[Path, Option("--output", "--out-dir", help="The new case's folder.")]
ListIn = Annotated[Path | None, Option("--manifest", help="A manifest to list the case in.")]
Clicks = Annotated[
    list[str] | None, Option("--click", metavar="X,Y", help="A click, instead of the default one.")
]
Split = Annotated[str, Option(help="The split, such as dev or test.")]
ImageryConfig = Annotated[
    Path | None, Option(help="A JSON file to use instead of the imagery options.")
]
ImageryName = Annotated[str | None, Option(help="The imagery's name.")]
NativeGsd = Annotated[float | None, Option(help="The source's resolution, in metres.")]
ImageryLicense = Annotated[str | None, Option(help="The imagery's licence.")]
OutlineCrs = Annotated[
    str | None, Option(help="The layer's CRS. By default the one that it names, or else lon/lat.")
]
Layer = Annotated[str | None, Option(help="The layer to read, if the file has several.")]
Private = Annotated[
    bool, Option("--private", help="Accept imagery that may not be republished. No badge.")
]
Vintage = Annotated[str | None, Option(help="When the imagery was taken.")]
Redistributable = Annotated[
    bool, Option("--redistributable", help="Declare that anyone may republish the imagery.")
]


def conventions(
    *, class_id: list[str] | None, resize: bool, bridged_holes: bool = False, **rest: Any
) -> Conventions:
    """A flag that was not given declares nothing."""
    return Conventions(
        class_id=tuple(class_id or ()),
        resize=resize or None,
        bridged_holes=bridged_holes or None,
        **rest,
    )
