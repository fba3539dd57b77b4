"""Languages that are generated: artificial ones, labelled sister languages and a user's own."""

from typing import Annotated, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveInt,
    Tag,
    model_validator,
)

from lexgraft.config.base import Name, Settings, Share
from lexgraft.config.files import CodeFile, Files
from lexgraft.config.tokenizers import TokenizerSettings
from lexgraft.spec.generators import MIXED_OPEN_PROBABILITY, token_distribution

Distribution = Literal["uniform", "zipf", "log-linear", "unigram"]
Pairs = Literal["distinct", "identical"]
Chance = Annotated[float, Field(gt=0, lt=1)]
Length = Annotated[int, Field(ge=1, le=100_000)]

_DISTRIBUTION_OF = {
    "zipf_exponent": "zipf",
    "zipf_offset": "zipf",
    "topic_dimensions": "log-linear",
    "frequencies": "unigram",
}


class Generated(Settings):
    seed: NonNegativeInt = 0
    """Fixes the language and its sentences. The study's `seeds` do not change a corpus."""
    sentences: PositiveInt = 100_000
    """Training sentences."""
    dev_sentences: PositiveInt = 1000
    """Dev sentences."""
    test_sentences: PositiveInt = 1000
    """Test sentences."""
    tokenizer: TokenizerSettings | None = None
    """A tokenizer to train on the spelt-out sentences. Without one, each word is one token."""


class LengthRange(Settings):
    """Sentence lengths drawn uniformly."""

    min: Length
    """The shortest length."""
    max: Length
    """The longest length."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self


def _form_of_lengths(value: object) -> str:
    if isinstance(value, dict | LengthRange):
        return "a range"
    return "a language" if isinstance(value, str) else "a number"


Lengths = Annotated[
    Annotated[Length, Field(strict=True), Tag("a number")]
    | Annotated[LengthRange, Tag("a range")]
    | Annotated[Name, Tag("a language")],
    Discriminator(_form_of_lengths),
]


class Artificial(Generated):
    vocab_size: Annotated[int, Field(ge=2, le=1_000_000)] = 16_000
    """Token types, counting heads and tails but not special tokens."""
    lengths: Lengths | None = None
    """Tokens per sentence, or a language whose training sentences give the lengths. The default is
    Ri and Tsuruoka's histogram of English Wikipedia."""


class Distributed(Artificial):
    zipf_exponent: Annotated[float, Field(gt=0, le=10)] = 1.0
    """For `zipf`: rank r, from 1, has the weight 1 / (r + offset) ^ exponent."""
    zipf_offset: Annotated[float, Field(ge=0, le=1e6)] = 0.0
    """For `zipf`: see `zipf_exponent`."""
    topic_dimensions: PositiveInt = 10
    """For `log-linear`: the size of the word and topic vectors."""
    frequencies: Name | None = None
    """For `unigram`: the language whose most frequent tokens give the frequencies."""

    @model_validator(mode="after")
    def _check_distribution(self) -> Self:
        chosen = token_distribution(self)
        for name, owner in _DISTRIBUTION_OF.items():
            if owner != chosen and getattr(self, name) != Distributed.model_fields[name].default:
                raise ValueError(f"`{name}` applies to {owner} tokens, but these are {chosen}")
        if chosen == "unigram" and self.frequencies is None:
            raise ValueError("unigram tokens need `frequencies`, the name of a language to follow")
        return self


class Unstructured(Distributed):
    """Tokens sampled independently, with no pairs."""

    generator: Distribution


class Paired(Distributed):
    distribution: Distribution = "zipf"
    """The distribution that pairs are drawn from."""
    pairs: Pairs = "distinct"
    """Whether a head token is closed by its own tail token, or by itself."""

    @model_validator(mode="after")
    def _check_even(self) -> Self:
        if self.pairs == "distinct" and self.vocab_size % 2:
            raise ValueError(f"distinct pairs need an even `vocab_size`, not {self.vocab_size}")
        return self


class Nesting(Paired):
    """Pairs that never cross, all closed within the sentence (Ri and Tsuruoka 2022)."""

    generator: Literal["nesting"]
    open_probability: Chance = 0.4
    """The chance of opening a pair when one could also be closed."""


class Flat(Paired):
    """Pairs closed in random order, all within the sentence (Ri and Tsuruoka 2022)."""

    generator: Literal["flat"]


