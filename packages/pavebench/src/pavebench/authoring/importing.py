"""A dataset from images and the labels that people already have."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from pavebench.authoring import case_folders
from pavebench.authoring.labels import Choice, ImageLabels, Tally, VectorLabels, open_labels
from pavebench.authoring.orthophotos import check_margin, png_of, window_round
from pavebench.authoring.submissions import files_by_stem
from pavebench.errors import InputError, PredictionError, counted, located, some_of, warn
from pavebench.evaluation.submissions import Progress
from pavebench.geometry.arrays import Window
from pavebench.geometry.grid import Grid
from pavebench.geometry.polygons import merged, parts_of, polygonal, without
from pavebench.io.cases import case_from_record
from pavebench.io.imagery import ImagerySource, imagery_record
from pavebench.io.images import Aerial, open_aerial
from pavebench.io.layers import read_layer
from pavebench.io.rasters import IMAGE_SUFFIXES
from pavebench.io.text import PathLike, Record, write_lines
from pavebench.limits import MAX_IMPORTED_CASES, MAX_RECORD_BYTES
from pavebench.records.settings import Conventions, Task, class_text

_ALWAYS_LOADS_VERTICES = 5000
_SIDE_FILES = (
    ".prj",
    ".wld",
    ".xml",
    ".ovr",
    ".msk",
    ".pgw",
    ".jgw",
    ".tfw",
    ".j2w",
    ".pngw",
    ".jpgw",
)


class Imported(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """What `import_dataset` kept and skipped.

    Attributes:
        cases: How many cases were written.
        images: How many images they came from.
        with_pavement: How many of the cases hold pavement.
        with_ignored_ground: How many hold ignored ground.
        labels: How many features of each class were `pavement`, `ignored` or `left out`.
        skipped: Under each reason, the names of the files, cases or features that it concerns.
    """

    cases: int
    images: int
    with_pavement: int
    with_ignored_ground: int
    labels: dict[str, dict[str, int]]
    skipped: dict[str, list[str]]


class _Crop(NamedTuple):
    """The window of one case, and the feature that it was cut for, in the window's pixels."""

    suffix: str
    window: Window
    feature: BaseGeometry | None = None


def import_dataset(
    images: PathLike,
    labels: PathLike,
    out_dir: PathLike,
    *,
    class_ids: Sequence[int | str] = (),
    ignore_ids: Sequence[int | str] = (),
    class_field: str | None = None,
    all_features: bool = False,
    threshold: float | None = None,
    layer: str | None = None,
    aoi: PathLike | None = None,
    gsd: float | None = None,
    image_crs: str | None = None,
    outline_crs: str | None = None,
    tile: int | None = None,
    per_feature: bool = False,
    margin_m: float = 20,
    tasks: Sequence[str] = (),
    imagery: ImagerySource | None = None,
    split: str = "dev",
    reviewer: str | None = None,
    private: bool = False,
    progress: Progress | None = None,
) -> Imported:
    """Write `manifest.jsonl` and its cases into `out_dir`. After a failure, nothing is left there.

    Args:
        images: An image, or a folder of them.
        labels: A mask or a folder of masks, a vector layer, or a COCO JSON file.
        class_ids: The classes that are pavement.
        ignore_ids: The classes that count in no metric. They win over pavement.
        class_field: The attribute of a vector layer that holds the classes.
        all_features: Take all features as pavement, although they differ in class.
        threshold: The lowest value of a grey mask that is pavement.
        layer: The layer to read, if the file has several.
        aoi: A vector layer. Ground outside it is ignored.
        gsd: The pixel size, in metres, of images that have no CRS.
        image_crs: The CRS of world files.
        outline_crs: The CRS of the labels' layer, in place of the one that it names.
        tile: Cut each image into tiles of this many pixels.
        per_feature: Cut one case round each feature, with `margin_m` metres to spare.
        tasks: By default `semantic_mask`, and with `per_feature` also `click_connected_polygon`.
        reviewer: Accept every case in this person's name. Otherwise the cases are guides.
        private: With `reviewer`, for imagery that may not be republished.
        progress: Called with the images done and the images in all.
    """
    source, root, tally = Path(images), Path(out_dir), Tally()
    imagery = imagery or ImagerySource(name=source.name)
    imagery_record(imagery)  # refuses a restricted basemap before anything is read
    if reviewer is not None:
        case_folders.check_review(reviewer, imagery.redistributable, private)
    _check_options(root, tile, per_feature, margin_m, gsd, tasks)
    picked = Conventions(class_id=tuple(class_ids), threshold=threshold).class_ids
    hidden = [class_text(each) for each in ignore_ids]
    choice = Choice(picked, hidden, class_field, all_features, threshold, layer, outline_crs)
    files = _image_files(source, Path(labels), tally)
    sources = open_labels(Path(labels), files, choice, tally)
    area = _area_of_interest(Path(aoi), outline_crs) if aoi else None
    default_tasks = [Task.SEMANTIC_MASK, *[Task.CLICK_CONNECTED_POLYGON] * per_feature]

    with ExitStack() as undo:
        if not root.exists():
            undo.callback(_remove_if_empty, root)
        root.mkdir(parents=True, exist_ok=True)
        staging = Path(
            undo.enter_context(tempfile.TemporaryDirectory(".partial", ".", root)), "cases"
        )
        common = {"split": split, "labelSource": {"kind": sources.kind, **case_folders.UNREVIEWED}}
        writer = _Writer(
            staging, common, imagery, gsd, tasks or default_tasks, reviewer, private, tally
        )
        for done, image in enumerate(files, start=1):
            if not sources.has(image):
                tally.skipped["images without labels"].append(image.name)
                continue
            with located(image), open_aerial(image, image_crs) as aerial, ExitStack() as opened:
                _tally_image(image, aerial, gsd, tally)
                truth = opened.enter_context(sources.of(image, aerial.grid))
                inside = opened.enter_context(area.of(image, aerial.grid)) if area else None
                crops = (
                    _features(aerial.grid, truth, margin_m, gsd)
                    if per_feature
                    else _tiles(aerial.grid, tile)
                )
                for crop in crops:
                    site = image.stem if crop.suffix and len(files) > 1 else None
                    writer.add(
                        image, aerial, crop, site, *_truth(aerial, truth, inside, crop.window)
                    )
            if progress:
                progress(done, len(files))
        if area:
            area.finish()
        sources.finish()
        _check_outcome(Path(labels), writer, choice, tally)
        staging.rename(root / "cases")
        write_lines(root / "manifest.jsonl", writer.rows)
    for warning, names in tally.warnings.items():
        warn(f"{warning}: {some_of(names)}")
    return Imported(
        cases=len(writer.rows),
        images=len(writer.images),
        with_pavement=writer.with_pavement,
        with_ignored_ground=writer.with_ignored_ground,
        labels={
            role: dict(sorted(counts.items())) for role, counts in tally.labels.items() if counts
        },
        skipped={reason: names for reason, names in tally.skipped.items() if names},
    )


