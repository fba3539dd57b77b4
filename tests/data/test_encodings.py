import pytest
from pydantic import ValidationError

from lexgraft.errors import UserError

TAGGED = "Ñu NC B-LOC\nvivió VM O\n"
COLUMNS = {"words": 1, "label": 3}


def test_the_innermost_encoding_wins(stages):
    latin = stages.write("esp.testa", TAGGED.encode("latin-1"))
    wide = stages.write("esp.testb", TAGGED.encode("utf-16"))
    for test in ({"files": wide, "encoding": "utf-16"}, {"path": wide, "encoding": "utf-16"}):
        splits = {"dev": latin, "test": test}
        task = stages.task("tagging", splits, columns=COLUMNS, encoding="latin-1", keep_copies=True)
        assert task.column("dev", "words") == task.column("test", "words") == [["Ñu", "vivió"]]


@pytest.mark.parametrize("encoding", [None, "ascii", "utf-16"])
def test_a_wrong_encoding_names_the_setting(stages, encoding):
    with pytest.raises(UserError, match=r"a\.conll:1: not .* text.*`encoding`"):
        content = TAGGED.encode("latin-1")
        stages.test_rows("tagging", "a.conll", content, columns=COLUMNS, encoding=encoding)


def test_an_unknown_encoding_is_refused(stages):
    with pytest.raises(ValidationError, match="`base64` is not an encoding"):
        stages.text(stages.write("a.txt", "text"), encoding="base64")
