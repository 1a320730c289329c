"""The decorator that declares a built-in metric beside its function."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any, TypeVar

from robometrics.scoring.definition import BuiltinMetric, first_line, keyword_parameters
from robometrics.scoring.shapes import ShapeTest

Function = TypeVar("Function", bound=Callable[..., Any])

_ORIGINAL = "robometrics 0.3.1"
_declared: dict[str, list[BuiltinMetric]] = defaultdict(list)


def metric(
    category: str,
    unit: str,
    *,
    shapes: ShapeTest | None = None,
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
            fn=partial(template.fn, **{parameter: value}),
            batch=template.batch and partial(template.batch, **{parameter: value}),
            description=template.description.replace(f"`{parameter}`", str(value)),
            required_inputs=tuple(name for name in template.required_inputs if name != parameter),
            withheld=(parameter,),
        )
        for value in values
    ]


def declared_in(*modules: ModuleType) -> list[BuiltinMetric]:
    """The metrics of these modules, in the order in which they are written."""
    return [definition for module in modules for definition in _declared[module.__name__]]
