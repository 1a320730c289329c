"""The names of scenes, and how those of two files pair."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from sospa_eval.errors import InputError
from sospa_eval.io.values import plain

T = TypeVar("T")


def token_of(key: Any, name: str) -> str:
    """A key as text, so that a pickle's 7 meets JSON's "7"."""
    parts = [plain(part) for part in (key if isinstance(key, tuple) else [key])]
    if not all(isinstance(part, str | int) for part in parts):
        raise InputError(f"{name}: the token {reprlib.repr(key)} is not text or a number")
    return "/".join(map(str, parts))


def by_token(name: str, scenes: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Pairs with their tokens as text, each of which may appear once."""
    seen = set()
    for key, scene in scenes:
        if (token := token_of(key, name)) in seen:
            raise InputError(f"{name}: {token!r} appears twice")
        seen.add(token)
        yield token, scene


def without_prefix(token: str) -> str:
    return token.rpartition("_")[2]


def respelt(name: str, values: Mapping[str, T], tokens: Iterable[str]) -> dict[str, T]:
    """`values`, with each key that is one of `tokens` but for its prefix spelt as that token."""
    spelling = _by_ending("the truth", tokens)
    _by_ending(name, (key for key in values if without_prefix(key) in spelling))
    return {spelling.get(without_prefix(key), key): value for key, value in values.items()}


def share_endings(tokens: Iterable[str], others: Iterable[str]) -> bool:
    """Whether over half of the shorter list would pair if prefixes were ignored."""
    ours, theirs = [*map(without_prefix, tokens)], [*map(without_prefix, others)]
    return 2 * len({*ours} & {*theirs}) > min(len(ours), len(theirs))


def _by_ending(name: str, tokens: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for token in tokens:
        if (first := found.setdefault(without_prefix(token), token)) != token:
            raise InputError(
                f"{name}: the tokens {first!r} and {token!r} are the same without their "
                "prefixes, so --ignore-token-prefix cannot be used"
            )
    return found
