import pickle

import numpy as np
import pytest

from passage_eval import TrainingDataset, open_cohort
from tests.passage_eval.graph_oracle import costs_from
from tests.passage_eval.terrain import build_dataset


@pytest.mark.parametrize("stored_references", [True, False])
def test_an_example_holds_the_planners_input_and_both_targets(tmp_path, stored_references):
    task = {"resolution": 16, "split": "train", "cost_model": "energy"}
    task["dataset_path"] = build_dataset(tmp_path, split="train")
    cohort = open_cohort(**task, stored_references=stored_references)
    dataset = pickle.loads(pickle.dumps(TrainingDataset(cohort, cost_scale=1000)))

    assert len(dataset) == 12
    for example, scene in zip(dataset, open_cohort(**task), strict=True):
        expected = costs_from(scene, scene.goal, reverse=True)
        np.testing.assert_allclose(example["cost_to_go"], expected / 1000, rtol=1e-6)
        assert (example["reachable"] == np.isfinite(expected)).all()
        assert np.argwhere(example["path_mask"]).tolist() == sorted(scene.oracle_path.tolist())
        assert (example["input"] == scene.input_tensor).all()
