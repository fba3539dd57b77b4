"""The `finetuning` section: stage finetune."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from lexgraft.study.schema.base import Name, Names, Settings, Share
from lexgraft.study.schema.training import Parts, Training


class FinetuneSettings(Training):
    tokens: Annotated[int, Field(ge=0)] | None = None
    """Training budget. By default three passes over the data, or up to 20 over a small set. `0`
    scores a `pretrained` checkpoint that was fine-tuned elsewhere, with its own head."""
    batch_tokens: PositiveInt = 1024
    """Tokens in one update, over all devices together."""
    warmup: Share = 0.06
    """Share of the budget over which the rate rises."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """Rate of every dropout in the model."""
    evaluations: PositiveInt = 4
    """How often dev is scored. The best checkpoint is kept."""
    noise: Annotated[float, Field(ge=0)] = 1.0
    """Gaussian noise on the embeddings, in standard deviations of the table. It costs a little in
    the L1 and makes the model bear a new lexicon. Not used with `lexicon: new`."""
    lexicon: Literal["frozen", "new"] = "frozen"
    """`new` trains a fresh lexicon for the task's language on the task alone, to see what the body
    brings by itself. Such a model is not swapped."""
    freeze: Parts = []
    """Parts of the encoder that stay as they are."""
    adapters: PositiveInt | None = None
    """Bottleneck size of task adapters, which stack on a lexicon's and train even when the encoder
    is frozen."""


class TaskSpec(Settings):
    """What a job needs to know of a task, beside its data."""

    type: str
    metric: str | None = None
    positive_label: str | None = None


class FinetuneJob(FinetuneSettings):
    task: TaskSpec


class Finetuning(FinetuneSettings):
    encoders: Names
    """The encoders that are each fine-tuned."""
    task: Name
    """The task."""
    language: Name | None = None
    """The language whose labels are trained on. By default, the encoder's."""
    layer: Annotated[int, Field(ge=0)] | None = None
    """For a `retrieval` task, which trains nothing: the layer whose mean states are compared. By
    default the one two thirds of the way up."""
