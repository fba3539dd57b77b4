"""The `translation` section: encoder-decoders, trained in stage finetune."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    Tag,
    model_validator,
)

from lexgraft.config.base import Name, Names, Settings, Share, as_list
from lexgraft.config.encoders import usual_heads
from lexgraft.config.files import File, PretrainedModel
from lexgraft.config.initialisers import NEED_A_LIST
from lexgraft.config.parallel import ParallelCorpus
from lexgraft.config.training import Training

Block = Literal["source-embeddings", "encoder", "cross-attention", "decoder", "target-embeddings"]


def _list_of_blocks(value: Any) -> Any:
    return [] if value in ("nothing", ["nothing"]) else as_list(value)


Blocks = Annotated[
    list[Block], BeforeValidator(_list_of_blocks), AfterValidator(lambda all_: sorted(set(all_)))
]


class Seq2SeqShape(Settings):
    layers: PositiveInt = 3
    """Layers of the encoder."""
    decoder_layers: PositiveInt = Field(default_factory=lambda values: values.get("layers", 3))
    """By default `layers`."""
    width: Annotated[int, Field(ge=4)] = 128
    """Size of embeddings and hidden states."""
    heads: PositiveInt = Field(default_factory=usual_heads)
    """Attention heads. By default, the most that leave each an even size of 32 or more."""
    feed_forward: PositiveInt = Field(default_factory=lambda values: 4 * values.get("width", 128))
    """Size of the feed-forward block. By default, four times the width."""
    max_length: Annotated[int, Field(ge=8)] = 256
    """Longest sentence in tokens."""
    vocab_size: Annotated[int, Field(ge=16)] = 4000
    """The maximum size of each tokenizer, learned from the training pairs."""
    vocabulary: Literal["shared", "disjoint"] = "shared"
    """One lexicon for both sides, or each its own."""

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"`width` {self.width} is not a multiple of `heads` {self.heads}")
        return self


class LexiconStart(Settings):
    init: Literal[
        "translations",
        "assigned",
        "pieces",
        "random",
        "overlap",
        "dictionary",
        "focus",
        "wechsel",
        "aligned",
        "mapped",
    ]
    """How the new embeddings are [initialised](translation.md#a-new-language)."""
    extend: bool | None = None
    """Keep the model's own tokens beside the new ones. By default only `translations` and `pieces`
    do."""
    vocab_size: Annotated[int, Field(ge=16)] | None = None
    """The maximum number of new tokens. By default 4,000, or for a source that `translations`
    extends, twice the model's own."""
    dictionary: File | None = None
    """On each line a word of the language `like`, a tab and its translation."""


class NewLexicon(LexiconStart):
    """A new lexicon for a translation model. A plain word is short for `{init: word}`."""

    like: Name | None = None
    """The model's language whose embeddings initialise the new ones, and for which `both` adds no
    tokens. By default the one on this side of the parent's first pair."""
    parallel: Annotated[list[ParallelCorpus], BeforeValidator(as_list)] | None = None
    """For `translations`, text in `like` (the source language) and the new language. Without it or
    a `dictionary`, the training pairs serve."""

    @model_validator(mode="before")
    @classmethod
    def _as_init(cls, value: Any) -> Any:
        return {"init": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_its_list(self) -> Self:
        if self.init in NEED_A_LIST and self.dictionary is None:
            raise ValueError(f"`init: {self.init}` needs a file under `dictionary`")
        return self


class TranslationLoop(Training):
    tokens: NonNegativeInt
    """Training tokens, source plus target. With 0 the model is only evaluated."""
    optimiser: Literal["muon", "adamw"] | None = None  # type: ignore[assignment]
    """By default `muon` for a model built here and its children, else `adamw`."""
    warmup: Share = 0.06
    """The share of training spent on learning-rate warm-up."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The dropout probability on the embeddings and on each block's output."""
    evaluations: PositiveInt = 4
    """The number of dev evaluations. The best checkpoint is kept."""
    chosen_by: Literal["score", "loss"] = "score"
    """Select checkpoints by the task's metric under greedy decoding, or by dev loss."""
    label_smoothing: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The target probability spread over the vocabulary."""
    freeze: Blocks = []
    """Blocks to freeze. `decoder` excludes its cross-attention."""
    adapters: PositiveInt | None = None
    """Bottleneck size of adapters in the encoder and the decoder. They are never frozen."""
    anchor: NonNegativeFloat | None = None
    """Weight of the squared distance from the weights that training started with."""
    sampling: Literal["size", "uniform"] | Annotated[float, Field(ge=1)] | None = None
    """How language pairs are sampled. A number is a temperature, by default 2."""
    decoders: Literal["shared", "separate"] = "shared"
    """With several target languages: one decoder and a language tag, or a decoder for each."""
    beams: PositiveInt = 4
    """Beam size for the final scores and the exported model. 1 is greedy decoding."""


class TranslationEntry(TranslationLoop):
    task: Name
    """A task of type `translation`."""
    pair: Names
    """The task's language pair, such as `cs-en`, or a list for joint training."""
    shots: PositiveInt | None = None
    """Train on only this many sentence pairs of the first `pair`, sampled by the seed."""
    loss_weights: dict[Name, NonNegativeFloat] | None = None
    """Loss weights by `pair`, 1 by default."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    """Run once, with this seed. That run is the parent on every seed of the study."""

    @model_validator(mode="after")
    def _trains_something(self) -> Self:
        if len(self.freeze) == len(get_args(Block)) and not self.adapters:
            raise ValueError(
                "`freeze` has every block, so nothing is left to train; add `adapters`"
            )
        return self


class NewTranslator(Seq2SeqShape, TranslationEntry):
    """A Transformer trained from scratch."""

    tokens: PositiveInt
    """Training tokens, source plus target."""


class Continued(TranslationEntry):
    source: NewLexicon | None = None
    """A new lexicon for the encoder."""
    target: NewLexicon | None = None
    """A new lexicon for the decoder."""
    both: NewLexicon | None = None
    """One new lexicon for a model whose sides share theirs."""
    codes: dict[Name, str] | None = None
    """For NLLB, M2M100 and mBART, each language's code, as in `{fr: fra_Latn}`. One that the model
    lacks is added. By default a language's name is its code."""
    prompt: str | dict[Name, str] | None = None
    """The prefix of each source sentence, such as T5's `"translate English to French: "` or
    Marian's `">>fra<<"`. With several target languages, one for each."""

    @model_validator(mode="after")
    def _one_lexicon_a_side(self) -> Self:
        if self.both and (self.source or self.target):
            raise ValueError("give `both`, or `source` and `target`")
        return self


class ChildTranslator(Continued):
    """Starts from another entry's model."""

    parent: Name
    """That entry."""


class PretrainedTranslator(Continued):
    """Starts from a T5, mT5, BART, mBART, Marian, M2M100 or NLLB checkpoint."""

    revision: str | None = None
    """A branch, tag or commit of the Hub model."""
    pretrained: PretrainedModel
    """The checkpoint, which may be an earlier export."""


def _kind(value: Any) -> str:
    given = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return "pretrained" if "pretrained" in given else "child" if "parent" in given else "trained"


Translation = Annotated[
    Annotated[NewTranslator, Tag("trained")]
    | Annotated[ChildTranslator, Tag("child")]
    | Annotated[PretrainedTranslator, Tag("pretrained")],
    Discriminator(_kind),
]


class PairSpec(Settings):
    """What a job needs to know of a language pair, beside its data."""

    source: str
    target: str
    metric: str
    tokenize: str
    shots: int | None = None
    weight: float | None = None
    names: dict[str, str] | None = None
    """Its `language`, only where a job has several pairs to tell apart."""


class LexiconSpec(LexiconStart):
    sides: list[str]
    new_sides: list[str]
    """Those of `sides` whose language in the first pair is new to the model."""


class TranslatorJob(TranslationLoop):
    pairs: list[PairSpec]
    shape: Seq2SeqShape | None = None
    pretrained: PretrainedModel | None = None
    lexicons: list[LexiconSpec] = []
    codes: dict[str, str] = {}
    prompts: dict[str, str] = {}


class PivotJob(Settings):
    pairs: list[PairSpec]
    like: str
    """The side of the first pair that is the L1."""


class PairScoreJob(Settings):
    pair: PairSpec
