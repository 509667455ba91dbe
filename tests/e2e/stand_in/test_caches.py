"""Updates of a model's cache, against numpy's assignments."""

import numpy as np
import pytest

import ttnn

USERS, HEADS, LENGTH, WIDTH = 3, 2, 8, 5


def random(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


@pytest.fixture
def put(device):
    return lambda values, dtype=None: ttnn.Tensor(np.array(values), dtype, device, ttnn.TILE_LAYOUT)


def test_a_token_and_a_prompt(put):
    expected = random(USERS, HEADS, LENGTH, WIDTH)
    cache, token, prompt = put(expected), random(1, HEADS, 32, WIDTH), random(1, HEADS, 4, WIDTH)
    ttnn.kv_cache.update_cache_for_token_(cache, put(token), 6, 2)
    expected[:, :, 6] = token[0, :, 2 : 2 + USERS].swapaxes(0, 1)
    ttnn.kv_cache.fill_cache_for_user_(cache, put(prompt), 1)
    expected[1, :, :4] = prompt[0]
    assert (cache.to_numpy() == expected).all()
    with pytest.raises(RuntimeError, match="index 8 is not below 8"):
        ttnn.update_cache(cache, put(token), LENGTH)
    assert (cache.to_numpy() == expected).all()


def test_a_trace_reads_each_users_position_anew(device, put):
    expected, token = random(USERS, HEADS, LENGTH, WIDTH), random(1, USERS, 32, WIDTH)
    cache, new, places = put(expected), put(token), put([0, 0, 0], ttnn.int32)
    trace = ttnn.begin_trace_capture(device)
    ttnn.experimental.paged_update_cache(cache, new, update_idxs_tensor=places)
    ttnn.plus_one(places)
    ttnn.end_trace_capture(device, trace)
    ttnn.copy(put([4, -1, 6], ttnn.int32), places)
    for _ in range(2):
        ttnn.execute_trace(device, trace)
    for user, written in enumerate([[4, 5], [0], [6, 7]]):
        for place in written:
            expected[user, :, place] = token[0, user, :HEADS]
    assert (cache.to_numpy() == expected).all()


def test_pages(put):
    expected, table = random(6, HEADS, 4, WIDTH), put([[5, 0], [2, 3], [1, 4]], ttnn.int32)
    cache, token, prompt = put(expected), random(1, USERS, HEADS, WIDTH), random(1, HEADS, 6, WIDTH)
    ttnn.experimental.paged_fill_cache(cache, put(prompt), table, batch_idx=2)
    expected[1], expected[4, :, :2] = prompt[0, :, :4], prompt[0, :, 4:]
    where = {"update_idxs": [5, -1, 6], "page_table": table}
    ttnn.experimental.paged_update_cache(cache, put(token), **where)
    expected[0, :, 1], expected[4, :, 2] = token[0, 0], token[0, 2]
    assert (cache.to_numpy() == expected).all()
