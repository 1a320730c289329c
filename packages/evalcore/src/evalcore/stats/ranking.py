"""Several systems on one metric, with letters for those that cannot be told apart."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from string import ascii_letters

from evalcore.schemas import Outcome, Ranking
from evalcore.stats.contrasts import Contrast, Design
from evalcore.stats.intervals import estimate
from evalcore.stats.samples import Sample
from evalcore.stats.verdicts import judge

MAX_SYSTEMS = 100
"""The most systems that one table ranks."""


def rank_systems(
    metric: str,
    samples: Mapping[str, Sample],
    *,
    higher_is_better: bool,
    design: Design = "paired",
    label: str = "",
    unit: str = "",
    is_fraction: bool | None = None,
    confidence: float = 0.95,
) -> Ranking:
    """Estimate each system's value, and test all pairs as one family with no tolerance.

    Unless `is_fraction` says otherwise, a metric is a fraction if its range is 0 to 1.
    """
    if len(samples) > MAX_SYSTEMS:
        raise ValueError(f"a table takes at most {MAX_SYSTEMS} systems; got {len(samples)}")
    names = sorted(name for name, sample in samples.items() if math.isfinite(sample.value))
    names.sort(key=lambda name: samples[name].value, reverse=higher_is_better)
    pairs = list(combinations(range(len(names)), 2))
    family = [
        Contrast(
            metric,
            samples[names[first]],
            samples[names[second]],
            higher_is_better=higher_is_better,
            design=design,
        )
        for first, second in pairs
    ]
    told_apart = {
        pair
        for pair, check in zip(pairs, judge(family, confidence=confidence), strict=True)
        if check.outcome in (Outcome.BETTER, Outcome.WORSE)
    }
    if is_fraction is None:
        is_fraction = all(tuple(sample.range) == (0, 1) for sample in samples.values())
    return Ranking(
        metric=metric,
        higher_is_better=higher_is_better,
        estimates={name: estimate(each, confidence=confidence) for name, each in samples.items()},
        letters=dict(zip(names, letters(len(names), told_apart), strict=True)),
        label=label,
        unit=unit,
        is_fraction=is_fraction,
    )


def letters(count: int, told_apart: Collection[tuple[int, int]]) -> list[str]:
    """One letter for each largest set of systems that holds no pair (low, high) told apart."""
    alike = [
        {b for b in range(count) if a != b and (min(a, b), max(a, b)) not in told_apart}
        for a in range(count)
    ]

    def largest_sets(chosen: set[int], possible: set[int], tried: set[int]) -> Iterator[list[int]]:
        """Bron and Kerbosch's search for maximal cliques, with a pivot."""
        if not possible and not tried:
            yield sorted(chosen)
            return
        pivot = max(possible | tried, key=lambda each: len(alike[each] & possible))
        for each in possible - alike[pivot]:
            yield from largest_sets(chosen | {each}, possible & alike[each], tried & alike[each])
            possible, tried = possible - {each}, tried | {each}

    found = [""] * count
    for number, members in enumerate(sorted(largest_sets(set(), set(range(count)), set()))):
        round_number, letter = divmod(number, len(ascii_letters))
        for member in members:
            found[member] += f"{ascii_letters[letter]}{round_number or ''}"
    return found
