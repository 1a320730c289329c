"""The recipe of docs/architecture.md, followed with a toy metric."""

import json
from functools import partial

import numpy as np
import pytest

from sospa_eval.cli import main
from sospa_eval.scoring import metrics
from tests.sospa_eval.helpers import LINE, scene, write_json


def nearest_start(preds, truth, candidates, reach, single):
    """The distance between first points."""
    found = [
        min((np.linalg.norm(preds.line(pred)[0] - truth.line(n)[0]), n) for n in range(first, stop))
        for pred, first, stop in zip(*candidates, strict=True)
    ]
    return np.array([line for _, line in found]), np.array([distance for distance, _ in found])


def test_one_declaration_reaches_the_score_the_comparison_and_the_report(
    tmp_path, monkeypatch, capsys
):
    toy = metrics.Metric(
        "start", "mSAP", "mean AP of first points", partial(metrics.by_nearest, nearest_start)
    )
    monkeypatch.setattr(metrics, "METRICS", [*metrics.METRICS, toy])
    monkeypatch.chdir(tmp_path)
    write_json(tmp_path / "gts.json", {n: {0: [LINE]} for n in range(12)})
    flags = ["--gts", "gts.json", "--roi-size", "10x5", "--categories", '{"divider": 0}']
    for name, backwards in (("a", 0), ("b", 9)):  # Chamfer would give both 1
        lines = {n: scene(LINE[:: -1 if n < backwards else 1], scores=[n]) for n in range(12)}
        write_json(tmp_path / "p.json", {"results": lines})
        scoring = ["--preds", "p.json", "--metric", "start", "--output", f"{name}.json"]
        assert main(["evaluate", *flags, *scoring]) == 0
    assert "mSAP = 0.2500" in capsys.readouterr().out

    assert main(["compare", "a.json", "b.json", "--json"]) == 0
    mean = json.loads(capsys.readouterr().out)["mean"]
    assert (mean["metric"], mean["verdict"]) == ("mSAP", "worse")
    assert mean["difference"]["value"] == pytest.approx(-0.75)

    assert main(["report", "b.json"]) == 0
    assert "mSAP 0.2500" in (tmp_path / "report.html").read_text(encoding="utf-8")
