import importlib
import subprocess
import sys
from importlib import metadata

import pytest

import robometrics

ELSEWHERE = {
    "driving": "prediction_nll displacement_at_k offroad_rate soft_ttc",
    "manipulation": "grasp_success_rate contact_richness force_limit_compliance "
    "joint_limit_violation_rate end_effector_tracking_error",
}


def run(program):
    return subprocess.check_output([sys.executable, "-c", program], text=True).strip()


def test_every_root_name_loads():
    assert all(getattr(robometrics, name) is not None for name in robometrics.__all__)
    assert set(robometrics.__all__) <= set(dir(robometrics))
    assert not hasattr(robometrics, "no_such_name")
    assert robometrics.__version__ == metadata.version("robometrics")


def test_a_metric_is_at_the_root_and_in_the_module_of_its_category():
    modules = {name: home for home, names in ELSEWHERE.items() for name in names.split()}
    for definition in robometrics.registry.list_metrics():
        if definition.automatic:
            module = importlib.import_module(
                f"robometrics.{modules.get(definition.name, definition.category)}"
            )
            assert (
                getattr(module, definition.name)
                is getattr(robometrics, definition.name)
                is definition.fn
            )


@pytest.mark.parametrize("step", [1, -1])
def test_registry_is_the_object_in_either_import_order(step):
    imports = ["import robometrics", "from robometrics.registry import MetricRegistry"][::step]
    assert (
        run(f"{'; '.join(imports)}; print(isinstance(robometrics.registry, MetricRegistry))")
        == "True"
    )


def test_submodules_are_attributes():
    assert run("import robometrics; print(robometrics.comfort.jerk.__name__)") == "jerk"


def test_comparing_results_loads_no_numpy():
    program = "import sys, robometrics; r = robometrics.EvaluationResult(); r.compare(r).to_json()"
    assert run(f"{program}; print('numpy' in sys.modules)") == "False"
