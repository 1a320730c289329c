"""Files pass both ways, by the record of what version 0.3.1 wrote. This needs no copy of it."""

import json

import pytest

from robometrics import EvaluationHistory, EvaluationResult, InputWarning, compare_paired
from tests.robometrics.original import calls, exchange
from tests.robometrics.results.examples import STORED, assert_close

RECORDED = (STORED / "history-0.3.1.json").read_text()


def wordless(node):
    """Without the sentences that each version words for itself, or the keys that only ours adds."""
    if isinstance(node, dict):
        left_out = calls.FREE_TEXT | calls.OURS_ONLY | {"format_version"}
        return {key: wordless(value) for key, value in node.items() if key not in left_out}
    return [wordless(item) for item in node] if isinstance(node, list) else node


def test_its_results_open_whole():
    for checkpoint in json.loads(RECORDED)["checkpoints"]:
        opened = EvaluationResult.from_dict(checkpoint["result"]).to_dict()
        assert_close(wordless(opened.pop("summary")), wordless(checkpoint["result"].pop("summary")))
        assert opened == checkpoint["result"]


def test_we_write_the_layout_that_it_writes():
    ours = json.loads(exchange.history().to_json())
    assert_close(wordless(ours), wordless(json.loads(RECORDED)))


def test_our_additions_survive_its_rewriting():
    rewritten = EvaluationResult.load(STORED / "result-v1-through-0.3.1.json")
    assert rewritten.to_dict() == EvaluationResult.load(STORED / "result-v1.json").to_dict()


@pytest.mark.filterwarnings("ignore:(every sample is|the samples have no ids)")
def test_its_dataset_result_pairs_with_ours():
    with pytest.warns(InputWarning, match="no fingerprint"):
        paired = compare_paired(
            EvaluationHistory.from_json(RECORDED).get(2), exchange.history().get(2), strict=True
        )
    assert (paired.passed, paired.sample_count) == (True, 2)
