import importlib

import pytest

import passage_eval

MODULES = "protocol execution io metrics diagnostics trustworthiness deployment sidecar baselines"


@pytest.mark.parametrize("name", [*MODULES.split(), "leaderboard", "build", "training"])
def test_the_root_offers_each_modules_names(name):
    module = importlib.import_module(f"passage_eval.{name}")
    assert set(module.__all__) <= set(passage_eval.__all__) <= set(dir(passage_eval))
    for export in module.__all__:
        assert getattr(passage_eval, export) is getattr(module, export)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(passage_eval, "planner")
    assert not hasattr(passage_eval.io, "load.scenes")
