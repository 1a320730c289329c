"""Which scenes belong together: the frames of one drive, and slices such as all night scenes."""

import reprlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sospa_eval import limits
from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath, Key, read_json
from sospa_eval.io.infos import DRIVE_KEYS, PLACE_KEYS, Records, first_of, infos_records
from sospa_eval.io.pickles import PICKLE_SUFFIXES, read_pickle
from sospa_eval.io.tokens import by_token, respelt, share_endings
from sospa_eval.io.values import plain

Groups = FilePath | Mapping[Any, Any]
"""A value for each token: a dict, a JSON file that holds one, or an `*_infos_val.pkl` file."""

_PREFIX_HINT = "; the tokens differ only by a prefix, so pass --ignore-token-prefix"


def read_drives(
    groups: Groups, tokens: Sequence[str], ignore_prefix: bool
) -> tuple[dict[str, str], Records]:
    """The drive of each of the tokens, in the order of `groups`; and its records if it is infos."""
    name, values, records = _by_token(groups, "groups", DRIVE_KEYS)
    if ignore_prefix:
        values, records = respelt(name, values, tokens), respelt(name, records, tokens)
    if lacking := [token for token in tokens if _name(values.get(token), name, token) is None]:
        can_pair = values.keys().isdisjoint(tokens) and share_endings(tokens, values)
        raise InputError(
            f"{name}: token {lacking[0]!r} has no group ({len(lacking)} of {len(tokens)} scenes "
            f"lack one){_PREFIX_HINT * can_pair}"
        )
    wanted = set(tokens)
    drives = {token: str(plain(drive)) for token, drive in values.items() if token in wanted}
    refuse_look_alikes(name, drives.values())
    return drives, records


def read_slices(
    by: Groups, tokens: Sequence[str], drives: Mapping[str, str] | None, ignore_prefix: bool
) -> tuple[dict[str, list[str]], list[str]]:
    """The tokens of each slice, in the order given, and warnings about what is in none."""
    name, values, _ = _by_token(by, "slices", PLACE_KEYS)
    drives = drives or {}
    known_drives = set(drives.values())
    of_drives = {key: value for key, value in values.items() if key in known_drives}
    if ignore_prefix:
        others = {key: value for key, value in values.items() if key not in of_drives}
        values = respelt(name, others, tokens) | of_drives
    slices: dict[str, list[str]] = {}
    for token in tokens:
        given = (values.get(key) for key in (token, drives.get(token)) if key is not None)
        listed = (
            each for one in given for each in (one if isinstance(one, list | tuple) else [one])
        )
        for label in dict.fromkeys(_name(each, name, token) for each in listed):
            if label is not None:
                slices.setdefault(label, []).append(token)
    if not slices:
        fix = "" if drives else "; if its keys are drives, give --groups too"
        fix = (
            _PREFIX_HINT
            if values.keys().isdisjoint(tokens) and share_endings(tokens, values)
            else fix
        )
        raise InputError(f"{name}: it gives none of the scenes a slice{fix}")
    if len(slices) > limits.MAX_SLICES:
        raise InputError(f"{name}: {len(slices):,} slices; the limit is {limits.MAX_SLICES:,}")
    refuse_look_alikes(name, slices)
    warnings = []
    if unused := values.keys() - {*tokens} - known_drives:
        warnings.append(
            f"{Path(name).name}: {len(unused)} keys, such as {min(unused)!r}, name no scene or "
            "drive that was scored"
        )
    if outside := len(tokens) - len({token for each in slices.values() for token in each}):
        warnings.append(f"{outside} of {len(tokens)} scenes are in no slice")
    return dict(sorted(slices.items())), warnings


def _by_token(
    data: Groups, role: str, infos_keys: Sequence[str]
) -> tuple[str, dict[str, Any], Records]:
    if isinstance(data, Mapping):
        return role, dict(by_token(role, data.items())), {}
    name = str(data)
    if Path(data).suffix.lower() not in PICKLE_SUFFIXES:
        return name, dict(by_token(name, read_json(data, dict[Key, Any]).items())), {}
    records = infos_records(name, read_pickle(data))
    values = {token: first_of(record, infos_keys) for token, record in records.items()}
    if all(value is None for value in values.values()):
        raise InputError(f"{name}: no record has {' or '.join(infos_keys)}")
    return name, values, records


def _name(value: Any, file: str, token: str) -> str | None:
    value = plain(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise InputError(f"{file}: token {token!r}: expected a name, found {reprlib.repr(value)}")
    return None if value is None or value != value or value == "" else str(value)


def refuse_look_alikes(name: str, labels: Iterable[str]) -> None:
    """One drive under two spellings would count as two, and narrow the intervals."""
    spellings: dict[str, str] = {}
    for label in labels:
        folded = unicodedata.normalize("NFKC", label).casefold().strip().rstrip(".")
        if spellings.setdefault(folded, label) != label:
            raise InputError(
                f"{name}: the names {spellings[folded]!r} and {label!r} look like one; "
                "spell them the same, or tell them apart by more than case or spacing"
            )
