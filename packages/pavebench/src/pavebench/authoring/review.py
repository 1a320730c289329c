"""Accepting a guide as reviewed gold."""

from datetime import UTC, datetime

from pavebench.authoring.case_folders import case_files, write_together
from pavebench.authoring.imagery import refuse_restricted
from pavebench.errors import InputError, located
from pavebench.io.cases import case_from_record, metadata_file, read_metadata
from pavebench.io.images import read_image
from pavebench.io.text import FORMAT_VERSION, PathLike, read_record


def accept_case(case: PathLike, *, reviewer: str) -> None:
    """Record who checked a case's outline against its image, and mark it `reviewed_gold`.

    Raises:
        InputError: Unless the case includes a readable image that is declared redistributable.
    """
    path = metadata_file(case)
    record = read_record(path)
    loaded, metadata = case_from_record(record, path), read_metadata(record)
    with located(path):
        if not reviewer.strip():
            raise InputError("a review needs the reviewer's name; give --reviewer")
        refuse_restricted(metadata.restricted_provider)
        if metadata.imagery.redistributable is not True:
            raise InputError(
                "only a case on redistributable imagery can be gold, and imagery.redistributable "
                "is not true; score it with --allow-guide instead"
            )
        if loaded.image_path is None:
            raise InputError("there is no image to review against; set imagery.imageFile")
        if metadata.misregistered:
            raise InputError("its recorded extent is not its image's; build the case again")
        read_image(loaded.image_path, loaded.width, loaded.height)

    if not record.get("gold") and "guide" in record:
        record["gold"] = record.pop("guide")
    record["labelSource"] = (record.get("labelSource") or {}) | {
        "role": "reviewed_gold",
        "reviewStatus": "reviewed_gold",
        "reviewer": reviewer.strip(),
        "reviewedOn": datetime.now(UTC).date().isoformat(),
        "reviewedOutline": metadata.outline_digest(),
    }
    write_together(case_files(path, record | {"formatVersion": FORMAT_VERSION}))
