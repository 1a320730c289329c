import numpy as np
import pytest

from evalcore.stats import Units
from sospa_eval.pooling.scores import pooling_of
from tests.sospa_eval.helpers import quietly, random_set

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize(
    "settings",
    [{"metric": "chamfer"}, {"metric": "sospa"}, {"metric": "sospa", "norm": "NoNorm"}],
    ids=str,
)
def test_weights_equal_scoring_repeated_scenes(settings):
    gts, preds = random_set(0, scenes=8)
    result = quietly(gts, preds, **settings)
    units = Units.from_labels("drive", [0, 1, 2, 3, 0, 1, 2, 4])
    weights = np.random.default_rng(0).integers(0, 3, (40, 5)).astype(float)
    weights[0] = [0, 0, 0, 0, 1]
    found = pooling_of(result.settings).statistic(result.rows[0], result.settings, units)(weights)[
        :, 0
    ]
    for draw, value in zip(weights, found, strict=True):
        drawn = dict(enumerate(np.repeat(result.tokens, draw[units.index].astype(int))))
        sides = ({key: side[token] for key, token in drawn.items()} for side in (gts, preds))
        assert value == pytest.approx(
            quietly(*sides, **settings).scores()[result.settings.mean_name]
        )
