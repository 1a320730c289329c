"""Commands that build and review cases."""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

import pavebench
from pavebench.cli import console, options
from pavebench.errors import InputError
from pavebench.io.outputs import protect_inputs


def case_from_geotiff(
    image: Annotated[Path, Option(help="The orthophoto, a GeoTIFF in any CRS.")],
    outline: Annotated[Path, Option(help="All its pavement, as GeoJSON polygons.")],
    case_id: options.CaseId,
    out_dir: options.OutDir,
    manifest: options.ListIn = None,
    scope: Annotated[Path | None, Option(help="The gold of scope_polygon, as GeoJSON.")] = None,
    outline_crs: Annotated[str | None, Option(help="By default the file's, else lon/lat.")] = None,
    margin: Annotated[float | None, Option(help="Crop to this many metres round it.")] = None,
    click: options.Clicks = None,
    split: options.Split = "dev",
    imagery_config: options.ImageryConfig = None,
    imagery_name: options.ImageryName = None,
    imagery_license: Annotated[str | None, Option(help="The imagery's licence.")] = None,
    native_gsd: options.NativeGsd = None,
    vintage: options.Vintage = None,
    redistributable: options.Redistributable = False,
) -> None:
    """Make a case from a local orthophoto and an outline."""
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
    """Make a case from a ProPaving fixture and an image server."""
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
    image_height: Annotated[int, Option(help="Its height.")],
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
) -> None:
    """Draw a case's outline over its image, or accept it as gold."""
    if accept:
        pavebench.accept_case(case, reviewer=reviewer)
        console.print_result(f"Marked {case} as reviewed gold")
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
