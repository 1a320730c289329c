"""The recipe of docs/architecture.md, followed with a toy metric."""

import pytest

import pavebench
from pavebench.cli import main
from pavebench.scoring import metrics
from tests.pavebench.samples import LOT, box, fleet, polygon, prediction, read_json, scored_quietly


def test_one_declaration_reaches_the_score_the_comparison_and_the_report(
    tmp_path, monkeypatch, capsys
):
    toy = metrics.Metric(
        "meanDrawn",
        "mean drawn area",
        lambda row: row.pred_area_px,
        unit="px",
        range=(0, 800),
        higher_is_better=False,
    )
    monkeypatch.setattr(metrics, "METRICS", [*metrics.METRICS, toy])
    cases, scores = fleet(12, gold=polygon(LOT)), []
    for name, right in (("a", 30), ("b", 10)):
        lines = [
            prediction(f"lot{n}", polygon(box(4, 2, right + n % 2 * right / 10, 18)))
            for n in range(12)
        ]
        scores.append(scored_quietly(tmp_path, lines, cases))
        pavebench.save_scores(scores[-1], tmp_path / f"{name}.json")
    assert read_json(tmp_path / "b.json")["summary"]["intervals"]["meanDrawn"]["value"] == 104

    assert main(["compare", str(tmp_path / "a.json"), str(tmp_path / "b.json")]) == 0
    assert "mean drawn area" in capsys.readouterr().out
    result = next(e for e in pavebench.compare(*scores).overall if e.metric == toy.title)
    assert (result.difference.value, result.verdict) == (pytest.approx(-336), "better")

    files = (tmp_path / name for name in ("manifest.jsonl", "predictions.jsonl", "report.html"))
    pavebench.write_report(scores[1], *files, worst=0)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert 'mean drawn area (px)</td><td class="number">104.000' in page
