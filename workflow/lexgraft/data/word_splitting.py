"""Split running text into words: by Unicode's rules, amended where a corpus splits otherwise."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

import regex

from lexgraft.data.tokenizers import GAP

FILE_NAME = "word_splitting.json"
# The word boundaries of UAX 29. `\b` under regex.WORD would also break after any apostrophe that
# stands before a vowel.
_JOINED = r"[\p{WB=Extend}\p{WB=Format}\p{WB=ZWJ}]*"
_LETTER, _DIGIT = r"[\p{WB=ALetter}\p{WB=Hebrew_Letter}]", r"\p{WB=Numeric}"
_MIDDLE = r"\p{WB=MidNumLet}\p{WB=Single_Quote}"
SEGMENT = regex.compile(
    rf"(?:{_LETTER}{_JOINED}(?:[\p{{WB=MidLetter}}{_MIDDLE}](?={_LETTER}))?"
    rf"|{_DIGIT}{_JOINED}(?:[\p{{WB=MidNum}}{_MIDDLE}](?={_DIGIT}))?"
    rf"|\p{{WB=ExtendNumLet}})+|(?:\p{{WB=Katakana}}{_JOINED})+|\X"
)
RUN = regex.compile(rf"[^{GAP}]+")
ADDRESS = regex.compile(r"(?:https?://|\bwww\.|\b[\w.+-]{1,64}@(?=[\w-]+\.))[!#-;=?-~]*[\w/]")
LETTER, DIGIT, GRAPHEME = map(regex.compile, (r"[\p{L}\p{M}]", r"\d", r"\X"))
REPEATED = regex.compile("a(?=a)|0(?=0)")
NEAR = 24
# By how many occurrences a rule has to improve on the more general ones, for each of `_contexts`.
LEAST_GAINS = (2, 2, 3, 3, 2, 2, 1, 1)

Word = tuple[int, int, str]
"""Its start, its end, and the form that the model reads."""
Spelt = Sequence[tuple[str, str]]
"""The words of a run between spaces: each as it is written, and its form."""


@dataclass
class WordSplitter:
    rules: list[dict[str, bool]] = field(default_factory=list)
    """For each of `_contexts`, from general to specific, whether a word ends there."""
    forms: dict[str, list[str]] = field(default_factory=dict)
    """Of the parts of contractions: `de l` is `de` and `el`."""

    def __post_init__(self) -> None:
        self._known: dict[str, list[Word]] = {}

    def split(self, text: str) -> list[Word]:
        return [
            (run.start() + start, run.start() + end, form)
            for run in RUN.finditer(text)
            for start, end, form in self._words(run[0])
        ]

    def _words(self, run: str) -> list[Word]:
        if run not in self._known:
            if len(self._known) > 200_000:
                self._known.clear()
            ends = [at for at, usual, contexts in _places(run) if self._ends(usual, contexts)]
            spans = [*pairwise([0, *ends, len(run)])]
            forms = [run[start:end] for start, end in spans]
            for at in range(len(forms)) if self.forms else ():
                for size in (3, 2):
                    found = self.forms.get(_plain(" ".join(forms[at : at + size])), [])
                    for part, form in enumerate(found, at):
                        forms[part] = forms[part] if _plain(forms[part]) == form else form
            self._known[run] = [(*span, form) for span, form in zip(spans, forms, strict=True)]
        return self._known[run]

    def _ends(self, ends: bool, contexts: Sequence[str]) -> bool:
        for rules, context in zip(self.rules, contexts, strict=False):
            ends = rules.get(context, ends)
        return ends

    @classmethod
    def learn(cls, runs: Counter[Spelt]) -> WordSplitter:
        """A decision list: a context is kept where it corrects the more general ones."""
        splitter = cls()
        places = []
        for words, count in runs.items():
            ends = set(accumulate(len(written) for written, _ in words))
            run = "".join(written for written, _ in words)
            places += [(usual, contexts, at in ends, count) for at, usual, contexts in _places(run)]
        guesses = [usual for usual, *_ in places]
        for level, least in enumerate(LEAST_GAINS):
            # How many more places a rule would get right, if it said no and if it said yes.
            gains: dict[str, list[int]] = defaultdict(lambda: [0, 0])
            for guess, (_, contexts, truth, count) in zip(guesses, places, strict=True):
                gains[contexts[level]][not guess] += count if guess != truth else -count
            rules = {key: yes > no for key, (no, yes) in gains.items() if max(no, yes) >= least}
            rules.pop("", None)
            splitter.rules.append(rules)
            guesses = [rules.get(p[1][level], g) for g, p in zip(guesses, places, strict=True)]
        splitter.forms = _contractions(runs)
        return splitter

    def save(self, folder: Path) -> None:
        text = json.dumps(asdict(self), ensure_ascii=False, sort_keys=True)
        (folder / FILE_NAME).write_text(text, encoding="utf-8")

    @classmethod
    def load(cls, *folders: Path | None) -> WordSplitter:
        """From the first of the folders that has one, or else with Unicode's rules alone."""
        paths = [folder / FILE_NAME for folder in folders if folder]
        return next((cls(**json.loads(p.read_bytes())) for p in paths if p.is_file()), cls())


