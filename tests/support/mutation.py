"""Damaged copies of a file, for checking that a reader refuses them cleanly."""

import random
import re

_TOKEN = re.compile(rb'"[^"]*"|-?\d[\d.eE+-]*|\w+')
_ODD_VALUES = b'null true [] {} [[]] "" "x" -1 0 0.5 1e308 1e999 NaN 99999999999999999999'.split()


def damaged_copies(data, count=200, seed=0):
    """Yield `count` copies of `data`: cut off, or with bytes or values changed, lost or doubled."""
    rng = random.Random(seed)
    tokens = [match.span() for match in _TOKEN.finditer(data)] or [(0, 1)]
    yield b""
    for _ in range(count - 1):
        start = rng.randrange(len(data))
        end = start + rng.randint(1, 16)
        match rng.randrange(6):
            case 0:
                yield data[:start]
            case 1:
                yield data[:start] + rng.randbytes(1) + data[start + 1 :]
            case 2:
                yield data[:start] + data[end:]
            case 3:
                yield data[:end] + data[start:]
            case _:
                start, end = rng.choice(tokens)
                yield data[:start] + rng.choice(_ODD_VALUES) + data[end:]
