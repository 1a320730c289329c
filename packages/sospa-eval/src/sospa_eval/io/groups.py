"""Which scenes belong together, such as the frames of one drive."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from evalcore.stats import Units
from sospa_eval import limits
from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath, Key, read_json

Groups = FilePath | Mapping[Any, Any]
"""A group for each token: a dict, or a JSON file holding one."""


def resampling_units(tokens: Sequence[str], groups: Groups | None) -> Units:
    """The groups of these scenes; without any, the scenes themselves."""
    if groups is None:
        return Units.from_labels("scene", tokens)
    name = "groups"
    if not isinstance(groups, Mapping):
        name, groups = str(groups), read_json(groups, dict[Key, str | int])
    by_token = {str(token): group for token, group in groups.items()}
    if lacking := [token for token in tokens if by_token.get(token) in (None, "")]:
        raise InputError(
            f"{name}: token {lacking[0]!r} has no group "
            f"({len(lacking)} of {len(tokens)} scenes lack one)"
        )
    units = Units.from_labels("group", [str(by_token[token]) for token in tokens])
    _refuse_look_alikes(name, units.labels.tolist())
    return units


def check_draws(resamples: int, confidence: float, seed: int) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"the confidence must lie between 0 and 1, as 0.95 does; got {confidence}")
    if not 1 <= resamples <= limits.MAX_RESAMPLES:
        raise InputError(f"resamples must be from 1 to {limits.MAX_RESAMPLES:,}; got {resamples}")
    if seed < 0:
        raise InputError(f"the seed cannot be negative; got {seed}")


def _refuse_look_alikes(name: str, labels: Sequence[str]) -> None:
    """One drive under two spellings would count as two, and narrow the intervals."""
    spellings: dict[str, str] = {}
    for label in labels:
        folded = unicodedata.normalize("NFKC", label).casefold().strip().rstrip(".")
        if spellings.setdefault(folded, label) != label:
            raise InputError(
                f"{name}: the groups {spellings[folded]!r} and {label!r} look like one; "
                "spell them the same, or tell them apart by more than case or spacing"
            )
