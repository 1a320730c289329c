import json

import numpy as np
import pytest

import pavebench
from tests.pavebench import samples


def test_a_review_holds_only_for_the_outline_that_was_seen(tmp_path):
    samples.write_png(tmp_path / "image.png", np.zeros((20, 40), np.uint8))
    imagery = {"imageFile": "image.png", "redistributable": True}
    guide = samples.metadata(imagery=imagery, labelSource={"role": "guide"})
    path = samples.write_json(tmp_path / "metadata.json", guide)
    pavebench.accept_case(path, reviewer="test")

    resaved = json.loads(path.read_text(encoding="utf-8"), parse_int=float)
    samples.write_json(path, resaved | {"stallGold": {"count": 3}})
    assert pavebench.load_case(path).review_status == "reviewed_gold"

    samples.write_json(path, resaved | {"gold": samples.polygon(samples.LOT)})
    with pytest.warns(pavebench.InputWarning, match="changed since it was reviewed"):
        assert pavebench.load_case(path, allow_guide=True).review_status == "guide"
    with samples.quietly():
        pavebench.accept_case(path, reviewer="test")
    assert pavebench.load_case(path).review_status == "reviewed_gold"
