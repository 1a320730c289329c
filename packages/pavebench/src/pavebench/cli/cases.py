"""Commands that build and review cases."""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

import pavebench
from pavebench.cli import console, options
from pavebench.errors import InputError, counted, some_of
from pavebench.io.outputs import protect_inputs


def import_dataset(
    images: Annotated[Path, Option(help="An image, or a folder of images.")],
    labels: Annotated[
        Path, Option(help="A folder of masks, one mask, a vector layer or a COCO JSON file.")
    ],
    out_dir: Annotated[Path, Option("--output", "--out-dir", help="The new dataset's folder.")],
    class_id: options.ClassIds = None,
    ignore_id: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="A class that counts in no metric. Can be repeated."),
    ] = None,
    class_field: options.ClassField = None,
    all_features: Annotated[
        bool, Option("--all-features", help="Take every feature as pavement, whatever its class.")
    ] = False,
    threshold: options.Threshold = None,
    layer: options.Layer = None,
    aoi: Annotated[
        Path | None, Option(help="A vector layer. Ground outside it is ignored.")
    ] = None,
    gsd: Annotated[
        float | None, Option(help="The pixel size in metres, for images that have no CRS.")
    ] = None,
    image_crs: Annotated[
        str | None, Option(help="The CRS of world files, like EPSG:26916.")
    ] = None,
    outline_crs: options.OutlineCrs = None,
    tile: Annotated[
        int | None, Option(help="Cut the images into tiles of this many pixels.")
    ] = None,
    per_feature: Annotated[
        bool, Option("--per-feature", help="Cut one case round each feature of pavement.")
    ] = False,
    margin: Annotated[float, Option(help="Metres to keep round each feature.")] = 20,
    task: Annotated[
        list[str] | None,
        Option(
            help="A task for the cases. Can be repeated. By default semantic_mask, and with "
            "--per-feature also click_connected_polygon."
        ),
    ] = None,
    reviewer: Annotated[
        str | None, Option(help="Accept every case as gold, in this person's name.")
    ] = None,
    private: options.Private = False,
    redistributable: options.Redistributable = False,
    split: options.Split = "dev",
    imagery_config: options.ImageryConfig = None,
    imagery_name: options.ImageryName = None,
    imagery_license: options.ImageryLicense = None,
    native_gsd: options.NativeGsd = None,
    vintage: options.Vintage = None,
    as_json: options.Json = False,
) -> None:
    """Make a dataset from your images and labels."""
    flags = pavebench.ImagerySource(
        name=imagery_name or images.name,
        native_gsd_meters=native_gsd,
        vintage=vintage,
        license=imagery_license,
        redistributable=redistributable,
    )
    with console.progress("Importing") as progress:
        made = pavebench.import_dataset(
            images,
            labels,
            out_dir,
            class_ids=class_id or (),
            ignore_ids=ignore_id or (),
            class_field=class_field,
            all_features=all_features,
            threshold=threshold,
            layer=layer,
            aoi=aoi,
            gsd=gsd,
            image_crs=image_crs,
            outline_crs=outline_crs,
            tile=tile,
            per_feature=per_feature,
            margin_m=margin,
            tasks=task or (),
            imagery=pavebench.load_imagery_source(imagery_config) if imagery_config else flags,
            split=split,
            reviewer=reviewer,
            private=private,
            progress=progress,
        )
    console.print_written(out_dir / "manifest.jsonl")
    if as_json:
        console.print_json(made)
        return
    console.print_result(
        f"Made {counted(made.cases, 'case')} from {counted(made.images, 'image')}: "
        f"{made.with_pavement:,} with pavement, {made.with_ignored_ground:,} with ignored ground."
    )
    for role, counts in made.labels.items():
        classes = some_of((f"{name} ({count:,})" for name, count in counts.items()), 20)
        console.print_result(f"Features, {role}: {classes}")
    for reason, names in made.skipped.items():
        console.print_result(f"Skipped {reason} ({len(names):,}): {some_of(names, 20)}")
    if reviewer is None:
        console.print_result("The cases are guides: use them with --allow-guide, or review them.")


def case_from_geotiff(
    image: Annotated[Path, Option(help="The orthophoto: GeoTIFF, JPEG 2000 or VRT.")],
    outline: Annotated[Path, Option(help="All its pavement, as a vector layer.")],
    case_id: options.CaseId,
    out_dir: options.OutDir,
    manifest: options.ListIn = None,
    scope: Annotated[Path | None, Option(help="The gold of scope_polygon, as GeoJSON.")] = None,
    class_id: options.ClassIds = None,
    class_field: options.ClassField = None,
    layer: options.Layer = None,
    outline_crs: options.OutlineCrs = None,
    margin: Annotated[
        float | None, Option(help="Crop to this many metres round the outline.")
    ] = None,
    click: options.Clicks = None,
    split: options.Split = "dev",
    imagery_config: options.ImageryConfig = None,
    imagery_name: options.ImageryName = None,
    imagery_license: options.ImageryLicense = None,
    native_gsd: options.NativeGsd = None,
    vintage: options.Vintage = None,
    redistributable: options.Redistributable = False,
) -> None:
    """Make a case from an orthophoto and outline."""
    _protect_sources(out_dir, "gold", manifest, image, outline, scope, imagery_config)
    flags = pavebench.ImagerySource(
        name=imagery_name or image.name,
        native_gsd_meters=native_gsd,
        vintage=vintage,
        license=imagery_license,
        redistributable=redistributable,
    )
    written = pavebench.case_from_geotiff(
        image,
        outline,
        out_dir,
        case_id=case_id,
        imagery=pavebench.load_imagery_source(imagery_config) if imagery_config else flags,
        scope=scope,
        outline_crs=outline_crs,
        margin_m=margin,
        clicks=_clicks(click),
        split=split,
        manifest=manifest,
        class_ids=class_id or (),
        class_field=class_field,
        layer=layer,
    )
    _report(written)


