import json
import socket
from pathlib import Path

import pytest

import evalcore
from evalcore.schemas import FormatError, Provenance
from evalcore.storage import to_json, to_jsonable


def record(**fields):
    return Provenance.record("demo/result", 1, packages=["numpy"], **fields)


def test_a_record_reads_back_equal():
    made = record(settings={"thresholds": (0.5, 1.0)}, fingerprints={"truth": "ab"})
    assert Provenance.read(json.loads(to_json(made)), format="demo/result", newest=1) == made
    assert made.packages["spatial-evalcore"] == evalcore.__version__


def test_nothing_identifies_the_machine(tmp_path):
    made = record(settings={"truth": tmp_path / "truth.json"})
    assert made.settings == {"truth": "truth.json"}
    assert f'"{socket.gethostname()}"' not in to_json(made)
    assert str(Path.home()) not in to_json(made)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"format_version": 2, "hardware": "laid out anew"},
            "demo/result format version 2 is newer",
        ),
        ({"format_version": True}, "no valid format version"),
        ({"format_version": "1"}, "no valid format version"),
        ({"format": "other/result"}, "its format is 'other/result'"),
        ({"settings": []}, r"\$.settings"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(change, message):
    with pytest.raises(FormatError, match=message):
        Provenance.read(to_jsonable(record()) | change, format="demo/result", newest=1)


def test_differences_name_each_mismatch():
    ours = record(settings={"k": 6, "same": 1}, fingerprints={"truth": "aa", "predictions": "a"})
    theirs = record(settings={"same": 1}, fingerprints={"truth": "bb", "predictions": "b"})
    assert ours.differences(ours) == []
    assert ours.differences(theirs, ignore=["predictions"]) == [
        "setting k: 6 against None",
        "truth fingerprint: aa against bb",
    ]
