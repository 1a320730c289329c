import numpy as np
import pytest

import sospa_eval as se

CONSISTENCY = {"protocol": "streammapnet", "consistency": True}


@pytest.mark.parametrize(
    ("settings", "thresholds"),
    [
        ({}, (0.5, 1.0, 1.5)),
        ({"roi_size": np.array([100.0, 50.0])}, (1.0, 1.5, 2.0)),
        ({"roi_size": (100, 50), "protocol": "streammapnet"}, (1.0, 1.5, 2.0)),
        ({"roi_size": (100, 50), "protocol": "maptr"}, (0.5, 1.0, 1.5)),
        ({"roi_size": (30, 60), "protocol": "streammapnet"}, (0.5, 1.0, 1.5)),
        ({"roi_size": (50, 100)}, (1.0, 1.5, 2.0)),
        ({"roi_size": (100, 50), "protocol": "maptr", "metric": "sospa"}, (1.0, 1.5, 2.0)),
        ({"thresholds": np.float32([0.2, 0.5])}, (0.2, 0.5)),
    ],
)
def test_thresholds(settings, thresholds):
    assert se.Settings(**settings).used_thresholds == thresholds


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "pld"}, "no metric 'pld'"),
        ({"metric": "ols"}, "no metric 'ols'"),
        ({"metric": "consistency"}, "no metric"),
        ({"directed": True}, "--directed does not apply to chamfer"),
        ({"directed": True, "metric": "sospa", "invariant": True}, "contradict"),
        ({"spacing": 0.5, "protocol": "maptr"}, "100 points"),
        ({"spacing": 0}, "spacing"),
        ({"pred_offset": [1]}, "offset"),
        ({"pred_offset": [1, float("nan")]}, "offset"),
        ({"look_back": 2}, "only with --consistency"),
        ({"consistency": True}, "needs --protocol streammapnet"),
        (CONSISTENCY | {"metric": "frechet"}, "chamfer"),
        (CONSISTENCY | {"bands": [(0, 9)]}, "--range"),
        (CONSISTENCY | {"dimensions": 3}, "2-D"),
        (CONSISTENCY | {"look_back": 0}, "from 1 to 100"),
        ({"protocol": "openlanev2", "metric": "sospa"}, "--metric does not apply"),
        ({"protocol": "openlanev2", "bands": [(0, 9)]}, "--range does not apply"),
        ({"protocol": "openlanev2", "pred_axes": "yx"}, "--pred-axes does not apply"),
        ({"protocol": "openlanev2", "consistency": True}, "--consistency does not apply"),
        ({"protocol": "vectormapnet"}, "unknown protocol"),
        ({"protocol": "streammapnet", "roi_size": (80, 40)}, "give thresholds for 80x40"),
        ({"roi_size": "60x30"}, "roi_size"),
        ({"roi_size": (60, 0)}, "roi_size"),
        ({"thresholds": []}, "thresholds"),
        ({"thresholds": [1, 1.0]}, "different thresholds"),
        ({"thresholds": [float("nan")]}, "above 0"),
        ({"categories": {}}, "categories"),
        ({"categories": {0: "divider"}}, "names to whole numbers"),
        ({"categories": {"a": 0, "b": 0}}, "share an id"),
        ({"categories": {"mAP": 0}}, "taken"),
        ({"pred_categories": {"divider": 0}}, "must name"),
        ({"dimensions": 4}, "2 or 3"),
        ({"norm": "L2"}, "unknown norm"),
        ({"norm": None}, "unknown norm"),
        ({"bands": [(15, 0)]}, "near < far"),
        ({"bands": (0, 15)}, "a band"),
        ({"gt_axes": "xx"}, "axes"),
    ],
)
def test_bad_values_are_named(settings, message):
    with pytest.raises(se.InputError, match=message):
        se.Settings(**settings)
