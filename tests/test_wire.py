"""The decoders take any bytes: they give plain data or one known error, and nothing else."""

import contextlib
import io
import json
import os
import random

import numpy as np
import pytest
from classroom import LAB, RIGHT, code_cell
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec import msgpack

from grader.common.errors import Unreadable
from grader.intake.notebook import read_notebook
from grader.marking.attempt import Attempt, Proxy
from grader.marking.diagnosis import Diagnoser
from grader.marking.feedback import describe_failures
from grader.runner import wire
from grader.runner.kernel import Kernel, Program
from grader.runner.limits import Budget

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 20_000))
numeric = arrays.arrays(
    st.sampled_from([bool, np.int8, np.int64, np.float32, np.float64]),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=4),
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)
opaque = st.builds(wire.Opaque, st.text(max_size=3), st.none() | st.tuples(st.integers(0, 9)))
keys = st.sampled_from(["a", "alpha", "cells", "source", "cell_type", "metadata", "smoothing_lab"])


def trees(leaves):
    return st.recursive(
        leaves, lambda x: st.lists(x, max_size=3) | st.dictionaries(keys, x), max_leaves=8
    )


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 1, 4])] = rng.randbytes(rng.choice([0, 1, 1, 1, 4]))
    return bytes(data)


def is_plain(value):
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "bif"
    if isinstance(value, list | dict):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, int | float | str | wire.Opaque)


@given(numeric.filter(lambda array: array.size))
def test_arrays_arrive_unchanged(array):
    received = wire.decode(wire.encode(wire.Returned(wire.plain(array)))).value
    np.testing.assert_array_equal(received, array)
    assert received.shape == array.shape
    assert received.flags.writeable


def test_damaged_messages_give_plain_data_or_garbled():
    value = [np.eye(2), {"a": [1, 2.5, None, "x"]}, wire.Opaque("set", (3,)), np.array([True])]
    samples = [
        wire.Returned(value),
        wire.Call("f", value, {"x": value}),
        wire.Fault("raised", "E", "m", 1, 2),
        wire.Loaded({"f": wire.Answer(1, 2, 3, ["g"])}, {"g": wire.Fault("syntax")}, {}),
    ]
    rng, outcomes = random.Random(0), set()
    for _ in range(ROUNDS):
        try:
            message = wire.decode(damaged(wire.encode(rng.choice(samples)), rng))
        except wire.Garbled:
            outcomes.add("garbled")
        else:
            outcomes.add("decoded")
            assert is_plain(getattr(message, "value", None))
    assert outcomes == {"garbled", "decoded"}


@pytest.mark.parametrize(
    "payload",
    [
        b"\x91" * 500_000 + b"\x00",
        b"\x91" * 400 + b"\x00",
        b"\xdd\xff\xff\xff\xff",
        b"\xd6\xff\x00\x00\x00\x01",  # a timestamp
        msgpack.encode(msgpack.Ext(1, msgpack.encode(["O", [1], bytes(8)]))),
        msgpack.encode(msgpack.Ext(1, msgpack.encode(["f", [2**40], bytes(8)]))),
    ],
    ids=range(6),
)
def test_hostile_values_are_garbled(payload):
    with pytest.raises(wire.Garbled):
        wire.decode(b"\x92\xa8Returned" + payload)


def test_long_reply_is_not_read():
    incoming = io.BytesIO((wire.REPLY_BYTES + 1).to_bytes(4) + bytes(100))
    with pytest.raises(wire.Garbled):
        wire.Channel(incoming, io.BytesIO()).receive()
    assert incoming.tell() == 4


DIAGNOSER = Diagnoser(LAB)


class Parrot(Kernel):
    """A kernel whose every answer is the same value."""

    def __init__(self, lab, value):
        budget = Budget(lab.rubric.limits)
        super().__init__(
            None, Program([""], lab.functions, lab.values, budget, lab.master.questions)
        )
        self.reply = wire.decode(wire.encode(wire.Returned(value)))

    def call_all(self, calls):
        return [self.reply] * len(calls)


@given(trees(scalars.map(wire.plain) | numeric | opaque))
def test_no_value_trips_up_checks_or_feedback(value):
    kernel = Parrot(LAB, value)
    answers = dict.fromkeys(LAB.names, wire.Answer(wire.Place(0, 0, 0), [], []))
    for item in LAB.items:
        attempt = Attempt(item, Proxy(kernel, wire.Loaded(answers, {}, {})))
        attempt.run()
        DIAGNOSER.diagnose(attempt)
        assert not item.is_code or (
            not attempt.held and describe_failures(LAB, attempt, kernel, "de")[0].text
        )


@given(trees(scalars))
def test_any_json_is_a_notebook_or_unreadable(part):
    cell = code_cell("def backward_step(): pass")
    for whole in [part, {"cells": [part]}, {"cells": [cell], "metadata": part}]:
        with contextlib.suppress(Unreadable):
            assert read_notebook(json.dumps(whole).encode(), LAB).code == [cell["source"]]
    noisy = {"cells": [cell | {"outputs": part, "metadata": part}], "metadata": {"colab": part}}
    assert read_notebook(json.dumps(noisy).encode(), LAB).code == [cell["source"]]


def test_damaged_notebook_is_read_or_unreadable():
    rng, outcomes = random.Random(0), set()
    cells = [cell for cell in json.loads(RIGHT)["cells"] if "_answer" in cell["id"]]
    data = json.dumps(
        {"cells": cells[:2], "metadata": {"smoothing_lab": {"language": "de"}}}
    ).encode()
    for _ in range(ROUNDS // 10):
        try:
            outcomes.add(read_notebook(damaged(data, rng), LAB).language)
        except Unreadable as error:
            outcomes.add(error.cause)
    assert {"de", "not_json", "not_notebook"} <= outcomes
