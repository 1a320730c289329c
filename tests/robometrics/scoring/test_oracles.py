import inspect
import warnings

import numpy as np
import pytest

from robometrics import MetricResult, registry
from tests.robometrics.original.calls import inputs
from tests.robometrics.scoring import oracles

POOLS = [inputs(np.random.default_rng(seed)) for seed in range(40)]
DEFINITIONS = pytest.mark.parametrize("definition", registry.list_metrics(), ids=lambda d: d.name)


def as_lists(value):
    if isinstance(value, list):
        return [as_lists(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def cases(definition):
    """The oracle, and seeded arguments for it."""
    oracle = getattr(oracles, getattr(definition.fn, "func", definition.fn).__name__)
    for seed, drawn in enumerate(POOLS):
        pool = drawn | {"probabilities": np.exp(drawn["log_weights"]), "person_radius": 0.4}
        if definition.name.startswith("l2_"):
            pool["dt"] = [0.5, 1.0][seed % 2]
        pool |= getattr(definition.fn, "keywords", {})
        yield oracle, {name: as_lists(pool[name]) for name in inspect.signature(oracle).parameters}


def call(definition, arguments):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "smoothness_score needs")
        return definition.fn(**arguments)


def accepted_cases(definition):
    """Some metrics refuse short or 3-D paths."""
    for oracle, arguments in cases(definition):
        try:
            yield call(definition, arguments), oracle, arguments
        except ValueError:
            continue


@DEFINITIONS
def test_matches_its_oracle(definition):
    accepted = list(accepted_cases(definition))
    assert len(accepted) >= 10
    for value, oracle, arguments in accepted:
        expected = oracle(**arguments)
        if isinstance(value, MetricResult):
            expected, limit = expected
            assert (value.passed, value.threshold) == (expected <= limit, limit)
            value = value.value
        np.testing.assert_allclose(value, np.asarray(expected, float), rtol=1e-7, atol=1e-9)


def spoilt(value, replacement):
    if isinstance(value, list):
        return [spoilt(value[0], replacement), *value[1:]] if value else None
    return replacement if isinstance(value, int | float) else None


@DEFINITIONS
@pytest.mark.parametrize("replacement", [np.nan, np.inf, "text"])
def test_refuses_a_bad_number_in_any_argument(definition, replacement):
    *_, arguments = next(accepted_cases(definition))
    for name in arguments.keys() - {"normalize"}:
        if (bad := spoilt(arguments[name], replacement)) is not None:
            with pytest.raises(ValueError, match=r"\w"):
                call(definition, {**arguments, name: bad})


@DEFINITIONS
def test_leaves_its_arguments_unchanged(definition):
    expected, _, arguments = next(accepted_cases(definition))
    for name, value in arguments.items():
        if isinstance(value, list) and not name.startswith("actor_"):
            arguments[name] = frozen = np.array(value[:1] if "polygons" in name else value, float)
            frozen.flags.writeable = False
    assert type(call(definition, arguments)) is type(expected)