class Dyck(Paired):
    """Brackets of bounded depth, cut off at the sentence's end (Hu et al. 2025)."""

    generator: Literal["dyck", "shuffle-dyck"]
    """`dyck` closes the latest bracket, and `shuffle-dyck` any type that is open."""
    open_probability: Chance = 0.5
    """As for `nesting`."""
    max_depth: PositiveInt | None = 16
    """The maximum nesting depth; null for no limit."""


class AtDistances(Paired):
    treebank: Files | None = None
    """CoNLL-U files whose dependency lengths the crossing pairs follow. By default they follow
    those of nested pairs."""
    max_shift: NonNegativeInt | None = None
    """How far a tail may move when its place is taken, before it is dropped; null for no limit."""


class Crossing(AtDistances):
    """Pairs at independent distances: the flat parentheses of Papadimitriou and Jurafsky 2020."""

    generator: Literal["crossing"]


class Mixed(AtDistances):
    """Nested pairs with some crossing ones (Papadimitriou and Jurafsky 2023)."""

    generator: Literal["mixed"]
    crossing_probability: Share = 0.1
    """The chance that a free position starts a crossing pair."""
    open_probability: Chance = MIXED_OPEN_PROBABILITY
    """As for `nesting`."""


class BoundedShuffle(Paired):
    """Pairs shuffled within blocks: the flat parentheses of Chiang and Lee 2022."""

    generator: Literal["bounded-shuffle"]
    span: Annotated[int, Field(ge=2, multiple_of=2)] = 6
    """Tokens in a block, which holds both ends of its pairs."""


class Copy(Paired):
    """A string followed by its copy."""

    generator: Literal["copy"]
    pairs: Pairs = "identical"
    """Whether the copy has the tail tokens, or the same ones."""
    block: PositiveInt | None = None
    """Copy after every so many tokens. By default, the second half copies the first."""


class ShuffledRuns(Artificial):
    """Runs of consecutive ids, each in random order (Shuffle-N of Chiang and Lee 2022)."""

    generator: Literal["shuffled-runs"]
    span: Annotated[int, Field(ge=2)] = 8
    """Tokens in a run."""

    @model_validator(mode="after")
    def _check_span(self) -> Self:
        if self.span > self.vocab_size:
            raise ValueError(f"`span` ({self.span}) is above `vocab_size` ({self.vocab_size})")
        return self


class Grammar(Generated):
    """One of a family of sister languages, with gold parts of speech, trees and topics. Sisters
    must agree on `family`, `vocab_size`, `topics` and `ambiguous`."""

    generator: Literal["grammar"]
    seed: NonNegativeInt = 0
    """Fixes the spellings and the corpus. Give each sister its own, or they are spelt alike."""
    family: NonNegativeInt = 0
    """Fixes the meanings and topics."""
    vocab_size: Annotated[int, Field(le=100_000)] = 1000
    """The maximum number of word forms."""
    topics: Annotated[int, Field(ge=2)] = 4
    """The number of sentence topics."""
    ambiguous: Share = 0.3
    """The share of verbs spelt like a noun."""
    shared: Share = 0.2
    """The share of words that keep the family's spelling. Two sisters have the smaller of their
    shares in common."""
    verb: Literal["initial", "medial", "final"] = "medial"
    """The word order: VSO, SVO or SOV."""
    adposition: Literal["before", "after"] = "before"
    """Prepositions or postpositions."""
    adjective: Literal["before", "after"] = "before"
    """Its place relative to the noun."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.vocab_size < (least := 50 + 25 * self.topics):
            raise ValueError(f"{self.topics} topics need a `vocab_size` of at least {least}")
        return self


class Custom(Generated):
    """Sentences from a Python function of your own."""

    generator: Literal["custom"]
    file: CodeFile
    """A Python file, looked for in `data_dir`, then beside the config, then in the working folder.
    Editing it reruns dependent jobs."""
    function: str
    """Called as `function(rng, sentences, vocab_size, **options)`, it yields that many lists of
    integers from 0 to `vocab_size` - 1."""
    vocab_size: PositiveInt
    """Token types, without the special tokens."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Further keyword arguments for the function."""


Generator = Annotated[
    Unstructured
    | Nesting
    | Flat
    | Dyck
    | Crossing
    | Mixed
    | BoundedShuffle
    | Copy
    | ShuffledRuns
    | Grammar
    | Custom,
    Field(discriminator="generator"),
]


class GenerateJob(Settings):
    language: Generator


class GeneratedTaskJob(Settings):
    grammar: Grammar
    type: str
    label: str | None
    sizes: dict[str, PositiveInt]
