"""How a task's words stand in running text, so that new text can be split as they were."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import regex

from lexgraft.config.task_base import TaskBase
from lexgraft.data.readers.conllu import read_conllu
from lexgraft.data.tasks.records import format_of
from lexgraft.data.tasks.splits import Example, layout_in_force
from lexgraft.data.tokenizers import UNSPACED
from lexgraft.data.word_splitting import RUN, Spelt, WordSplitter, runs_of
from lexgraft.spec.splits import own_splits, parts_of

MOST_WORDS = 300_000
# Matches two words with a space between them, if writers leave it out.
CLOSED_UP = regex.compile(
    rf"[\p{{Ps}}\p{{Pi}}\p{{Pd}}\p{{Sc}}/¿¡] |\p{{L}}['’] |[{UNSPACED}\p{{M}}\p{{P}}] [{UNSPACED}]"
    r"| (?:[[\p{P}--[\p{Ps}\p{Pi}¿¡&]]]+|(?:[nN]?['’])\p{L}{1,2})$",
    regex.V1,
)


def learn_splitter(task: TaskBase, splits: dict[str, list[Example]]) -> WordSplitter | None:
    """From train, or else from dev."""
    parts = parts_of(own_splits(task))
    name = next((name for name in ("train", "dev") if name in splits), None)
    if name is None:
        return None
    part = parts.get(name) or parts["all"]
    layout = layout_in_force(task, own_splits(task), part)
    places = {example.place for example in splits[name]}
    treebanks = [file for file in part.files or [] if format_of(file, layout, True) == "conllu"]
    sentences = (s for file in treebanks for s in read_conllu(file) if s.place in places)
    words = [*islice((word for s in sentences for word in s.as_written()), MOST_WORDS)]
    if all(spaced for *_, spaced in words):
        guessed = (word for example in splits[name] for word in _spaced(example.row["words"]))
        words = [*islice(guessed, MOST_WORDS)]
    runs = (run for run in runs_of(words) if all(RUN.fullmatch(written) for written, _ in run))
    return WordSplitter.learn(Counter[Spelt](runs))


def _spaced(words: list[str]) -> Iterator[tuple[str, str, bool]]:
    """For a file that does not record its spacing."""
    for word, following in zip(words, [*words[1:], ""], strict=True):
        yield word, word, not following or not CLOSED_UP.search(f"{word} {following}")
