"""What is known about a metric, and the decorator that declares a built-in one.

A hot metric has a private twin over a leading axis of samples, which does the arithmetic; the
public function checks one sample and calls it. A twin may return a value, or a vector, for each
step, which the evaluator averages as it does any metric's array.
"""

import importlib
import inspect
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from robometrics.results.encoding import plain

SHARE = (0.0, 1.0)
NOT_NEGATIVE = (0.0, math.inf)
UNBOUNDED = (-math.inf, math.inf)
_BY_KEYWORD = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)

_ORIGINAL = "robometrics 0.3.1"

Inputs = Mapping[str, Any]


@dataclass(frozen=True)
class Scale:
    """What a metric's values mean. The fields are those of `MetricDefinition`."""

    label: str = ""
    range: tuple[float, float] = UNBOUNDED
    is_rate: bool = False

    def stored(self) -> dict[str, object]:
        """What a metric that is not in the registry keeps under `scale` in its metadata."""
        return {"label": self.label, "range": plain(self.range), "is_rate": self.is_rate}


RATE = Scale(range=SHARE, is_rate=True)


@dataclass(frozen=True)
class MetricDefinition:
    """A metric's function, how to call it, and how to read its value.

    A dataset's value is the mean over its samples.

    Attributes:
        required_inputs: The keyword arguments without which it cannot run.
        default_kwargs: Further arguments; an input of the same name replaces one.
        compatibility: Given the inputs, whether their shapes suit the metric.
        automatic: Whether `metrics="all"` selects it. If not, it runs only when named.
        allows_gaps: Whether it stays right when a validity mask removes steps other than the
            last ones. False for anything that relies on a step's time.
        label: What reports call it, in plain words.
        range: The least and the greatest value of a sample. Intervals stay within it.
        is_rate: Whether each sample scores 0 or 1.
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
    label: str = ""
    range: tuple[float, float] = UNBOUNDED
    is_rate: bool = False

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
        after: The metric that it follows in the registry, if that is in another module.
    """

    batch: Callable[..., Any] | None = field(default=None, repr=False)
    withheld: tuple[str, ...] = field(default=(), repr=False)
    after: str | None = field(default=None, repr=False)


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
    carried = {
        "category": definition.category,
        "description": definition.description,
        "reference": definition.reference,
        "is_novel": definition.is_novel,
        "higher_is_better": definition.higher_is_better,
    }
    declared = definition.label or definition.range != UNBOUNDED
    if declared and not isinstance(definition, BuiltinMetric):  # `compare` loads no pack
        carried["scale"] = Scale(definition.label, definition.range, definition.is_rate).stored()
    return carried


def first_line(function: Callable[..., Any]) -> str:
    """The first line of a function's docstring."""
    return (inspect.getdoc(function) or "").strip().partition("\n")[0]


Function = TypeVar("Function", bound=Callable[..., Any])
_declared: dict[str, list[BuiltinMetric]] = defaultdict(list)


def metric(
    category: str,
    unit: str,
    *,
    label: str,
    range: tuple[float, float] = NOT_NEGATIVE,
    shapes: Callable[[Inputs], bool] | None = None,
    inputs: Sequence[str] | None = None,
    defaults: Sequence[str] = (),
    reference: str = _ORIGINAL,
    family: tuple[str, str, Sequence[int]] | None = None,
    **fields: Any,
) -> Callable[[Function], Function]:
    """Declare the decorated function as a metric of its own name, described by its first line.

    Args:
        inputs: The required inputs, if they are not simply the parameters without a default.
        defaults: The parameters whose defaults the registry lists.
        family: A name pattern, a parameter and its values; declares one metric for each value.
        fields: Any other field of `BuiltinMetric`.
    """

    def declare(function: Function) -> Function:
        parameters = keyword_parameters(function)
        required = [name for name, value in parameters.items() if value is inspect.Parameter.empty]
        definition = BuiltinMetric(
            name=function.__name__,
            fn=function,
            category=category,
            label=label,
            range=range,
            unit=unit,
            description=first_line(function),
            required_inputs=tuple(inputs or required),
            reference=reference,
            compatibility=shapes,
            **{"default_kwargs": {name: parameters[name] for name in defaults}, **fields},
        )
        _declared[function.__module__] += _members(definition, *family) if family else [definition]
        return function

    return declare


def _members(
    template: BuiltinMetric, pattern: str, parameter: str, values: Sequence[int]
) -> list[BuiltinMetric]:
    return [
        replace(
            template,
            name=pattern.format(value),
            label=template.label.format(value),
            fn=partial(template.fn, **{parameter: value}),
            batch=template.batch and partial(template.batch, **{parameter: value}),
            description=template.description.replace(f"`{parameter}`", str(value)),
            required_inputs=tuple(name for name in template.required_inputs if name != parameter),
            withheld=(parameter,),
        )
        for value in values
    ]


def declared_in(*families: str) -> list[BuiltinMetric]:
    """The metrics of these modules, in the order in which they are written."""
    modules = [importlib.import_module(f"robometrics.{name}").__name__ for name in families]
    written = [definition for module in modules for definition in _declared[module]]
    ordered = [definition for definition in written if definition.after is None]
    for definition in written:
        if definition.after is not None:
            ordered.insert([each.name for each in ordered].index(definition.after) + 1, definition)
    return ordered
