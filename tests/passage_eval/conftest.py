import pytest

from tests.passage_eval.terrain import build_dataset
from tests.passage_eval.workflow import detoured, imported_run, optimal_routes, write_spec


@pytest.fixture(scope="session", autouse=True)
def _private_qualification_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PASSAGE_EVAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def task_folder(tmp_path_factory):
    """Sixty generated 16 × 16 scenes in more than thirty blocks."""
    return build_dataset(tmp_path_factory.mktemp("tasks"), n_samples=60)


@pytest.fixture
def spec_file(tmp_path, task_folder):
    """Writes a spec for the scripted planner on six tasks, with any fields changed."""
    return lambda **fields: write_spec(tmp_path, task_folder, **fields)


@pytest.fixture(scope="session")
def exact_run(tmp_path_factory, task_folder):
    """A scored run of optimal routes, with no training seed. Tests must not change it."""
    folder = tmp_path_factory.mktemp("exact")
    return imported_run(folder, task_folder, optimal_routes(task_folder), method_name="exact")


@pytest.fixture(scope="session")
def wandering_run(tmp_path_factory, task_folder):
    """A scored run of needlessly long routes over three seeds. Tests must not change it."""
    lines = [
        detoured(line, loops) | {"seed": seed}
        for loops, seed in enumerate((1234, 2026, 3407), 1)
        for line in optimal_routes(task_folder)
    ]
    folder = tmp_path_factory.mktemp("wandering")
    return imported_run(folder, task_folder, lines, method_name="wandering")
