import json

import pytest

from evalcore.storage import regenerating


def generate(folder, text="generated", extra=()):
    with regenerating(folder, ["a.txt", "runs"]):
        (folder / "runs").mkdir(exist_ok=True)
        for name in "a.txt", "runs/b.txt", *extra:
            (folder / name).write_text(text)


def test_its_own_files_are_replaced_and_others_stay(tmp_path):
    generate(tmp_path, extra=["runs/stale.txt"])
    (tmp_path / "runs/mine.txt").write_text("mine")
    generate(tmp_path, "again")
    generate(tmp_path, "again")
    found = {path.name: path.read_text() for path in tmp_path.rglob("*.txt")}
    assert found == {"a.txt": "again", "b.txt": "again", "mine.txt": "mine"}


@pytest.mark.parametrize("name", ["a.txt", "runs/b.txt"])
@pytest.mark.parametrize("generated_before", [False, True])
def test_a_users_file_stops_it_before_anything_changes(tmp_path, name, generated_before):
    (tmp_path / "runs").mkdir()
    if generated_before:
        generate(tmp_path)
    (tmp_path / name).write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(FileExistsError):
        generate(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_an_interrupted_run_can_be_repeated(tmp_path):
    with pytest.raises(FileNotFoundError):
        generate(tmp_path, extra=["no/such/folder"])
    generate(tmp_path, "again")
    assert (tmp_path / "a.txt").read_text() == "again"


def test_a_record_of_version_1_is_read(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    digest = "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4"
    record = {"format_version": 1, "fingerprints": {"a.txt": digest}}
    (tmp_path / ".generated.json").write_text(json.dumps(record))
    generate(tmp_path)
    assert (tmp_path / "a.txt").read_text() == "generated"
