"""Settings of the training loop, shared by every stage that trains."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from lexgraft.config.base import Settings, Share, as_list
from lexgraft.spec.layers import layer_range

NAMED_PARTS = ("encoder", "embeddings", "positions", "attention", "feed-forward", "norms")


def _known_parts(parts: list[str]) -> list[str]:
    for part in parts:
        if part not in NAMED_PARTS and not layer_range(part):
            raise ValueError(
                f"`{part}` is not a part; use `nothing`, {', '.join(NAMED_PARTS)}, "
                "`layer 2` or `layers 1-3`"
            )
    return sorted(set(parts))


def _list_of_parts(value: Any) -> Any:
    return [] if value in ("nothing", ["nothing"]) else as_list(value)


Parts = Annotated[list[str], BeforeValidator(_list_of_parts), AfterValidator(_known_parts)]


class Training(Settings):
    batch_tokens: PositiveInt = 2048
    """Tokens in one update, over all devices together."""
    learning_rate: PositiveFloat | None = None
    """The peak learning rate. By default it follows from the stage and the encoder's width."""
    optimiser: Literal["muon", "adamw"] = "adamw"
    """`muon` updates the layers' weight matrices with Muon and all else with AdamW."""
    schedule: Literal["linear", "inverse-sqrt", "constant"] = "linear"
    """After warm-up, `linear` holds the learning rate until half-way and then lowers it to zero."""
    warmup: Share = 0.03
    """The share of training spent on learning-rate warm-up."""
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    """Decoupled weight decay, for matrices only."""
    clip: PositiveFloat = 1.0
    """The threshold for gradient norm clipping."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The dropout probability throughout the model."""
    evaluations: PositiveInt = 8
    """The number of dev evaluations, evenly spaced over training."""
    patience: PositiveInt | None = None
    """Early stopping: stop after this many evaluations without a better dev score, and keep the
    best weights."""
    micro_batch_tokens: PositiveInt | None = None
    """Gradient accumulation: a device reads a batch in pieces of at most this many tokens, or of
    one example. The update is that of the whole batch."""
    gradient_checkpointing: bool | None = None
    """Keep only each layer's input, and compute the rest again in the backward pass."""
    lora: PositiveInt | None = None
    """The rank of LoRA updates to the layers' matrices, which are merged after training. Not for a
    new model; with it, `freeze` is by default `nothing`."""
    devices: PositiveInt = Field(default=1, exclude=True)
    """GPUs, or CPU processes, that share the job. Changing it reruns nothing."""

    @model_validator(mode="before")
    @classmethod
    def _lora_trains_the_encoder(cls, raw: Any) -> Any:
        thaws = isinstance(raw, dict) and raw.get("lora") and "freeze" in cls.model_fields
        return {"freeze": []} | raw if thaws else raw

    @model_validator(mode="after")
    def _lora_goes_with_the_rest(self) -> Self:
        for method in ("anchor", "mixup", "unfreeze"):
            if self.lora and getattr(self, method, None):
                raise ValueError(f"`{method}` acts on the matrices that `lora` keeps frozen")
        return self


class LanguageModelling(Training):
    tokens: Annotated[int, Field(ge=0)]
    """The number of training tokens, including special tokens but not padding."""
    mask_rate: Annotated[float, Field(gt=0, lt=1)] = 0.25
    """Share of tokens that a masked encoder predicts in training. Evaluation always masks 15%."""
    negatives: NonNegativeInt | None = None
    """Train with a sampled softmax over each batch's targets and this many other tokens, or with 0
    the full softmax. By default a fifth of the vocabulary, [where that is
    faster](training.md#the-sampled-softmax)."""
    precondition: bool | None = None
    """Whether tokens with similar contexts [share their embeddings'
    updates](training.md#preconditioning). By default they do where embeddings start at random,
    except in a generative model."""
