"""Every row and column of a table is either used or named."""

from pathlib import Path

import numpy as np
import pytest

from robometrics import EvaluationResult, limits, load_dataset, load_trajectory
from robometrics.errors import InputError, InputWarning
from robometrics.io import csv_files
from robometrics.io.large_csv import ArrowCells
from tests.robometrics.examples import saved
from tests.support.mutation import damaged_copies


@pytest.fixture
def score(run):
    """Evaluate episodes, or a prediction and its truth. ` / ` separates lines."""

    def score(*tables, options=""):
        for name, text in zip("pg", tables, strict=False):
            Path(f"{name}.csv").write_text(text.replace(" / ", "\n"))
        files = "--pred p.csv --gt g.csv --metrics fde" if tables[1:] else "--episodes p.csv"
        done = run(f"evaluate {files} --output r.json {options}")
        metrics = EvaluationResult.load("r.json").results if done.code < 2 else []
        return {metric.name: metric.value for metric in metrics}, done

    return score


@pytest.mark.parametrize(
    ("text", "expected", "said"),
    [
        ("episode,success,time / #1,yes,12.5 / #2,no,", {"time": 12.5}, "empty in 1 of 2"),
        ("episode,success / 1,yes / #2,no", {}, ""),
        ("episode,success / 1,yes / 2,no / #3,maybe", {}, "line 4: starts with #"),
        ("episode,success / 1,yes / 2,no / # 3,no", {}, "line 4: starts with #"),
        ("episode,success / 1,yes / 2,no / #note,", {}, "line 4: starts with #"),
        ("success,steps / 1,4 / 0,4 / #0,9", {"steps": 4}, "line 4: starts with #"),
        ('success,cost / 1,"1,000.25" / 0,"2,000.50"', {}, "'1,000.25' is no number"),
        ("success,time / 1,12.5 / 0,NA / 1,n/a / 0,-", {"time": 12.5}, "empty in 3 of 4"),
        ("success,time / 1,12 / 0,inf / 1,14 / 0,13", {"time": 13}, "infinite (inf) in 1 of 4"),
        ('id,success,"time / (s)" / 1,1,2 / 2,0,4', {"time (s)": 3}, ""),
        ('"run / time",id,success / 2,1,1 / 4,2,0', {"run time": 3}, ""),
        ("Unnamed: 0,episode_index,trial,success / 0,0,1,1 / 1,1,2,0", {}, "ignored columns: Un"),
        (",task_id,episode_ix,is_success / 0,3,0,1 / 1,3,1,0", {}, "unnamed column 1"),
        ('is_success,note / 1,"two / lines" / 0,b', {}, ""),
        ("safety_index,success / 2,1 / 4,0", {"safety_index": 3}, ""),
        ("a,b,c / 2,none,success / 1,4,1 / 3,4,0", {"2": 2, "none": 4}, ""),
        ("success,hit / 1,yes / 0, / 1,no / 0,no", {}, "hit is a label and no metric"),
        ("task,success / a,1 / b,0 / c,0 / Total,1", {}, "whose task is 'Total' is scored"),
        ("id,success / 1,1 / Overall,0", {}, "whose id is 'Overall' is scored"),
        ("task,successes,trials / a,2,5 / b,3,5 / All,5,10", {}, "whose task is 'All' is scored"),
    ],
)
def test_episodes(text, expected, said, score):
    values, done = score(text)
    assert values == {"success_rate": 0.5} | expected
    assert said in done.err


@pytest.mark.parametrize("column", ["id", "trial"])
def test_a_row_of_totals_is_refused(column, score):
    assert "line 3: 'Mean' is a summary" in score(f"{column},success / 1,1 / Mean,1")[1].err


@pytest.mark.parametrize(
    "text",
    [
        "id,state,reward / a,ok,NA / b,ok,NA / c,ok,NA / d,ok,4 / e,ok,6",
        "id,state,reward / a,ok, / b,ok, / c,ok, / d,ok,4 / e,ok,6",
        "reward / NA / NA / NA / 4 / 6",
        "id,state,reward / a,success,3 / b,failure,4 / c,success,5 / d,success,6 / e,failure,7",
        "Title / No,reward / a,3 / b,4 / c,5 / d,6 / e,7",
    ],
)
def test_a_row_is_not_taken_for_the_header(text, score):
    assert score(text)[0] == {"reward": 5}
    assert EvaluationResult.load("r.json").samples.count == 5


def test_a_fault_in_counts_names_its_own_line(score):
    assert "line 3: task is empty" in score("task,successes,trials / a,3,10 / ,8,20")[1].err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--threshold success=0.9 --threshold success_rate=0.1", "gives success_rate two values"),
        ("--higher-is-better time --lower-is-better time", "time is given to both"),
        ("--cases r.json", "r.json: is named for two outputs"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, said, score):
    done = score("success,time / 1,3 / 0,4", options=options)[1]
    assert (done.code, said in done.err) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --pred p.csv --gt g.csv --metrics fde --threshold fde=1 "
        "--threshold final_displacement_error=5",
        "ape a.txt a.txt --threshold ape_rmse=1 --threshold APE_RMSE=5",
        "compare r.json r.json --paired --tolerance fde=1 --tolerance FDE=5",
    ],
)
def test_a_second_spelling_cannot_loosen_a_gate(command, score, run):
    score(*["id,x,y / a,0,0 / a,1,0 / b,0,0 / b,1,1"] * 2)
    Path("a.txt").write_text("0 0 0 0 0 0 0 1\n1 1 0 0 0 0 0 1\n")
    done = run(f"{command} --output o.json")
    assert (done.code, "two values" in done.err) == (2, True)


