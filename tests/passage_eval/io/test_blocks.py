import pytest

from passage_eval.io.blocks import Footprint, assign_blocks, footprint
from passage_eval.io.layout import Location, Origin, Placement, SourceTiles
from tests.passage_eval.golden import cases


def over(*tiles):
    places = [Location(*tile) for tile in tiles]
    return footprint(Placement(tile=SourceTiles(places[0]), provenance=Origin(places[::-1])))


def test_cells_merge_through_a_chain_of_tasks():
    tasks = [over((0, 20), (0, 15)), over((0, 5), (0, 0)), over((0, 10), (0, 15)), over((0, 30))]
    assert len(set(assign_blocks(tasks))) == 3
    joined = assign_blocks([*tasks, over((0, 9), (0, 10))])
    assert joined == ("geo5:18:36",) * 3 + ("geo5:18:42", "geo5:18:36")


def test_one_task_with_no_place_leaves_all_blocks_unknown():
    assert assign_blocks([over((0, 0)), footprint(Placement())]) is None


def test_stored_blocks_come_first_if_every_task_has_one():
    stored = Footprint("valley", ((1, 1),))
    assert assign_blocks([stored]) == ("valley",)
    assert assign_blocks([stored, over((0, 0))]) == ("geo5:01:01", "geo5:18:36")


@pytest.mark.parametrize("rule", ["source_window_union", "main_tile_cell"])
def test_golden_blocks(rule):
    case = cases("geographic_blocks")
    tasks = [over(*tiles) for tiles in case["tiles_lat_lon_main_first"].values()]
    assert assign_blocks(tasks, rule) == tuple(case[rule].values())