@dataclass
class _Writer:
    """Writes cases into a folder that is not yet in its place, and keeps their manifest rows."""

    folder: Path
    common: Record
    imagery: ImagerySource
    gsd: float | None
    tasks: Sequence[str]
    reviewer: str | None
    private: bool
    tally: Tally

    def __post_init__(self) -> None:
        self.rows: list[Record] = []
        self.images: set[Path] = set()
        self.with_pavement = self.with_ignored_ground = 0

    def add(
        self,
        image: Path,
        aerial: Aerial,
        crop: _Crop,
        site: str | None,
        gold: BaseGeometry,
        ignore: BaseGeometry,
    ) -> None:
        case_id, grid = image.stem + crop.suffix, aerial.grid.cropped(crop.window)
        wanted = gold if crop.feature is None else polygonal(crop.feature & gold)
        seen = without(wanted, ignore) if ignore.area else wanted
        if ignore.area >= grid.width * grid.height - 1e-3 or (crop.feature and not seen.area):
            self.tally.skipped["cases whose ground is all ignored"].append(case_id)
            return
        clicked = Task.CLICK_CONNECTED_POLYGON in self.tasks and seen.area > 0
        record = {
            "caseId": case_id,
            **({"site": site} if site else {}),
            **self.common,
            **case_folders.image_record(grid, self.imagery, self.gsd),
            "gold": case_folders.shape_record(gold),
            **({"ignore": case_folders.shape_record(ignore)} if ignore.area else {}),
            "clicks": case_folders.click_records(
                [case_folders.default_click(parts_of(seen))] if clicked else []
            ),
        }
        path = self.folder / case_id / "metadata.json"
        path.parent.mkdir(parents=True)
        if aerial.can_copy and crop.window == aerial.grid.window:
            record["imagery"]["imageFile"] = name = f"image{image.suffix.lower()}"
            shutil.copyfile(image, path.with_name(name))
        else:
            path.with_name(case_folders.IMAGE_FILE).write_bytes(png_of(aerial, crop.window))
        try:
            self._write(record, path, shapely.get_num_coordinates([gold, ignore]).sum())
        except InputError as error:
            raise InputError(f"{error}; cut the image with a smaller --tile") from error
        tasks = [task for task in self.tasks if clicked or task != Task.CLICK_CONNECTED_POLYGON]
        self.rows.append(
            {
                "caseId": case_id,
                "tasks": tasks or [*self.tasks],
                "metadataPath": f"cases/{case_id}/metadata.json",
            }
        )
        self.images.add(image)
        self.with_pavement += seen.area > 0
        self.with_ignored_ground += ignore.area > 0

    def _write(self, record: Record, path: Path, vertices: int) -> None:
        if vertices > _ALWAYS_LOADS_VERTICES:
            case_from_record(record, Path(record["caseId"]), quiet=True)
        if self.reviewer is not None:
            record = case_folders.reviewed(record, self.reviewer, self.private)
        for file, content in case_folders.case_files(path, record).items():
            if len(content) > MAX_RECORD_BYTES:
                raise InputError(f"its outline is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
            file.write_bytes(content)


def _truth(
    aerial: Aerial, labels: ImageLabels, area: ImageLabels | None, window: Window
) -> tuple[BaseGeometry, BaseGeometry]:
    """The pavement and all the ignored ground of one case."""
    try:
        unseen = aerial.unseen(window).shape()
    except PredictionError as error:
        raise InputError(f"{error}; cut it with --tile or --per-feature") from error
    gold, void = labels.within(window)
    whole = aerial.grid.cropped(window).window
    outside = without(shapely.box(*whole), area.within(window)[0]) if area else shapely.Polygon()
    reasons = [each for each in (void, unseen, outside) if each.area]
    return gold, merged(reasons, whole) if len(reasons) > 1 else (reasons or [void])[0]


def _tiles(grid: Grid, side: int | None) -> Iterator[_Crop]:
    if side is None:
        yield _Crop("", grid.window)
        return
    tops, lefts = range(0, grid.height, side), range(0, grid.width, side)
    if len(tops) * len(lefts) > MAX_IMPORTED_CASES:
        raise InputError(f"--tile {side} would cut it into over {MAX_IMPORTED_CASES:,} cases")
    for row, top in enumerate(tops):
        for column, left in enumerate(lefts):
            right, bottom = min(left + side, grid.width), min(top + side, grid.height)
            yield _Crop(f"_{row}_{column}", (left, top, right, bottom))


def _features(
    grid: Grid, labels: ImageLabels, margin_m: float, gsd: float | None
) -> Iterator[_Crop]:
    if margin_m and not (grid.georeference or gsd):
        raise InputError("a margin in metres needs the pixel size; give --gsd, or --margin 0")
    sides = grid.georeference.ground_pixel()[:2] if grid.georeference else [gsd or 1] * 2
    for number, shape in labels.features():
        if (clipped := merged([shape], grid.window)).area:
            window = window_round(
                shapely.get_coordinates(clipped), grid, margin_m / np.array(sides)
            )
            yield _Crop(f"_f{number}", window, merged([clipped], window))


def _image_files(source: Path, labels: Path, tally: Tally) -> list[Path]:
    if not source.is_dir():
        return [source]
    files = files_by_stem(source, IMAGE_SUFFIXES, "image")
    tally.skipped["other files and folders among the images"] += sorted(
        each.name
        for each in source.iterdir()
        if files.get(each.stem) != each
        and each.stem != labels.stem
        and not each.name.startswith(".")
        and each.suffix.lower() not in _SIDE_FILES
    )
    return list(files.values())


def _area_of_interest(path: Path, crs: str | None) -> VectorLabels:
    with located(path):
        layer = read_layer(path)
        everything = Choice((), (), None, True, None, None, layer.crs or crs)
        return VectorLabels(path, layer, everything, Tally())


def _tally_image(image: Path, aerial: Aerial, gsd: float | None, tally: Tally) -> None:
    place = aerial.grid.georeference
    remarks = {
        aerial.warning or "": aerial.warning,
        "--gsd was not used, because these images have a CRS": gsd and place,
        "these images have a position but no CRS, so it was not used; declare --image-crs": (
            aerial.transform and not place
        ),
        "without --gsd these images have no pixel size, and get no scores in feet or metres": (
            not (gsd or place or aerial.transform)
        ),
    }
    for remark in (text for text, applies in remarks.items() if applies):
        tally.warnings[remark].append(image.name)


def _check_options(
    root: Path,
    tile: int | None,
    per_feature: bool,
    margin_m: float,
    gsd: float | None,
    tasks: Sequence[str],
) -> None:
    check_margin(margin_m)
    for name in ("manifest.jsonl", "cases"):
        if (root / name).exists():
            raise InputError(f"{root / name} already exists; choose another --output")
    if tile is not None and (tile < 1 or per_feature):
        raise InputError("--tile takes 1 pixel or more, and cannot be combined with --per-feature")
    if gsd is not None and not 1e-6 <= gsd <= 10_000:
        raise InputError(f"--gsd is the pixel size in metres, above 0; got {gsd}")
    areas = [task for task in Task if task != Task.STALL_COUNT]
    if others := [task for task in tasks if task not in areas]:
        raise InputError(f"labels give the truth of {', '.join(areas)}, and not of {others[0]}")


def _check_outcome(labels: Path, writer: _Writer, choice: Choice, tally: Tally) -> None:
    if not writer.rows:
        reasons = (
            f"{reason}: {some_of(names)}" for reason, names in tally.skipped.items() if names
        )
        raise InputError(
            f"{labels}: no case was made ({'; '.join(reasons) or 'it has no pavement'})"
        )
    if absent := [each for each in choice.class_ids if each not in tally.found]:
        raise InputError(f"{labels}: no mask has the class {', '.join(absent)}")
    if absent := [each for each in choice.ignore_ids if each not in tally.found]:
        tally.warnings["no label has the class that --ignore-id names"] += absent
    if not writer.with_pavement:
        tally.warnings[f"none of the {counted(len(writer.rows), 'case')} holds pavement"].append(
            labels.name
        )


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
