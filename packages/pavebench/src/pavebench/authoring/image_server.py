"""Exporting an image from an ArcGIS ImageServer, with the extent that it really covers."""

import io
import time
import urllib.error
import urllib.parse
import urllib.request
from http.client import HTTPException
from typing import NamedTuple

import msgspec

from pavebench.errors import InputError, located
from pavebench.geometry.grid import WGS84, crs_name
from pavebench.io.imagery import refuse_restricted
from pavebench.io.rasters import open_image
from pavebench.io.text import convert, parse_record
from pavebench.limits import MAX_FILE_BYTES, MAX_RECORD_BYTES

Bounds = tuple[float, float, float, float]
"""West, south, east and north."""


class Export(NamedTuple):
    bounds: Bounds
    width: int
    height: int
    crs: str = WGS84
    png: bytes | None = None


class _SpatialReference(msgspec.Struct, rename="camel"):
    wkid: int = 4326
    latest_wkid: int | None = None


class _Extent(msgspec.Struct, rename="camel"):
    xmin: float
    ymin: float
    xmax: float
    ymax: float
    spatial_reference: _SpatialReference = msgspec.field(default_factory=_SpatialReference)


class _Reply(msgspec.Struct):
    href: str
    width: int
    height: int
    extent: _Extent


def export_url(server: str, request: Export, reply_format: str) -> str:
    query = {
        "bbox": ",".join(map(str, request.bounds)),
        "bboxSR": 4326,
        "imageSR": 4326,
        "size": f"{request.width},{request.height}",
        "format": "png",
        "f": reply_format,
    }
    return f"{server.rstrip('/')}/exportImage?{urllib.parse.urlencode(query)}"


def expected_export(request: Export) -> Export:
    """What a server makes of a request: it widens one side until pixels are square in degrees."""
    west, south, east, north = request.bounds
    side = max((east - west) / request.width, (north - south) / request.height)
    across = max(0.0, side * request.width - (east - west)) / 2
    down = max(0.0, side * request.height - (north - south)) / 2
    return request._replace(bounds=(west - across, south - down, east + across, north + down))


def fetch_export(server: str, request: Export, timeout: float) -> Export:
    """Ask for the export's description, then download the image that it names."""
    with located(server):
        url = export_url(server, request, "json")
        description = _download(url, timeout, MAX_RECORD_BYTES)
        with located("its reply"):
            record = parse_record(description.decode("utf-8-sig", errors="replace"))
        if "error" in record:
            raise InputError(f"the server answered with an error: {str(record['error'])[:300]}")
        reply = convert(record, _Reply, "its reply")
        with located(reply.href[:200]):
            refuse_restricted(urllib.parse.urlsplit(_joined(url, reply.href)).hostname)
            png = _download(_joined(url, reply.href), timeout, MAX_FILE_BYTES)
            _check_image(png, reply.width, reply.height)
    extent, reference = reply.extent, reply.extent.spatial_reference
    crs = crs_name(str(reference.latest_wkid or reference.wkid))
    bounds = (extent.xmin, extent.ymin, extent.xmax, extent.ymax)
    return Export(bounds, reply.width, reply.height, crs, png)


def _joined(base: str, href: str) -> str:
    try:
        return urllib.parse.urljoin(base, href)
    except ValueError as error:
        raise InputError("not a web address") from error


def _check_image(content: bytes, width: int, height: int) -> None:
    if content.lstrip()[:1] in (b"{", b"<"):
        raise InputError(f"the server sent text, not an image: {content[:200]!r}")
    with open_image(io.BytesIO(content)) as image:
        if image.size != (width, height):
            found = f"{image.width}x{image.height}"
            raise InputError(f"the image is {found}, but the server announced {width}x{height}")


def _download(url: str, timeout: float, limit: int) -> bytes:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("the address must start with http:// or https://")
    deadline, content = time.monotonic() + timeout, bytearray()
    try:
        with urllib.request.urlopen(url, timeout=timeout) as response:
            while piece := response.read1(1 << 20):
                content += piece
                if len(content) > limit:
                    raise InputError(f"the download is over the limit of {limit >> 20} MiB")
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
    except urllib.error.HTTPError as error:
        error.close()
        raise InputError(f"the server answered {error.code} {error.reason}") from error
    except InputError:
        raise
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        fix = f" after {timeout:g} s; raise --timeout" if isinstance(cause, TimeoutError) else ""
        raise InputError(f"the request failed: {cause}{fix}") from error
    return bytes(content)
