"""The settings of probe jobs: an entry's, without the names of models."""

from lexgraft.config.base import Settings
from lexgraft.config.files import File
from lexgraft.config.probes import (
    ContextTraining,
    Exported,
    Fitting,
    PairScoring,
    Pooling,
    Prediction,
    Subword,
)


class OnModel(Settings):
    checkpoint: int | None = None
    """A kept checkpoint's token count, or none for the finished model."""


class Scoring(Settings):
    """As in a tagging task, where no `metric` means the one that suits the labels."""

    metric: str | None = None
    positive_label: str | None = None


class OnTasks(Settings):
    tasks: dict[str, Scoring]
    """By name. A task's data is the input `task:<name>`."""
    train_words: int | None = None


class LayerJob(OnModel, OnTasks, Fitting):
    subword: Subword
    random_weights: bool = False
    scalar_mix: bool = False
    control_task: bool = False
    code_length: bool = False


class MajorityJob(OnTasks):
    conditions: list[str]


class StaticJob(OnTasks, Fitting):
    vectors: File | None
    code_length: bool


class ContextJob(OnModel, ContextTraining):
    pass


class LanguageModelJob(OnModel, Prediction):
    pass


class MinimalPairJob(OnModel, OnTasks, PairScoring):
    pass


class SimilarityJob(OnModel, OnTasks, Pooling):
    pass


class ExportJob(OnModel, OnTasks, Exported):
    pass
