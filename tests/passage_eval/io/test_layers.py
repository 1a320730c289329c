import math

import pytest

from passage_eval.errors import InputError
from passage_eval.io.layers import read_endpoints, read_friction_table, read_geojson


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_endpoints_as_a_spreadsheet_saves_them(tmp_path, separator):
    text = "Start X,Start Y,Goal X,Goal Y,Block\r\n1,2,3,4.5,T\xe9\r\n,,,,\r\n5,6,7,8, Te\u0301\r\n"
    (file := tmp_path / "e.csv").write_bytes(text.replace(",", separator).encode("utf-8-sig"))
    assert [(pair.points.T.tolist(), pair.block) for pair in read_endpoints(file)[0]] == [
        ([[1, 2], [3, 4.5]], "T\xe9"),
        ([[5, 6], [7, 8]], "T\xe9"),
    ]


def test_a_decimal_comma_is_named_and_never_guessed(tmp_path):
    (file := tmp_path / "t.csv").write_text("class;friction\n1;Blocked\n2;1.5\n")
    assert read_friction_table(file) == {1: math.inf, 2: 1.5}
    file.write_text("class;friction\n1;Blocked\n2;1,5\n")
    with pytest.raises(InputError, match=r"line 3: friction must be a number such as 1\.5"):
        read_friction_table(file)


@pytest.mark.parametrize("name", ["null", "4326", "[]"])
def test_a_coordinate_system_that_is_no_code_is_refused(tmp_path, name):
    crs = f'{{"properties": {{"name": {name}}}}}'
    (file := tmp_path / "p.json").write_text(f'{{"type":"Point","coordinates":[0,0],"crs":{crs}}}')
    with pytest.raises(InputError, match="is not a code such as EPSG:32611"):
        read_geojson(file)