def case_from_propaving(
    fixture: Annotated[Path, Option(help="A ProPaving ground-truth JSON file.")],
    case_id: options.CaseId,
    out_dir: options.OutDir,
    manifest: options.ListIn = None,
    export_gsd: Annotated[float, Option(help="The pixel size to ask for, in metres.")] = 0.15,
    max_pixels: Annotated[int, Option(help="The most pixels to ask for on a side.")] = 4000,
    split: options.Split = "dev",
    no_fetch: Annotated[bool, Option("--no-fetch", help="Download nothing.")] = False,
    timeout: Annotated[float, Option(help="Seconds allowed for each request.")] = 120,
    imagery_config: options.ImageryConfig = None,
    imagery_name: options.ImageryName = None,
    image_server: Annotated[str | None, Option(help="The ArcGIS ImageServer's address.")] = None,
    imagery_license: Annotated[str, Option(help="The imagery's licence.")] = "public domain",
    native_gsd: options.NativeGsd = None,
    vintage: options.Vintage = None,
    redistributable: options.Redistributable = False,
) -> None:
    """Make a case from a ProPaving fixture. Its image comes from an image server."""
    _protect_sources(out_dir, "gold", manifest, fixture, imagery_config)
    flags = pavebench.ImagerySource(
        name=imagery_name,
        image_server=image_server,
        native_gsd_meters=native_gsd,
        vintage=vintage,
        license=imagery_license,
        redistributable=redistributable,
    )
    written = pavebench.case_from_propaving(
        fixture,
        out_dir,
        case_id=case_id,
        imagery=pavebench.load_imagery_source(imagery_config) if imagery_config else flags,
        export_gsd=export_gsd,
        max_pixels=max_pixels,
        split=split,
        fetch=not no_fetch,
        timeout=timeout,
        manifest=manifest,
    )
    _report(written)


def case_from_trace(
    trace: Annotated[Path, Option(help="A GeoJSON file; its first feature is used.")],
    case_id: options.CaseId,
    image_width: Annotated[int, Option(help="The traced image's width in pixels.")],
    image_height: Annotated[int, Option(help="The traced image's height in pixels.")],
    out_dir: options.OutDir,
    manifest: options.ListIn = None,
    click: options.Clicks = None,
    no_click: Annotated[bool, Option("--no-click", help="Choose no default click.")] = False,
    coordinate_space: Annotated[
        str | None, Option(help="image_pixels or geographic_wgs84.")
    ] = None,
    bounds: Annotated[str | None, Option(metavar="W,S,E,N", help="The image's extent.")] = None,
) -> None:
    """Make a guide case from a saved trace."""
    _protect_sources(out_dir, "guide", manifest, trace)
    extent = _numbers(bounds, "--bounds", "W,S,E,N") if bounds else None
    written = pavebench.case_from_trace(
        trace,
        out_dir,
        case_id=case_id,
        image_width=image_width,
        image_height=image_height,
        clicks=_clicks(click) or ([] if no_click else None),
        coordinate_space=coordinate_space,
        bounds=(extent[0], extent[1], extent[2], extent[3]) if extent else None,
        manifest=manifest,
    )
    _report(written)


def review(
    case: options.Case,
    out: Annotated[
        Path | None, Option("--output", "--out", help="By default review.png beside the case.")
    ] = None,
    accept: Annotated[bool, Option("--accept", help="Mark the case as reviewed gold.")] = False,
    reviewer: Annotated[str, Option(help="Who checked it; --accept records this.")] = "",
    private: options.Private = False,
) -> None:
    """Draw a case, or accept it as gold."""
    if accept:
        pavebench.accept_case(case, reviewer=reviewer, private=private)
        console.print_result(f"Marked {case} as reviewed {'private ' * private}gold")
    if out or not accept:
        loaded = pavebench.load_case(case, allow_guide=True)
        out = out or (case if case.is_dir() else case.parent) / "review.png"
        protect_inputs(out, loaded.image_path)
        pavebench.draw_case(loaded, out)
        console.print_written(out)


def _protect_sources(out_dir: Path, key: str, manifest: Path | None, *sources: Path | None) -> None:
    protect_inputs(manifest, *sources)
    for name in ("metadata.json", "image.png", f"{key}.geojson"):
        protect_inputs(out_dir / name, manifest, *sources)


def _report(metadata: Path) -> None:
    console.print_written(metadata)
    console.print_result("The case is a guide until `pavebench review` accepts it.")


def _clicks(texts: list[str] | None) -> list[tuple[float, float]] | None:
    return [(x, y) for x, y in (_numbers(text, "--click", "X,Y") for text in texts or ())] or None


def _numbers(text: str, flag: str, form: str) -> list[float]:
    try:
        numbers = [float(each) for each in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(form.split(",")) or not all(map(math.isfinite, numbers)):
        raise InputError(f"{flag} takes the numbers {form}, not {text!r}")
    return numbers