def _places(run: str) -> Iterator[tuple[int, bool, list[str]]]:
    """Each place where a word may end, whether Unicode ends one there, and its contexts."""
    whole = {at for match in ADDRESS.finditer(run) for at in range(match.start() + 1, match.end())}
    # An accent stays with its letter.
    graphemes = range(len(run)) if run.isascii() else {m.start() for m in GRAPHEME.finditer(run)}
    segments = [match.span() for match in SEGMENT.finditer(run)]
    plain = _plain(run)
    shape = DIGIT.sub("0", LETTER.sub("a", plain))
    for number, (start, end) in enumerate(segments):
        for at in range(start + 1, end + 1):
            if at in graphemes and at not in whole:
                until = segments[number + 1][1] if at == end else end
                yield at, at == end, _contexts(plain, shape, (start, at, until), at == end)


def _contexts(run: str, shape: str, place: tuple[int, int, int], usual: bool) -> list[str]:
    """`place` has the bounds of the segments that touch it. An empty context has no rule."""
    start, at, end = place
    near = max(0, at - NEAR)
    before, after = run[near:at], run[at : at + NEAR]
    left, right, meeting = before[start - at :], after[: end - at], shape[at - 1 : at + 1]
    shapes = ["", ""]
    # Within a word, shapes would carry a rule about `'s` over to every apostrophe.
    if meeting in ("0a", "a0") or (usual and meeting != "aa"):
        wider = (REPEATED.sub("", part) for part in (shape[near:at], shape[at : at + NEAR]))
        shapes = [meeting, f"{next(wider)[-2:]} {next(wider)[:2]}"]
    return [
        *shapes,
        f"{usual:d} {right}",
        f"{usual:d} {left} {meeting[1]}" if usual or meeting[0] != "a" else "",
        f"{before[-1]} {right}",
        f"{before[-3:]} {right}",
        f"{left} {right}",
        f"{before} {after}",
    ]


def _plain(text: str) -> str:
    """Of the same length."""
    return text.replace("İ", "i").replace("’", "'").lower()


def _contractions(runs: Counter[Spelt]) -> dict[str, list[str]]:
    """The commonest forms of each pair or triple of parts that is not written as it is read."""
    found: Counter[tuple[tuple[str, str], ...]] = Counter()
    for words, count in runs.items():
        parts = tuple((_plain(a), _plain(b)) for a, b in words if LETTER.match(a))
        if len(parts) in (2, 3):
            found[parts] += count
    chosen: dict[str, list[str]] = {}
    for parts, _ in found.most_common():
        chosen.setdefault(" ".join(written for written, _ in parts), [form for _, form in parts])
    return {written: forms for written, forms in chosen.items() if written != " ".join(forms)}


def runs_of(words: Iterable[tuple[str, str, bool]]) -> Iterator[Spelt]:
    """From each word as it is written, its form, and whether a space follows."""
    run: list[tuple[str, str]] = []
    for written, form, spaced in words:
        run.append((written, form))
        if spaced:
            yield tuple(run)
            run = []
    if run:
        yield tuple(run)
