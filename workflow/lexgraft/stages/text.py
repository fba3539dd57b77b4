"""Read a language's files into train, dev and test."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress, islice

from lexgraft.config.languages import TextSettings
from lexgraft.data.held_out import Candidates, text_key
from lexgraft.data.leakage import Keys, note_kept, scored_keys
from lexgraft.data.scored import marked, scored_texts
from lexgraft.data.sentence_search import SentenceSearch, sentences_in
from lexgraft.data.sentences import SCHEMA, chunked, read_texts, write_text
from lexgraft.data.text import format_of, read_examples
from lexgraft.errors import UserError
from lexgraft.spec.work import Work

IN_GIVEN = "sentences of the training text that also stand in dev or test"
IN_TRAIN = "held-out sentences that also stand in train"


def run(work: Work) -> None:
    settings = work.settings(TextSettings)
    dropped: Counter[str] = Counter()
    copies: Counter[str] = Counter()
    sizes: dict[str, int] = {}
    for split in ("test", "dev", "train"):
        if files := getattr(settings.text, split):
            texts: Iterable[str] = read_examples(files, settings, dropped)
            if split == "train" and sizes:
                texts = without_given(work, settings, texts, copies)
                if settings.keep_copies:
                    for _ in texts:  # Only to count the copies.
                        pass
                    texts = read_examples(files, settings, Counter())
            sizes[split] = write(work, settings, split, texts)
            if not sizes[split]:
                other = " that does not also stand in dev or test" if +copies else ""
                raise UserError(f"{files[0].path}: found no text for {split}{other}")
    if settings.keep_copies:
        note_kept(work.facts, IN_GIVEN, copies.total())
    else:
        dropped += copies
    if missing := [split for split in ("test", "dev") if split not in sizes]:
        sizes |= hold_out(work, settings, missing, dropped)
    work.facts["splits"] = {split: {"sentences": size} for split, size in sizes.items()}
    work.facts["dropped"] = dict(+dropped)
    work.facts["samples"] = [text[:300] for text in islice(read_texts(work.output, "dev"), 3)]


def write(work: Work, settings: TextSettings, split: str, texts: Iterable[str]) -> int:
    return write_text(work.output, split, texts, marked(SCHEMA, settings.keep_copies))


def search_for(texts: Iterable[str], settings: TextSettings) -> SentenceSearch:
    """Code and music have no sentences, so only their whole examples are compared."""
    prose = any(format_of(file, settings) not in ("code", "midi") for file in settings.text.train)
    return SentenceSearch(sentences_in(texts if prose else []))


def without_given(
    work: Work, settings: TextSettings, train: Iterable[str], copies: Counter[str]
) -> Iterator[str]:
    """`train` less the sentences and examples of the dev and test that are written by now."""
    search, keys = search_for(scored_texts(work.output), settings), scored_keys([work.output])
    for chunk in chunked(search.without(train, copies, IN_GIVEN)):
        whole = Keys.of({"text": text} for text in chunk).among(keys)
        copies[IN_GIVEN] += int(whole.sum())
        yield from compress(chunk, ~whole)


def hold_out(
    work: Work, settings: TextSettings, splits: list[str], dropped: Counter[str]
) -> dict[str, int]:
    """Move examples from train to `splits`. Returns the new sizes."""
    whole = (work.output / "train.parquet").rename(work.output / "whole.parquet")
    candidates = Candidates(capacity=4 * settings.held_out_bytes)
    for text in read_texts(work.output, "whole"):
        candidates.add(text)
    budget = min(settings.held_out * candidates.total_bytes, settings.held_out_bytes)
    chosen = candidates.choose(splits, budget)
    held: dict[str, list[str]] = {split: [] for split in splits}

    def train() -> Iterator[str]:
        for text in read_texts(work.output, "whole"):
            if split := chosen.get(text_key(text)):
                held[split].append(text)
            else:
                yield text

    sizes = {"train": write(work, settings, "train", train())}
    whole.unlink()

    # A sentence may also recur inside other paragraphs. Then only train keeps it.
    watched = search_for((text for texts in held.values() for text in texts), settings)
    leaked = SentenceSearch(watched.found_in(read_texts(work.output, "train")))
    dropped[IN_TRAIN] = len(leaked.sentences)
    for split, texts in held.items():
        sizes[split] = write(work, settings, split, leaked.without(texts, Counter(), IN_TRAIN))
        if not sizes[split]:
            raise UserError(
                f"{settings.text.train[0].path}: too little distinct text to hold out {split}"
            )
    return sizes
