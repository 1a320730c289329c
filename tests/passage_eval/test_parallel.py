import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from passage_eval.parallel import map_ordered, map_unordered


@pytest.mark.parametrize("mapper", [map_ordered, map_unordered])
def test_items_are_drawn_only_a_little_ahead(mapper):
    items = count()
    with ThreadPoolExecutor(2) as threads:
        next(mapper(threads, abs, items))
    assert next(items) == 4


def test_ordered_results_keep_their_order():
    with ThreadPoolExecutor(3) as threads:
        assert list(map_ordered(threads, abs, range(0, -50, -1))) == list(range(50))


def test_a_slow_item_holds_back_no_unordered_result():
    released = threading.Event()

    def work(item):
        assert item or released.wait(30)
        return item

    with ThreadPoolExecutor(2) as threads:
        results = map_unordered(threads, work, range(20))
        early = [next(results) for _ in range(19)]
        released.set()
        assert (sorted(early), list(results)) == (list(range(1, 20)), [0])