def test_a_benchmark_refuses_a_threshold_that_would_gate_nothing(score, run):
    score(*["id,x,y / a,0,0 / a,1,0"] * 2)
    done = run("evaluate --pred p.csv --gt g.csv --benchmark nuscenes --threshold ade=1 --output o")
    assert (done.code, "use nuscenes_min_ade_1, " in done.err) == (2, True)


def test_ids_that_start_again_in_each_scene(score):
    text = "scene,agent,x,y / 1,a,0,0 / 1,a,1,3 / 2,a,5,5 / 2,a,6,5 / 2,b,0,0 / 2,b,1,1"
    tables = text, text.replace("1,3", "1,0")
    assert "give --id-column scene,agent" in score(*tables)[1].err
    assert score(*tables, options="--id-column scene,agent --group-by scene")[0] == {"fde": 1}
    assert EvaluationResult.load("r.json").samples.ids == ("1/a", "2/a", "2/b")


def test_a_row_of_units_is_not_taken_for_the_header(score):
    assert "line 2: time must be a number" in score("time,cost / s,J / 1,2 / 3,4")[1].err


def test_a_failure_names_the_infinite_value(score):
    _, done = score("success,time / 1,12 / 1,inf / 1,14", options="--threshold time=20")
    assert (done.code, "1 samples are infinite (inf), and the others" in done.err) == (1, True)


def test_the_roles_of_columns_are_printed_and_stored(score):
    _, done = score("ID,Task,Success,note,row / a,x,1,,1 / b,x,0,,2")
    roles = {"id": ["ID"], "metrics": ["Success"], "labels": ["Task"], "ignored": ["note", "row"]}
    assert EvaluationResult.load("r.json").metadata["columns"] == {"episodes": roles}
    assert "id: ID; metrics: Success; labels: Task)." in done.out
    assert "ignored columns: note, row" in done.err


@pytest.mark.parametrize("name", ["agent_id", "Ped", "vehicleID", "Track-Id", "sample_id"])
@pytest.mark.parametrize("numbered", [False, True])
def test_agents_are_not_scored_as_one_path(name, numbered, score):
    rows = [f"{name},x,y", "a,0,0", "a,1,3", "b,5,5", "b,6,5"]
    text = " / ".join(f"{n or 'id'},{row}" if numbered else row for n, row in enumerate(rows))
    assert score(text, text.replace("a,1,3", "a,1,0"))[0] == {"fde": 1.5}


def test_the_reader_of_one_trajectory_warns_of_several(tmp_path):
    with pytest.warns(InputWarning, match="column agent_id names several"):
        load_trajectory(saved(tmp_path, "a.csv", "agent_id,x,y\na,0,0\na,1,3\nb,5,5\n"))


def test_which_column_tells_trajectories_apart(score):
    both = "agent,robot,x,y / a,c,0,0 / a,d,1,0 / b,c,0,0 / b,d,1,1"
    assert "choose one with --id-column" in score(both, both)[1].err
    assert score(both, both, options="--id-column ROBOT")[1].code == 0
    one = "robot,who,x,y / r,a,0,0 / r,a,1,0 / r,b,0,0"
    assert "ignored columns: robot, who; if it holds several" in score(one, one)[1].err


@pytest.mark.parametrize("name", ["time_s", "Time (ms)", "frame_id", "stepIdx"])
@pytest.mark.parametrize("ids", ["", "a,"])
def test_rows_are_sorted_by_a_likely_time(name, ids, score):
    def table(*times):
        return " / ".join([f"{ids and 'id,'}{name},x,y", *(f"{ids}{t},{t},0" for t in times)])

    assert score(table(0, 10, 2), table(0, 2, 10))[0] == {"fde": 0}
    repeated = table(0, 1) + f" / {ids}1,5,0"
    assert score(repeated, table(0, 1, 2))[0] == {"fde": 3}


def test_labels_match_in_any_letter_case(score):
    text = "id,Scene,x,y / a,p,0,0 / a,p,1,0 / b,q,0,0 / b,q,1,0"
    assert score(text, text, options="--group-by SCENE")[1].code == 0
    assert EvaluationResult.load("r.json").samples.groups == ("p", "q")


def test_a_csv_file_past_the_limit_is_pointed_to_npz(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match=r"\.npz"):
        load_dataset(tmp_path / "a.csv")


LONG = 'Title\nid,t,x,y,valid,scene\n007,0,1.5, 2,1,"p q"\n007,1,,,0,"p q"\n'
LONG += "7.0,1,3,4e0,1,r\n7,0,1,2,1,r\n"


FULL = '\ufeffTitle\r\n\r\nt,id,x,y\r\n0,é,1.5, 2\r\n1,é,"3",4e0\r\n0,"b",-1,2\r\n1,b,1,.5\r\n\r\n'


@pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
@pytest.mark.parametrize("text", [LONG, FULL], ids=["with gaps", "read as numbers"])
def test_pyarrow_gives_the_same_values_and_messages_as_the_plain_reader(
    text, tmp_path, monkeypatch
):
    def outcome(path, least_size):
        monkeypatch.setattr(csv_files, "_ARROW_FROM_BYTES", least_size)
        try:
            found = load_dataset(path)
        except InputError as error:
            return str(error)
        return found.ids, found.labels, found.columns, np.concatenate(found.trajectories).tobytes()

    for copy in [*damaged_copies(text.encode(), 300), text.encode()]:
        path = saved(tmp_path, "a.csv", copy)
        assert outcome(path, 2**20) == outcome(path, 1), copy
    assert isinstance(csv_files.read_csv(path, "x").cells("x"), ArrowCells)
