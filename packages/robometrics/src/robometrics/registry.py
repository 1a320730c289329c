"""Metrics by name: the built-in ones, and packs of your own."""

import importlib
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from robometrics.errors import UnknownMetricError
from robometrics.results.metric import name_suggests_higher
from robometrics.scoring.declaration import (
    SHARE,
    UNBOUNDED,
    MetricDefinition,
    declared_in,
    first_line,
    keyword_parameters,
)

__all__ = [
    "MetricDefinition",
    "MetricRegistry",
    "UnknownMetricError",
    "create_default_registry",
    "load_pack",
    "registry",
]

_FAMILIES = (
    *("trajectory", "prediction", "driving", "temporal", "comfort", "safety", "physics"),
    *("coverage", "calibration", "diversity", "task", "manipulation", "variants"),
)


class MetricRegistry:
    """A thread-safe set of metrics, empty at first.

    Names ignore case and outer spaces, and treat `-` and a space as `_`.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._by_name: dict[str, MetricDefinition] = {}  # aliases included

    def _names(self) -> dict[str, MetricDefinition]:
        return self._by_name

    def register(
        self,
        *,
        name: str,
        fn: Callable[..., Any],
        category: str,
        unit: str = "",
        description: str | None = None,
        required_inputs: Iterable[str] = (),
        default_kwargs: Mapping[str, Any] | None = None,
        aliases: Iterable[str] = (),
        reference: str = "",
        is_novel: bool = False,
        higher_is_better: bool | None = None,
        compatibility: Callable[[Mapping[str, Any]], bool] | None = None,
        automatic: bool = True,
        allows_gaps: bool = False,
        label: str = "",
        range: tuple[float, float] = UNBOUNDED,
        is_rate: bool = False,
    ) -> MetricDefinition:
        """Add a metric; see `MetricDefinition`. A name or alias that is taken is a `ValueError`.

        The description defaults to the first line of `fn`'s docstring. Always give
        `higher_is_better`: the default is a guess from the name, which takes `error_rate` for a
        rate of success.
        """
        name = _normalise(name)
        if not name or not callable(fn):
            raise ValueError(f"a metric needs a name and a function; got {name!r} and {fn!r}")
        definition = MetricDefinition(
            name=name,
            fn=fn,
            category=category,
            unit=unit,
            description=first_line(fn) if description is None else description,
            required_inputs=_strings(required_inputs),
            default_kwargs=dict(default_kwargs or {}),
            aliases=_strings(aliases),
            reference=reference,
            is_novel=bool(is_novel),
            higher_is_better=(
                name_suggests_higher(name) if higher_is_better is None else bool(higher_is_better)
            ),
            compatibility=compatibility,
            automatic=automatic,
            allows_gaps=allows_gaps,
            label=label,
            range=SHARE if is_rate else (float(range[0]), float(range[1])),
            is_rate=bool(is_rate),
        )
        with self._lock:
            _insert(self._names(), definition)
        return definition

    def register_many(self, definitions: Iterable[Mapping[str, Any]]) -> list[MetricDefinition]:
        """Add all of these dicts of `register`'s arguments, or none. Unknown keys are ignored."""
        known = keyword_parameters(self.register)
        staging = MetricRegistry()
        with self._lock:
            staging._by_name = dict(self._names())
            added = [staging.register(**_arguments(entry, known)) for entry in definitions]
            self._names().update(staging._by_name)
        return added

    def unregister(self, name: str) -> None:
        """Remove a metric and its aliases."""
        with self._lock:
            for key in _keys(self.get(name)):
                del self._names()[key]

    def get(self, name: str) -> MetricDefinition:
        """The metric of that name or alias. Raises `UnknownMetricError` if there is none."""
        with self._lock:
            names = self._names()
            if (key := _normalise(name)) in names:
                return names[key]
            import difflib

            close = difflib.get_close_matches(key, names, n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise UnknownMetricError(f"unknown metric {name!r}{hint}")

    def list_metrics(self, *, category: str | None = None) -> list[MetricDefinition]:
        """The metrics in the order of registration, or only those of one category."""
        with self._lock:
            metrics = [metric for key, metric in self._names().items() if key == metric.name]
        if category is None:
            return metrics
        return [metric for metric in metrics if metric.category.lower() == category.lower()]

    def categories(self) -> list[str]:
        """The categories in use, sorted."""
        return sorted({metric.category for metric in self.list_metrics()})


class _DefaultRegistry(MetricRegistry):
    """Loads the built-in metrics on first use, so that importing the package needs no NumPy."""

    _filled = False

    def _names(self) -> dict[str, MetricDefinition]:
        if not self._filled:
            for definition in declared_in(*_FAMILIES):
                _insert(self._by_name, definition)
            self._filled = True
        return self._by_name


def _normalise(name: str) -> str:
    return str(name).strip().lower().replace("-", "_").replace(" ", "_")


def _strings(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _keys(definition: MetricDefinition) -> list[str]:
    return [definition.name, *map(_normalise, definition.aliases)]


def _insert(names: dict[str, MetricDefinition], definition: MetricDefinition) -> None:
    keys = _keys(definition)
    for key in keys:
        if key in names or keys.count(key) > 1:
            raise ValueError(f"the metric name {key!r} is already taken")
    names.update(dict.fromkeys(keys, definition))


def _arguments(entry: object, known: Iterable[str]) -> dict[str, Any]:
    if not (isinstance(entry, Mapping) and {"name", "fn", "category"} <= entry.keys()):
        raise ValueError(
            f"each metric must be a dict with name, fn and category; got {entry!r:.80}"
        )
    return {key: entry[key] for key in known if key in entry}


def create_default_registry() -> MetricRegistry:
    """A new registry that holds the built-in metrics."""
    return _DefaultRegistry()


registry = _global_registry = create_default_registry()
"""The registry that an `Evaluator` uses unless it is given another."""


def load_pack(module_name: str, registry: MetricRegistry | None = None) -> list[MetricDefinition]:
    """Import a module and pass its list `METRIC_PACK` to `register_many`."""
    pack = getattr(importlib.import_module(module_name), "METRIC_PACK", None)
    if not isinstance(pack, list):
        raise ValueError(f"{module_name} must define a list named METRIC_PACK")
    return (_global_registry if registry is None else registry).register_many(pack)
