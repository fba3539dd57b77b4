"""Pairs of marked words, as people save them."""

import json

import pytest

from lexgraft.errors import UserError

OFFSETS = {"start1": 3, "end1": 8, "start2": 0, "end2": 4}


def read(stages, *rows, type="word_in_context"):
    usual = {"text": "un café solo", "text_pair": "Café, ya", "label": True}
    content = "\n".join(json.dumps(usual | row) for row in rows)
    return stages.task(type, {"test": stages.write("a.jsonl", content)})


@pytest.mark.parametrize(
    "row",
    [
        {"text": "un cafe\u0301 solo", "positions": "1-0"},
        {"text": ["un", "café", "solo"], "positions": [1, 0]},
        {"text": "un <B>cafe\u0301</B> solo", "text_pair": "<b>Café</b>", "label": "Yes"},
        {"text": "un cafe\u0301 solo"} | OFFSETS,
        {name: float(at) for name, at in OFFSETS.items()},
    ],
)
def test_the_marked_word_is_found(stages, row):
    artifact = read(stages, row)
    (found,) = artifact.rows("test")
    assert (found["words"], found["first"], found["second"]) == (["un", "café", "solo"], [1], [0])
    assert found["labels"] == ["yes"]
    assert not artifact.facts["warnings"]


def test_offsets_inside_a_word_get_one_warning(stages):
    shifted = OFFSETS | {"start1": 4}
    (warning,) = read(stages, OFFSETS, shifted, shifted).facts["warnings"]
    assert warning.endswith("a.jsonl:2: 'afé '.")


def test_a_row_with_an_empty_sentence_is_dropped_and_counted(stages):
    artifact = read(stages, OFFSETS, OFFSETS | {"text": " "})
    assert artifact.facts["dropped"] == {"rows with an empty text": 1}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "<b>un</b> <b>café</b>"}, "`text` has several words"),
        (OFFSETS | {"end1": "7.5"}, "the position '7.5' is not a whole number"),
        (OFFSETS | {"label": 1e300}, "'1e.300' is not a number"),
    ],
)
def test_a_fault_is_named(stages, row, message):
    with pytest.raises(UserError, match=rf"a\.jsonl:1: {message}"):
        read(stages, {"label": 1} | row, type="word_similarity")
