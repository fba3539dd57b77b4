"""Source code as lexer tokens, one word each, without comments."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import read_lines
from lexgraft.errors import UserError

BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
# Lexers disagree on whether `os.path`, `+=` or `())` is one token, so all are cut again alike.
WORD = re.compile(r"\d[\w.]*|\w+|->|&&|\|\||\+\+|--|(?:\*\*|//|<<|>>)=?|[-+*/%&|^<>=!:]==?|\S")


def read_code(file: DataFile) -> Iterator[list[str]]:
    """The tokens of each line. Python also gets `<newline>`, `<indent>` and `<dedent>`."""
    try:
        from pygments.lexers import find_lexer_class_for_filename
    except ImportError:
        raise UserError(f"{file.path}: reading code needs `pip install pygments`") from None
    lexer = find_lexer_class_for_filename(f"code{file.suffix}")
    if lexer is None:
        raise UserError(f"{file.path}: no lexer is known for the suffix {file.suffix!r}")
    source = "\n".join(line for _, line in read_lines(file))
    lines = code_lines(lexer().get_tokens(source))
    return python_lines(lines) if file.suffix == ".py" else (words for _, words in lines)


def code_lines(tokens: Iterable[tuple[Any, str]]) -> Iterator[tuple[int, list[str]]]:
    """Each line's indentation and words. A string is the word `<string>`, so no prose gets in."""
    from pygments.token import Comment, String

    pieces = []
    for kind, text in tokens:
        if kind in String.Doc or (kind in Comment and kind not in Comment.Preproc):
            pieces.append("\n" if text.endswith("\n") else " ")
        else:
            pieces.append("\0" if kind in String else text)
    for line in re.sub("\0+", "\0", "".join(pieces)).replace("\\\n", " ").split("\n"):
        if words := WORD.findall(line):
            indentation = len(line.expandtabs()) - len(line.expandtabs().lstrip())
            yield indentation, ["<string>" if word == "\0" else word for word in words]


def python_lines(lines: Iterable[tuple[int, list[str]]]) -> Iterator[list[str]]:
    levels, brackets = [0], 0
    for indentation, words in lines:
        marks = []
        while not brackets and indentation < levels[-1]:
            levels.pop()
            marks.append("<dedent>")
        if not brackets and indentation > levels[-1]:
            levels.append(indentation)
            marks.append("<indent>")
        brackets = max(0, brackets + sum(BRACKETS.get(word, 0) for word in words))
        yield marks + words + ([] if brackets else ["<newline>"])
    if len(levels) > 1:
        yield ["<dedent>"] * (len(levels) - 1)
