"""Sentences as numbered words: split, segmented where the script has no spaces, and truecased."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from tokenizers import Tokenizer, models, trainers

from lexgraft.data.tokenizers import GAP, UNSPACED

LETTER = rf"[^{GAP}\p{{P}}\p{{S}}{UNSPACED}]"
UNSPACED_RUN = rf"[{UNSPACED}][{UNSPACED}\p{{M}}]{{0,199}}"
WORD = rf"{UNSPACED_RUN}|{LETTER}{{1,100}}|[^{GAP}]"

find_words = regex.compile(WORD).findall
is_unspaced = regex.compile(f"[{UNSPACED}]").match
is_mark = regex.compile(r"[\p{P}\p{S}]").match

# An English encoder knows `not` far better than the `t` that splitting leaves of `n't`.
CONTRACTIONS = [
    (regex.compile(pattern, regex.IGNORECASE), full)
    for pattern, full in {
        r"\b(ca)n't\b": r"\1n not",
        r"\b(w)on't\b": r"\1ill not",
        r"n't\b": " not",
        r"\b(i)'m\b": r"\1 am",
        r"\b(let)'s\b": r"\1 us",
        r"\b(it|he|she|that|there|here|what|who|where|how)'s\b": r"\1 is",
        r"(?<=\w)'re\b": " are",
        r"(?<=\w)'ve\b": " have",
        r"(?<=\w)'ll\b": " will",
        r"(?<=\w)'d\b": " would",
    }.items()
]

SEGMENTATION_ROUNDS = 3
SEGMENTED_RUNS = 50_000
# If listed words of several characters make up less of the text, words are also induced from it.
LEAST_LISTED_SHARE = 0.4
INDUCED_WORDS = 6000

Splitter = Callable[[list[str]], list[list[str]]]


@dataclass(frozen=True)
class Sentences:
    words: list[str]
    ids: np.ndarray
    """Of all sentences, one after another."""
    offsets: np.ndarray

    @classmethod
    def split(cls, texts: pa.Array, splitter: Splitter) -> Sentences:
        """Runs between spaces repeat, so each is split only once."""
        rows = pc.utf8_split_whitespace(texts)
        runs = rows.flatten().dictionary_encode()
        composed = [unicodedata.normalize("NFC", run) for run in runs.dictionary.to_pylist()]
        parts = pa.array(splitter(composed), pa.list_(pa.string()))
        words = parts.flatten().dictionary_encode()
        ids = pa.ListArray.from_arrays(parts.offsets, words.indices).take(runs.indices)
        offsets = ids.offsets.to_numpy()[rows.offsets.to_numpy()]
        return cls(words.dictionary.to_pylist(), ids.flatten().to_numpy(), offsets)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def truecased(self, running_text: np.ndarray) -> Sentences:
        """Without capitals that only open a sentence. `running_text` is false for list entries."""
        words, lower = numbered([*self.words, *map(lower_case, self.words)])
        lower = lower[len(self.words) :]
        marks = np.array([bool(is_mark(word)) and word not in ",'’-(" for word in self.words], bool)
        opens = np.append(np.roll(marks[self.ids], 1), False)
        opens[self.offsets[:-1]] = True
        opens = opens[:-1] & np.repeat(running_text, self.lengths)
        inside = np.bincount(self.ids[~opens], minlength=len(words))
        usual = np.where(inside[: len(lower)] > inside[lower], np.arange(len(lower)), lower)
        return Sentences(words, np.where(opens, usual[self.ids], self.ids), self.offsets)


def numbered(values: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct values in their order, and the number of each given one."""
    numbers: dict[str, int] = {}
    found = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)
    return list(numbers), found


def lower_case(word: str) -> str:
    return word.replace("İ", "i").lower()


def capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]


def split_l1(runs: list[str]) -> list[list[str]]:
    def written_out(run: str) -> str:
        run = run.replace("’", "'")
        for contraction, full in CONTRACTIONS if "'" in run else ():
            run = contraction.sub(full, run)
        return run

    return [find_words(written_out(run)) for run in runs]


def l2_splitter(listed: Iterable[str]) -> Splitter:
    """Text without spaces is cut into the `listed` words, by a unigram model fitted to it."""

    def split(runs: list[str]) -> list[list[str]]:
        found = [find_words(run) for run in runs]
        unspaced = list({word: None for words in found for word in words if is_unspaced(word)})
        if not unspaced:
            return found
        known = {word for entry in listed for word in find_words(entry) if is_unspaced(word)}
        segments = dict(zip(unspaced, _segment(unspaced, known), strict=True))
        return [[part for word in words for part in segments.get(word, (word,))] for words in found]

    return split


def _segment(runs: list[str], listed: set[str]) -> list[list[str]]:
    sample = [run for run in runs if run not in listed]
    sample = sample[:: 1 + len(sample) // SEGMENTED_RUNS]
    words = listed | set("".join(runs))

    def cut(texts: list[str], counts: Counter[str]) -> list[list[str]]:
        total = counts.total() + len(words)
        scores = [(word, float(np.log((counts[word] + 1) / total))) for word in sorted(words)]
        tokenizer = Tokenizer(models.Unigram(scores, None, False))
        return [encoding.tokens for encoding in tokenizer.encode_batch(texts)]

    counts: Counter[str] = Counter()
    lengths = [len(word) for parts in cut(sample[::10], counts) for word in parts]
    if sum(length for length in lengths if length > 1) < LEAST_LISTED_SHARE * sum(lengths):
        words |= _induced_words(sample)
    for _ in range(SEGMENTATION_ROUNDS):
        counts = Counter(word for parts in cut(sample, counts) for word in parts)
    return cut(runs, counts)


def _induced_words(runs: list[str]) -> set[str]:
    alphabet = set("".join(runs))
    # A Chinese word has about two characters, and one in an alphabet such as Thai many more.
    longest = 3 if len(alphabet) > 500 else 10
    tokenizer = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=len(alphabet) + INDUCED_WORDS,
        min_frequency=4,
        max_token_length=longest,
        show_progress=False,
    )
    tokenizer.train_from_iterator(runs, trainer)
    return set(tokenizer.get_vocab())
