import contextlib
import json
from pathlib import Path

import pytest

from passage_eval.errors import InputError
from passage_eval.sidecar import ReproducibilitySidecar, compute_calibration_decisions_hash
from tests.passage_eval.golden import cases
from tests.support.mutation import damaged_copies

STORED = Path(__file__).parent / "stored" / "sidecar-v1.json"


def test_the_stored_sidecar_opens_whole(tmp_path):
    sidecar = ReproducibilitySidecar.read(STORED)
    assert sidecar.to_dict() == json.loads(STORED.read_text("utf-8"))
    sidecar.write(tmp_path / "copy.json")
    assert ReproducibilitySidecar.read(tmp_path / "copy.json") == sidecar


def test_a_sidecar_saved_on_windows_is_the_same(tmp_path):
    (tmp_path / "é.json").write_text(STORED.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert ReproducibilitySidecar.read(tmp_path / "é.json") == ReproducibilitySidecar.read(STORED)


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "new.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match=r"new\.json: .*version 2 is newer"):
        ReproducibilitySidecar.read(tmp_path / "new.json")


def test_damage_gives_a_message_or_a_sidecar(tmp_path):
    opened = 0
    for data in damaged_copies(STORED.read_bytes()):
        (tmp_path / "damaged.json").write_bytes(data)
        with contextlib.suppress(InputError):
            opened += bool(ReproducibilitySidecar.read(tmp_path / "damaged.json").to_json())
    assert 0 < opened < 100


def test_an_unknown_determinism_flag_is_refused():
    with pytest.raises(ValueError, match="bit_exact"):
        ReproducibilitySidecar(method_name="", family="", operating_point="", determinism_flag="y")


def test_golden_calibration_hash():
    case = cases("hashes")
    found = compute_calibration_decisions_hash(case["calibration_decisions"])
    assert found == case["calibration_decisions_hash"]
