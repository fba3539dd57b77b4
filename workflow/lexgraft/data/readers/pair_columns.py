"""Which two columns of a file hold a sentence and its translation."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from lexgraft.config.layout import Column
from lexgraft.data.readers.fields import Wanted, name_key
from lexgraft.errors import UserError
from lexgraft.spec.languages import language_code

TITLES = {"l1": {"l1", "source", "src"}, "l2": {"l2", "target", "tgt", "trg", "translation"}}
# Ids, scores, and the credit that ends each row of Tatoeba's exports for Anki.
NOT_A_SENTENCE = re.compile(r"[\d\W]*|CC-BY .*")
ADVICE = "Name the two to read, as in `{pairs: FILE, columns: {l1: en, l2: 3}}`."


def column_language(name: str) -> str | None:
    """Also of a nested field, such as `translation.en`. Several titles are codes as well."""
    is_title = any(name_key(name) in titles for titles in TITLES.values())
    return None if is_title else language_code(name.rpartition(".")[2])


def is_header(cells: Sequence[str], languages: Mapping[str, str | None]) -> bool:
    """A header that names neither side nor two languages passes as one more pair."""
    named = [cell for cell in cells if column_language(cell)]
    # `No`, `Go` and `Run` are sentences as well as codes.
    codes = [cell for cell in named if len(cell.strip()) > 3 or not cell.istitle()]
    return len(codes) > 1 or any(
        _is_side(cell, side, languages) for cell in cells for side in TITLES
    )


def find_sides(
    sample: Mapping[str, Sequence[Any]],
    given: Mapping[Any, Column],
    languages: Mapping[str, str | None],
    place: str,
) -> dict[str, str]:
    """The name of each side's column. `sample` has the first values of every column."""
    if not any(sample.values()):
        raise UserError(f"{place}: there are no pairs")
    sides = {side: _given(column, [*sample], place) for side, column in given.items()}
    texts = [name for name, values in sample.items() if any(map(_is_sentence, values))]
    free = [name for name in texts if name not in sides.values()]
    for side in TITLES:
        named = [name for name in free if _is_side(name, side, languages)]
        # A name of a language says more than `source`, which may also be a corpus.
        named = [*filter(column_language, named)] or named
        if side not in sides and len(named) == 1:
            sides[side] = named[0]
            free.remove(named[0])
    shown = ", ".join(map(repr, texts[:20]))
    if "l1" not in sides and len([*filter(column_language, texts)]) > 1:
        raise UserError(
            f"{place}: cannot tell which of {shown} is the encoder's language, "
            f"{languages['l1']!r}. {ADVICE}"
        )
    open_sides = [side for side in TITLES if side not in sides]
    if len(open_sides) == 1:
        free = [*filter(column_language, free)] or free
    if open_sides and len(free) != len(open_sides):
        raise UserError(
            f"{place}: expected two columns of sentences, and found {len(texts)}: {shown}. {ADVICE}"
        )
    sides |= dict(zip(open_sides, free, strict=False))
    if sides["l1"] == sides["l2"]:
        raise UserError(f"{place}: `l1` and `l2` are both the column {sides['l1']!r}")
    return sides


def _is_sentence(value: Any) -> bool:
    return isinstance(value, str) and not NOT_A_SENTENCE.fullmatch(value.strip())


def _is_side(name: str, side: str, languages: Mapping[str, str | None]) -> bool:
    return name_key(name) in TITLES[side] or _is_language(name, languages[side] or "")


def _is_language(name: str, language: str) -> bool:
    code = language_code(language)
    return name.rpartition(".")[2] == language != "" or column_language(name) == code is not None


def _given(column: Column, names: list[str], place: str) -> str:
    wanted = Wanted({"side": [column]})
    if found := wanted.locate(names) or wanted.locate([n.rpartition(".")[2] for n in names]):
        return names[found["side"]]
    same = [name for name in names if _is_language(name, str(column))]
    if len(same) != 1:
        raise UserError(f"{place}: {wanted.complaint(names)}")
    return same[0]
