"""Finds scored sentences in running text, wherever its lines and sentences happen to end."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise

import numpy as np

from lexgraft.data.dedup import is_short, letters
from lexgraft.data.segmenting import cut, split_sentences
from lexgraft.data.sentences import chunked

Match = tuple[int, bytes]
"""Where a sentence starts in a text's letters, which may be in the text before, and its own."""

LONGEST_SENTENCE = 500
# Three 64-bit words, which every sentence that is not short has.
PREFIX = 24
TABLE_BITS = 24
MIXER = np.uint64(0x9E3779B97F4A7C15)


def sentences_in(texts: Iterable[str]) -> dict[bytes, str]:
    """The sentences that are not short, by their letters. Short ones count with their text."""
    found: dict[bytes, str] = {}
    for text in texts:
        pieces = [piece for one in split_sentences(text) for piece in cut(one, LONGEST_SENTENCE)]
        own = {letters(piece): piece for piece in pieces}
        if len(pieces) > 1 and all(map(is_short, own)):
            own = {letters(piece): piece for piece in cut(text, LONGEST_SENTENCE)}
        found |= {key.encode(): piece.strip() for key, piece in own.items() if not is_short(key)}
    return found


class SentenceSearch:
    def __init__(self, sentences: Iterable[bytes]) -> None:
        """`sentences` are keys from `sentences_in`."""
        self.sentences = set(sentences)
        self.lengths: dict[bytes, set[int]] = defaultdict(set)
        for sentence in self.sentences:
            self.lengths[sentence[:PREFIX]].add(len(sentence))
        self.longest = max(map(len, self.sentences), default=1)
        # Rules out nearly every position of a text at the speed of NumPy.
        self.may_start = np.zeros(2**TABLE_BITS, bool)
        self.may_start[_prefix_hashes(b"".join(self.lengths))[::PREFIX]] = True

    def found_in(self, texts: Iterable[str]) -> set[bytes]:
        return {sentence for _, matches in self.matches(texts) for _, sentence in matches}

    def without(self, texts: Iterable[str], dropped: Counter[str], cause: str) -> Iterator[str]:
        """The texts less each sentence that a match touches. These are counted under `cause`."""
        for text, matches in self.matches(texts):
            if matches:
                pieces = list(split_sentences(text))
                hit = _touched([len(letters(piece).encode()) for piece in pieces], matches)
                dropped[cause] += len(hit)
                text = "".join(piece for at, piece in enumerate(pieces) if at not in hit).strip()
            if text:
                yield text

    def matches(self, texts: Iterable[str]) -> Iterator[tuple[str, list[Match]]]:
        """Each text with the sentences that stand in it, wholly or running over its edges."""
        chunks = ((chunk, [letters(text).encode() for text in chunk]) for chunk in chunked(texts))
        before = b""
        for (chunk, own), (_, following) in pairwise(chain(chunks, [([], [])])):
            starts = list(accumulate(map(len, own), initial=len(before)))
            so_far = before + b"".join(own)
            found = defaultdict(list)
            for at, sentence in self._search(so_far + b"".join(following)[: self.longest]):
                for row in _overlapped(starts, at, len(sentence)):
                    found[row].append((at - starts[row], sentence))
            yield from ((text, found.get(row, [])) for row, text in enumerate(chunk))
            before = so_far[-self.longest :]

    def _search(self, text: bytes) -> Iterator[Match]:
        for at in np.flatnonzero(self.may_start[_prefix_hashes(text)]).tolist():
            for length in self.lengths.get(text[at : at + PREFIX], ()):
                sentence = text[at : at + length]
                if len(sentence) == length and sentence in self.sentences:
                    yield at, sentence


def _prefix_hashes(text: bytes) -> np.ndarray:
    """Of the `PREFIX` bytes from each position on."""
    hashes = np.zeros(max(0, len(text) - PREFIX + 1), np.uint64)
    for offset in range(0, PREFIX, 8) if len(hashes) else ():
        hashes ^= np.ndarray(len(hashes), np.uint64, text, offset, strides=(1,))
        hashes *= MIXER
    return (hashes >> np.uint64(64 - TABLE_BITS)).view(np.int64)


def _overlapped(starts: list[int], at: int, length: int) -> range:
    """The pieces that a span touches. `starts` ends with the end of the last piece."""
    first, last = bisect_right(starts, at) - 1, bisect_left(starts, at + length)
    return range(max(first, 0), min(last, len(starts) - 1))


def _touched(sizes: list[int], matches: list[Match]) -> set[int]:
    starts = list(accumulate(sizes, initial=0))
    return {piece for at, sentence in matches for piece in _overlapped(starts, at, len(sentence))}
