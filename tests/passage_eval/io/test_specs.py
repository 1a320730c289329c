import pytest

from passage_eval.errors import InputError
from passage_eval.io.privacy import shareable_spec
from passage_eval.io.specs import load_spec
from tests.passage_eval.workflow import refusal, succeed
from tests.support.mutation import damaged_copies

MINIMAL = "method_name: m\nfamily: f\narchitecture: a\ndataset_path: tasks\n"
ALIAS_BOMB = "extra:\n  a0: &a0 [1, 1]\n" + "".join(
    f"  a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)
)


@pytest.fixture
def load(tmp_path):
    def read(content, name="spec.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_spec(tmp_path / name)

    return read


def test_defaults(load, tmp_path):
    source = load(MINIMAL)
    spec = source.spec
    assert (spec.resolution, spec.cost_model, spec.split, spec.n_samples) == (
        256,
        "elevation",
        "val",
        1024,
    )
    assert spec.run_seeds == (1234, 2026, 3407)
    assert spec.passes == {"cold": 1, "warmup": 5, "warm": 1}
    assert (spec.reference_max_expansions, spec.inference_format) == (None, "tensor")
    assert source.dataset_path == tmp_path / "tasks"


@pytest.mark.parametrize("name", ["spec.yaml", "spec.json"])
def test_the_starter_spec_loads_and_is_never_overwritten(tmp_path, name):
    succeed("init-spec", "--out", tmp_path / name)
    assert load_spec(tmp_path / name).spec.passes == {"cold": 1, "warmup": 1, "warm": 1}
    assert "exists already" in refusal("init-spec", "--output", tmp_path / name)


def test_a_file_saved_on_windows_reads_the_same(load):
    saved = b"\xef\xbb\xbf" + MINIMAL.replace("\n", "\r\n").encode() + b"\r\n"
    assert load(saved).spec == load(MINIMAL).spec


@pytest.mark.parametrize("seeds", ["null", "[]"])
def test_no_training_seed(load, seeds):
    assert load(f"{MINIMAL}seeds: {seeds}").spec.run_seeds == (None,)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("n_sample: 3", "unknown key 'n_sample'; did you mean 'n_samples'"),
        ("family: again", "'family' is given more than once"),
        ("resolution: big", "$.resolution"),
        ("n_samples: 0", "$.n_samples"),
        ("batch_size: 2", "$.batch_size"),
        ("cost_model: steep", "unknown cost_model 'steep'"),
        ("budget: {wall_time: 5}", "budget has no key 'wall_time'"),
        ("budget: {wall_time_ms: -1}", "wall_time_ms must be a positive number"),
        ("budget: {wall_time_ms: .nan}", "not a finite number"),
        ("quality_repeat_index: 1", "among 1 warm repeats"),
        ("seeds: [1, 1]", "more than once"),
        ("inference_kwargs_by_seed: {5: {}}", "has 5, which is not in seeds"),
        ("inference: planner.py", "module:attribute"),
        ("inference: a:b\ncommand: c", "not both"),
        ("command: [./plan, 1.10]", "Expected `str`, got `float` - at `$.command[1]`"),
        ("command: ''", "command is empty"),
        ("reference_policy: independent_analytic_reference", "needs reference_cohort_id"),
        ("component_control: {variant: magic}", "$.component_control.variant"),
        ("format_version: 2\nnew_key: 1", "version 2 is newer"),
        ("extra: !!python/object/apply:os.getcwd []", "line 5: could not determine a constructor"),
        ("\tsplit: test", "line 5"),
        pytest.param(ALIAS_BOMB, "more than the limit of 100,000 values", id="aliases"),
        pytest.param("extra: " + "[" * 40 + "]" * 40, "nests deeper than the limit", id="nesting"),
        pytest.param("#" * 2**20, "larger than the limit", id="size"),
    ],
)
def test_a_bad_spec_is_refused_by_name(load, line, cause):
    with pytest.raises(InputError, match=r"spec\.yaml: ") as refused:
        load(MINIMAL + line)
    assert cause in str(refused.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "line 1"),
        ("[]", "not a mapping"),
        ('{"family": "a", "family": "b"}', "more than once"),
        ('{"family": "a"}', "missing required field `method_name`"),
        pytest.param("[" * 500_000, "nests deeper", id="nesting"),
        pytest.param("{}".encode("utf-16"), "not UTF-8", id="utf-16"),
    ],
)
def test_a_bad_json_spec_is_refused(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content, "spec.json")


@pytest.mark.parametrize("name", ["spec.yaml", "spec.json"])
def test_damaged_specs_load_or_are_refused(load, tmp_path, name):
    succeed("init-spec", "--out", tmp_path / name)
    refused = 0
    for damaged in damaged_copies((tmp_path / name).read_bytes(), 150):
        try:
            load(damaged, name)
        except InputError:
            refused += 1
    assert refused > 50


def test_a_stored_spec_keeps_only_the_names_of_files(load):
    spec = load(
        MINIMAL.replace("tasks", "../ann/tasks")
        + "command: [/home/ann/bin/plan, --net=/home/ann/net.pt, a/b]\n"
        + "extra: {logs: ['C:\\Users\\ann\\log.txt', ~/ann/x], site: 'https://example.org/a'}"
    ).spec
    stored = shareable_spec(spec)
    assert (stored.dataset_path, stored.command) == ("tasks", ["plan", "--net=net.pt", "a/b"])
    assert stored.extra == {"logs": ["log.txt", "x"], "site": "https://example.org/a"}
