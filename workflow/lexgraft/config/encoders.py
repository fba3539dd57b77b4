"""The `encoders` section: stage pretrain."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, PositiveFloat, PositiveInt, Tag, model_validator

from lexgraft.config.base import Names, Settings
from lexgraft.config.files import PretrainedModel
from lexgraft.config.tokenizers import TokenizerSettings
from lexgraft.config.training import LanguageModelling


def usual_heads(values: dict[str, Any]) -> int:
    width = values.get("width", 128)
    return max((n for n in range(1, width // 32 + 1) if width % (2 * n) == 0), default=1)


class Architecture(Settings):
    objective: Literal["causal", "masked"] = "causal"
    """Next-token prediction or masked language modelling."""
    architecture: Literal["transformer", "lstm", "elmo", "elmo-transformer"] = "transformer"
    """An LSTM gets as many parameters as the Transformer that the other settings describe. `elmo`
    is a forward and a backward LSTM, with cells of size `feed_forward`, over character
    convolutions. `elmo-transformer` has Transformer layers in their place."""
    layers: PositiveInt = 3
    """The number of layers."""
    width: PositiveInt = 128
    """Size of embeddings and hidden states."""
    heads: PositiveInt = Field(default_factory=usual_heads)
    """Attention heads. By default, the most that leave each an even size of 32 or more."""
    feed_forward: PositiveInt = Field(default_factory=lambda values: 4 * values.get("width", 128))
    """Size of the feed-forward block. By default, four times the width."""
    positions: Literal["rotary", "absolute"] = "rotary"
    """`absolute` learns position embeddings."""
    norm: Literal["post"] | None = None
    """`post` normalises after each residual sum and uses ReLU, as PyTorch's standard Transformer
    layer does. It is for causal Transformers with `positions: absolute`."""
    init_std: PositiveFloat | None = None
    """The standard deviation with which a Transformer's matrices and position embeddings start, by
    default 0.02. Xavier's rule gives about `width` to the power -0.5."""
    attention_init: Literal["local", "random"] | None = None
    """`local` starts each head of a Transformer with rotary positions [looking at one
    neighbour](training.md#encoders). The default is `random`."""
    max_length: Annotated[int, Field(ge=8)] = 128
    """Longest input in tokens. Longer inputs are split."""
    next_sentence: bool = False
    """Train next-sentence prediction beside the masked objective, here and in stage embed."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.next_sentence and self.objective != "masked":
            raise ValueError("`next_sentence` needs `objective: masked`")
        if self.architecture.startswith("elmo") and self.objective != "causal":
            raise ValueError(f"`architecture: {self.architecture}` needs `objective: causal`")
        if self.architecture.endswith("transformer") and self.width % self.heads:
            raise ValueError(f"`width` {self.width} is not a multiple of `heads` {self.heads}")
        for name in ("norm", "init_std"):
            if getattr(self, name) and self.architecture != "transformer":
                raise ValueError(f"`{name}` needs `architecture: transformer`")
        if self.norm and (self.objective, self.positions) != ("causal", "absolute"):
            raise ValueError("`norm: post` needs `objective: causal` and `positions: absolute`")
        rotary = self.architecture == "transformer" and self.positions == "rotary"
        if self.attention_init == "local" and not rotary:
            raise ValueError("`attention_init: local` needs a Transformer with rotary positions")
        if rotary and self.width // self.heads % 2:
            raise ValueError("rotary positions need `width` / `heads` to be even")
        return self


class PretrainSettings(Architecture, LanguageModelling):
    optimiser: Literal["muon", "adamw"] = "muon"
    """`muon` updates the layers' weight matrices with Muon and all else with AdamW."""
    precondition: bool = True
    """Whether tokens with similar contexts [share their embeddings'
    updates](training.md#preconditioning)."""
    keep: list[PositiveInt] = []
    """Token counts at which a checkpoint is kept, for probes to follow training."""
    forget_every: PositiveInt | None = None
    """Active forgetting: reinitialise the token embeddings after this many updates."""
    rows: Literal["learned", "static"] = "learned"
    """The token embeddings. `static` trains the layers over frozen static embeddings. A lexicon
    with `init: mapped` then needs no training."""
    vocabulary: Literal["shared", "disjoint"] = "shared"
    """With several languages: one tokenizer and lexicon for all, or each language its own."""
    temperature: Annotated[float, Field(ge=1)] = 2.0
    """With several languages, each is sampled by its size to the power 1 / temperature."""

    @model_validator(mode="after")
    def _keeps_within_budget(self) -> Self:
        if any(count > self.tokens for count in self.keep):
            raise ValueError(f"`keep` goes past the budget of {self.tokens} tokens")
        if self.architecture.startswith("elmo") and (self.rows == "static" or self.forget_every):
            raise ValueError("`elmo` computes its rows, so they cannot be static or forgotten")
        if self.rows == "static" and self.forget_every:
            raise ValueError("`forget_every` draws the rows afresh, and `rows: static` fixes them")
        return self


class PretrainJob(PretrainSettings):
    languages: list[str] | None = None
    """Only for several languages, whose scores have to be told apart."""


class TrainedEncoder(PretrainSettings):
    language: Names | None = None
    """The source language, or a list for joint pretraining. A random encoder (`tokens: 0`) needs
    none."""
    tokenizer: TokenizerSettings | None = None
    """The tokenizer that several languages share."""

    @model_validator(mode="after")
    def _has_its_languages(self) -> Self:
        languages = self.language or []
        if self.tokens and not languages:
            raise ValueError("`language` is needed unless `tokens` is 0")
        if len(set(languages)) < len(languages):
            raise ValueError("`language` names a language twice")
        if self.rows == "static" and len(languages) != 1:
            raise ValueError("`rows: static` needs exactly one `language`")
        if self.tokenizer and (len(languages) < 2 or self.vocabulary != "shared"):
            raise ValueError(
                "`tokenizer` is for several languages with a shared vocabulary; "
                "a single language's tokenizer is set under `languages`"
            )
        return self


class ImportJob(Settings):
    pretrained: PretrainedModel


class ExportJob(Settings):
    original: PretrainedModel | None = None
    """The checkpoint whose chat template and generation settings are kept."""


class PretrainedEncoder(Settings):
    revision: str | None = None
    """A branch, tag or commit of the Hub model."""
    pretrained: PretrainedModel
    """A Hub name or a folder, which may be an earlier artifact."""
    language: Names
    """The language, or languages, that the model reads."""


def _kind(value: Any) -> str:
    given = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return "pretrained" if "pretrained" in given else "trained"


Encoder = Annotated[
    Annotated[TrainedEncoder, Tag("trained")] | Annotated[PretrainedEncoder, Tag("pretrained")],
    Discriminator(_kind),
]
