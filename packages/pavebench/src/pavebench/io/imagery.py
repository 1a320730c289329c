"""Where a case's image comes from, and on what terms."""

import re
from pathlib import Path
from typing import Annotated

import msgspec

from pavebench.errors import InputError, located
from pavebench.io.text import PathLike, Record, convert, read_record, without_nulls

_ANYWHERE = re.compile(r"google|gstatic\.com|ggpht\.com|arcgisonline|virtualearth", re.IGNORECASE)
# These two also occur inside innocent names (Desrio, Bingham), so they must stand as words.
_AS_WORD = re.compile(
    r"(?<![a-z])(esri|bing)(?=maps?|world|aerial|imagery|[^a-z]|$)", re.IGNORECASE
)
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")


class ImagerySource(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """An imagery config. On disk the names are camelCase.

    Attributes:
        image_server: The address of an ArcGIS ImageServer.
        source_url: Where the imagery is published, if that is not the server.
        native_gsd_meters: The source's own resolution, which decides the GSD tier.
        redistributable: Whether its licence lets anyone republish it.
    """

    name: str | None = None
    image_server: str | None = None
    source_url: str | None = None
    native_gsd_meters: Annotated[float, msgspec.Meta(gt=0)] | None = None
    vintage: str | int | None = None
    license: str | None = None
    redistributable: bool = False


def load_imagery_source(path: PathLike) -> ImagerySource:
    """Read an imagery config. `redistributable` must be a JSON boolean."""
    record = read_record(Path(path))
    with located(path):
        return convert(without_nulls(record), ImagerySource, strict=True)


def restricted_provider(*descriptions: object) -> str | None:
    """The word or host that marks any of the texts as Google, Esri or Bing imagery.

    >>> restricted_provider("Desrio County", "Bingham 2024"), restricted_provider("BingMaps")
    (None, 'Bing')
    """
    text = " ".join(each for each in descriptions if isinstance(each, str))
    found = _ANYWHERE.search(text) or _AS_WORD.search(_CAMEL_JOINT.sub(" ", text))
    return found[0] if found else None


def refuse_restricted(*descriptions: object) -> None:
    if provider := restricted_provider(*descriptions):
        raise InputError(
            f"the imagery names {provider}; the terms of Google, Esri and Bing basemaps forbid "
            "their use in a case, so use a public orthophoto"
        )


def imagery_record(source: ImagerySource) -> Record:
    """The start of a case's `imagery` section. Restricted basemaps are refused."""
    refuse_restricted(source.name, source.image_server, source.source_url, source.license)
    return {
        "source": source.name,
        "sourceUrl": source.image_server or source.source_url,
        "nativeGsdMeters": source.native_gsd_meters,
        "vintage": source.vintage,
        "license": source.license,
        "redistributable": source.redistributable is True,
    }
