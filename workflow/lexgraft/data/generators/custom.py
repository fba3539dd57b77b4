"""A language from the user's own Python function."""

import random
import runpy
import traceback
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from lexgraft.config.generators import Custom
from lexgraft.data.generators.chunks import Chunk, numbered_words, stream
from lexgraft.errors import UserError
from lexgraft.spec.generators import split_sizes

_SENTENCES_AT_ONCE = 4096


class CustomLanguage:
    """The function is called once for all splits, so whatever it draws first holds for them all."""

    def __init__(self, settings: Custom) -> None:
        self.words = numbered_words(settings.vocab_size)
        self.sentences = _checked_sentences(settings)

    def chunks(self, split: str, sentences: int) -> Iterator[Chunk]:
        wanted = islice(self.sentences, sentences)
        while rows := list(islice(wanted, _SENTENCES_AT_ONCE)):
            yield Chunk(np.array([len(row) for row in rows]), np.concatenate(rows))


def _checked_sentences(settings: Custom) -> Iterator[np.ndarray]:
    place = f"{settings.file.path}: {settings.function}()"
    total = sum(split_sizes(settings).values())
    number = 0
    for number, sentence in enumerate(_call(settings, total), 1):
        if fault := _fault(sentence, settings.vocab_size):
            raise UserError(f"{place}: sentence {number} {fault}: {sentence!r:.80}")
        # A copy, since the function may go on to change the list that it gave.
        yield np.array(sentence, np.int64)
    raise UserError(f"{place} gave {number} sentences, but was asked for {total}")


def _fault(sentence: Any, vocab_size: int) -> str | None:
    tokens = sentence.tolist() if isinstance(sentence, np.ndarray) else sentence
    if not isinstance(tokens, list | tuple | range):
        return "is not a list"
    if not tokens:
        return "is empty"
    if not all(issubclass(kind, int | np.integer) for kind in set(map(type, tokens))):
        return "holds something other than integers"
    if min(tokens) < 0 or max(tokens) >= vocab_size:
        return f"has a token outside 0 to {vocab_size - 1}, the range that `vocab_size` allows"
    return None


def _call(settings: Custom, total: int) -> Iterator[Any]:
    path, name = str(settings.file.path), settings.function
    rng = stream("train", settings.seed)
    # The corpus has to be reproducible even if the function ignores `rng`.
    random.seed(settings.seed)
    np.random.seed(stream("language", settings.seed).integers(2**32))
    try:
        function = runpy.run_path(path).get(name)
        if not callable(function):
            raise UserError(f"{path} defines no function `{name}`")
        sentences = function(rng, total, settings.vocab_size, **settings.options)
        if not isinstance(sentences, Iterable):
            raise UserError(f"{path}: {name}() must yield sentences, but returned {sentences!r}")
        yield from sentences
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == path]
        place = path + (lines[-1] if lines else "")
        call = f"{name}(rng, sentences, vocab_size, **options)"
        raise UserError(f"{place}: {call} failed with {type(error).__name__}: {error}") from error
