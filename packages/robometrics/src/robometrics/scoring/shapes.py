"""Tests of whether inputs have the shapes that a metric scores."""

from collections.abc import Callable
from dataclasses import dataclass

from robometrics.schemas.arrays import Data, to_floats
from robometrics.scoring.declaration import Inputs

Shape = tuple[int, ...]


@dataclass(frozen=True)
class ShapeTest:
    """A test on the shapes of the named inputs, and what it `needs` in words."""

    names: tuple[str, ...]
    fits: Callable[..., bool]
    needs: str

    def __call__(self, inputs: Inputs) -> bool:
        return self.fits(*(_shape(inputs.get(name)) for name in self.names))

    def complaint(self, inputs: Inputs) -> str:
        """Why the test fails."""
        found = ", ".join(f"{name} {_shape(inputs.get(name))}" for name in self.names)
        return f"needs {self.needs}; got {found}"


def _shape(value: Data) -> Shape:
    try:
        return to_floats(value, "input").shape
    except ValueError:
        return ()


def _is_path(shape: Shape) -> bool:
    return len(shape) == 2 and shape[1] in (2, 3)


def path(name: str) -> ShapeTest:
    return ShapeTest((name,), _is_path, "a path (N, 2|3)")


def paired_paths(first: str, second: str) -> ShapeTest:
    return ShapeTest(
        (first, second), lambda a, b: _is_path(a) and a == b, "two paths of one shape (N, 2|3)"
    )


def with_axes(name: str, needs: str, *ndims: int) -> ShapeTest:
    return ShapeTest((name,), lambda shape: len(shape) in ndims, needs)


POINT_SETS = ShapeTest(
    ("pred", "gt"),
    lambda a, b: _is_path(a) and a[1:] == b[1:],
    "two paths with the same number of coordinates",
)
MODES = ShapeTest(("predictions",), lambda shape: _is_path(shape[1:]), "modes (K, T, 2|3)")
MODES_AND_TRUTH = ShapeTest(
    ("predictions", "gt"),
    lambda modes, truth: _is_path(truth) and modes[1:] == truth,
    "modes (K, T, 2|3) and a path of the same T and coordinates",
)
PAIRED_SERIES = ShapeTest(
    ("predicted", "reference"),
    lambda a, b: len(a) in (2, 3) and a == b,
    "two series of one shape, (T, D) or (B, T, D)",
)
