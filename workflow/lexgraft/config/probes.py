"""The entries under `probes`, and the settings of the jobs that they expand to."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lexgraft.config.base import Names, Settings, as_list, distinct
from lexgraft.config.files import File

Control = Literal["majority", "word-majority", "static", "random-weights", "control-task"]
Subword = Literal["first", "last", "mean"]
Listed = (BeforeValidator(as_list), AfterValidator(distinct))
Stronger = Annotated[list[Literal["mlp", "lstm", "bilstm"]], *Listed]


class ProbeBase(Settings):
    models: Annotated[list[str], Field(min_length=1), *Listed]
    """Models by their path through the stages: `bert`, `bert/spanish`, `bert/tagger`."""
    checkpoints: bool = False
    """Also probe the checkpoints that each encoder lists under `keep`."""


class LanguageProbe(ProbeBase):
    languages: Names | None = None
    """By default, those of each model's lexicon."""


class TaskProbe(LanguageProbe):
    tasks: Names
    """Entries of `tasks`."""


class Fitting(Settings):
    classifier: Literal["linear", "mlp", "lstm", "bilstm"] = "linear"
    """`mlp` has one hidden layer. `lstm` is a left-to-right LSTM under a linear layer, and `bilstm`
    a two-layer, two-direction LSTM under an MLP."""
    hidden: int | None = Field(default=None, ge=1)
    """By default 1,024 units for `mlp`, 200 for `lstm` and 512 for `bilstm`."""
    epochs: int | None = Field(default=None, ge=1)
    """By default 2 for `linear` and 6 otherwise. Each layer keeps its best state on dev."""
    min_steps: int = Field(default=500, ge=1)
    """Small training sets get more epochs, to reach this many steps."""
    learning_rate: float | None = Field(default=None, gt=0)
    """Adam's peak rate. The default depends on the classifier and its input width."""

    @model_validator(mode="after")
    def _check_hidden(self) -> Fitting:
        if self.classifier == "linear" and self.hidden:
            raise ValueError(
                "a linear classifier has no `hidden` size; choose another `classifier`"
            )
        return self


class LayerProbe(TaskProbe, Fitting):
    """A classifier on every layer, for tasks on words or pairs of words."""

    type: Literal["layers"] = "layers"
    subword: Subword = "last"
    """Which of a word's subwords represents it."""
    train_words: int | None = Field(None, ge=1)
    """Train on a sample of at most this many words per task, the same sentences for every model and
    control."""
    held_out_words: int | None = Field(None, ge=1)
    """Likewise for dev and for test. By default they stay whole."""
    stronger: dict[str, Stronger] | None = None
    """By task, further classifiers for the layer chosen on dev, as in `{pos: [mlp, lstm]}`. They
    have their default size, epochs and learning rate."""
    scalar_mix: bool = False
    """Also probe a learned weighted mean of the layers."""
    controls: Annotated[list[Control], *Listed] = ["majority", "word-majority"]
    """Baselines to evaluate with the model."""
    vectors: File | None = None
    """A GloVe or word2vec text file for `static`. By default vectors are trained on the language's
    text."""
    code_length: bool = False
    """Also measure the online code length of each classification task's training labels."""

    @model_validator(mode="after")
    def _check_vectors(self) -> LayerProbe:
        if self.vectors and "static" not in self.controls:
            raise ValueError("`vectors` are for the `static` control; add it to `controls`")
        return self

    @model_validator(mode="after")
    def _check_stronger(self) -> LayerProbe:
        if unknown := (self.stronger or {}).keys() - set(self.tasks):
            raise ValueError(f"`stronger` names `{min(unknown)}`, which is not under `tasks`")
        return self


class ContextTraining(Settings):
    tokens: int = Field(400_000, ge=1000)
    """The training budget. A sequence has 20 tokens on average."""
    offsets: (
        Annotated[list[Annotated[int, Field(ge=-14, le=7)]], Field(min_length=1), *Listed] | None
    ) = None
    """Positions to recover, relative to the token that is read: the last for a causal encoder
    (by default -9, -4 to 0), the middle one for a masked encoder (-6, -3 to 3, 6)."""
    learning_rate: float = Field(0.02, gt=0)
    """The peak rate for the new embeddings and the classifiers."""


class ContextProbe(ProbeBase, ContextTraining):
    """How much context a token's hidden state retains, on sequences of random tokens."""

    type: Literal["context"]


class Prediction(Settings):
    tokens: int = Field(200_000, ge=1000)
    """The most training tokens to encode. Dev and test get a fifth as many."""
    vocab_size: int = Field(1000, ge=2)
    """How many frequent tokens are predicted. All others form one class."""
    direction: Literal["forward", "backward"] = "forward"
    """`backward` predicts the previous token, from the backward half of an `elmo` or
    `elmo-transformer` encoder."""


class LanguageModelProbe(LanguageProbe, Prediction):
    """A linear language model on every layer: the next token, the previous or a masked one."""

    type: Literal["language_model"]


class PairScoring(Settings):
    scoring: Literal["sentence", "word", "token"] = "sentence"
    """`sentence` compares whole sentences by likelihood (pseudo-likelihood for a masked model).
    `word` compares only the words that differ, however many tokens they have. `token` compares only
    the token that differs, and drops pairs that differ in more than one."""


class MinimalPairProbe(TaskProbe, PairScoring):
    """How often the model prefers the grammatical sentence of a pair."""

    type: Literal["minimal_pairs"]


class Pooling(Settings):
    subword: Subword = "mean"
    """Which of a word's subwords represents it."""


class SimilarityProbe(TaskProbe, Pooling):
    """How well the cosine of two words in context follows graded similarity."""

    type: Literal["similarity"]


class Exported(Settings):
    subword: Subword = "last"
    """Which of a word's subwords represents it."""
    layers: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1), *Listed] | None = None
    """The layers to write, 0 being the embeddings. By default all."""


class FeatureExport(TaskProbe, Exported):
    """Writes a vector for every word of the tasks' sentences."""

    type: Literal["features"]


def _default_type(raw: Any) -> Any:
    return {"type": "layers", **raw} if isinstance(raw, dict) else raw


Probe = Annotated[
    LayerProbe
    | ContextProbe
    | LanguageModelProbe
    | MinimalPairProbe
    | SimilarityProbe
    | FeatureExport,
    Field(discriminator="type"),
    BeforeValidator(_default_type),
]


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
    held_out_words: int | None = None


class LayerJob(OnModel, OnTasks, Fitting):
    subword: Subword
    stronger: dict[str, Stronger] | None = None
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


class FeatureExportJob(OnModel, OnTasks, Exported):
    pass
