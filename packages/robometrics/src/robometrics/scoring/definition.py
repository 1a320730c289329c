"""What the registry knows about a metric."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from robometrics.results.encoding import plain

Inputs = Mapping[str, Any]

_BY_KEYWORD = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


@dataclass(frozen=True)
class MetricDefinition:
    """A metric's function, and what the evaluator needs in order to call it.

    Attributes:
        required_inputs: The keyword arguments without which it cannot run.
        default_kwargs: Further arguments; an input of the same name replaces one.
        compatibility: Given the inputs, whether their shapes suit the metric.
        automatic: Whether `metrics="all"` selects it. If not, it runs only when named.
        allows_gaps: Whether it stays right when a validity mask removes steps other than the
            last ones. False for anything that relies on a step's time.
    """

    name: str
    fn: Callable[..., Any]
    category: str
    unit: str = ""
    description: str = ""
    required_inputs: tuple[str, ...] = ()
    default_kwargs: Mapping[str, Any] = field(default_factory=dict)
    aliases: tuple[str, ...] = ()
    reference: str = ""
    is_novel: bool = False
    higher_is_better: bool = False
    compatibility: Callable[[Inputs], bool] | None = field(default=None, repr=False)
    automatic: bool = True
    allows_gaps: bool = False

    def is_compatible(self, inputs: Inputs) -> bool:
        """Whether `inputs` holds what the metric requires, in shapes that suit it."""
        if any(inputs.get(name) is None for name in self.required_inputs):
            return False
        return self.compatibility is None or bool(self.compatibility(inputs))

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values, with the function's dotted name."""
        function = getattr(self.fn, "func", self.fn)  # the function behind a partial
        named = function if hasattr(function, "__qualname__") else type(function)
        return {
            "name": self.name,
            "fn": f"{named.__module__}.{named.__qualname__}",
            "unit": self.unit,
            "required_inputs": list(self.required_inputs),
            "default_kwargs": plain(self.default_kwargs),
            "aliases": list(self.aliases),
            "compatibility": self.compatibility is not None,
            "automatic": self.automatic,
            "allows_gaps": self.allows_gaps,
            **traits(self),
        }

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        return keyword_parameters(self.fn)


@dataclass(frozen=True)
class BuiltinMetric(MetricDefinition):
    """A definition with the extras that only this package's own metrics use.

    Attributes:
        batch: The same metric over a leading axis of samples, on arrays that are already checked.
        withheld: Parameters that an input of the same name must not reach.
        module: The public module that holds it, if that is not named after its category.
    """

    batch: Callable[..., Any] | None = field(default=None, repr=False)
    withheld: tuple[str, ...] = field(default=(), repr=False)
    module: str | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        described = super().to_dict()
        module = (self.module or self.category) if self.automatic else "variants"
        return described | {"fn": f"robometrics.{module}.{described['fn'].rpartition('.')[2]}"}


def keyword_parameters(function: Callable[..., Any]) -> dict[str, Any]:
    """Each parameter that can be given by name, with its default or `inspect.Parameter.empty`."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # compiled functions may have no signature
        return {}
    return {each.name: each.default for each in parameters if each.kind in _BY_KEYWORD}


def optional_parameters(definition: MetricDefinition) -> dict[str, Any]:
    """The defaults in force for the metric: the function's own, then the registry's."""
    defaults = {
        name: default
        for name, default in definition._parameters.items()
        if default is not inspect.Parameter.empty and name not in definition.required_inputs
    }
    return defaults | dict(definition.default_kwargs)


def accepted_inputs(definition: MetricDefinition) -> set[str]:
    """The names under which an explicit input reaches the metric's function."""
    withheld = definition.withheld if isinstance(definition, BuiltinMetric) else ()
    names = {*definition._parameters, *definition.required_inputs, *definition.default_kwargs}
    return names.difference(withheld)


def traits(definition: MetricDefinition) -> dict[str, Any]:
    """What every result of the metric carries in its metadata."""
    return {
        "category": definition.category,
        "description": definition.description,
        "reference": definition.reference,
        "is_novel": definition.is_novel,
        "higher_is_better": definition.higher_is_better,
    }


def first_line(function: Callable[..., Any]) -> str:
    """The first line of a function's docstring."""
    return (inspect.getdoc(function) or "").strip().partition("\n")[0]
