import importlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from robometrics import MetricRegistry, UnknownMetricError, load_pack, registry
from robometrics.registry import create_default_registry


def reach(pred):
    """How far the path gets.

    More detail.
    """
    return pred[-1][0]


def entry(name, **fields):
    return {"name": name, "fn": reach, "category": "Own", **fields}


def test_names_are_normalised_and_fields_have_defaults():
    own = MetricRegistry()
    definition = own.register(**entry(" Reach-Score ", aliases=["How far"], required_inputs="pred"))
    assert own.get("reach_score") is own.get("HOW-FAR") is definition
    assert (definition.description, definition.higher_is_better) == ("How far the path gets.", True)
    assert definition.is_compatible({"pred": 1})
    assert not definition.is_compatible({"gt": 1})
    assert (own.categories(), own.list_metrics(category="own")) == (["Own"], [definition])


def test_unregistering_frees_the_aliases_of_that_registry_alone():
    own = create_default_registry()
    own.unregister("minade")
    with pytest.raises(UnknownMetricError):
        own.get("min_ade")
    own.register(**entry("minade"))
    assert registry.get("minade").name == "min_ade"


@pytest.mark.parametrize(
    "bad",
    [entry("ade"), entry("new", aliases=["free", "minade"]), entry("fine"), {"name": "new"}, 3],
)
def test_a_clash_registers_nothing(bad):
    own = create_default_registry()
    with pytest.raises(ValueError, match=r"already taken|must be a dict"):
        own.register_many([entry("fine"), bad])
    assert own.list_metrics() == registry.list_metrics()
    own.register(**entry("new", aliases=["free"]))


def test_a_pack_is_a_module_with_a_list(monkeypatch):
    monkeypatch.setitem(
        sys.modules, "my_pack", SimpleNamespace(METRIC_PACK=[entry("reach", colour=1)])
    )
    own = MetricRegistry()
    assert load_pack("my_pack", own) == own.list_metrics() == [own.get("reach")]
    load_pack("my_pack")
    registry.unregister("reach")
    with pytest.raises(ValueError, match="METRIC_PACK"):
        load_pack("json")


def test_threads_may_register_at_once():
    own = create_default_registry()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: own.register_many([entry(f"m{n}")]), range(200)))
    assert len(own.list_metrics(category="own")) == 200


def test_every_built_in_metric_describes_itself():
    assert sum(definition.automatic for definition in registry.list_metrics()) == 60
    for definition in registry.list_metrics():
        described = json.loads(json.dumps(definition.to_dict()))
        module, _, function = described["fn"].rpartition(".")
        assert f">>> {function}(" in getattr(
            importlib.import_module(module), function
        ).__doc__.replace("round(", "")
        assert described["unit"]
        assert described["description"].endswith(".")
