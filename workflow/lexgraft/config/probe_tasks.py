"""Task types that only probes read."""

from typing import ClassVar, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from lexgraft.config.files import File
from lexgraft.config.task_base import Layout, TaskBase
from lexgraft.spec.splits import parts_of


class AnnotatedCorpus(TaskBase):
    """A task whose files have one fixed format."""

    script: ClassVar = "probe_labels"
    probed_by: ClassVar = "layers"

    def has_comments(self) -> bool:
        """Whether the files are CoNLL-U, whose comments `where` can test."""
        return True

    @model_validator(mode="after")
    def _fixed_format(self) -> Self:
        parts = [part for splits in self.data.values() for part in parts_of(splits).values()]
        usable = {"encoding", "where"} if self.has_comments() else {"encoding"}
        for layout in (self, *self.data.values(), *parts):
            for name in (*Layout.model_fields, "lines"):
                if name not in usable and getattr(layout, name, None) is not None:
                    raise ValueError(f"`{name}` does not apply: this task's files have one format")
        return self


class ArcsTask(AnnotatedCorpus):
    type: Literal["arcs"]
    """Dependencies between two words. Arcs from the root are left out."""
    graph: Literal["basic", "enhanced", "sdp"] = "basic"
    """CoNLL-U's tree or enhanced graph, or the graph of SemEval 2015 SDP files."""
    predict: Literal["label", "existence"] = "label"
    """An arc's whole label, or whether two words have an arc. For `existence`, each arc is matched
    by a false one from a random other word to the same dependent."""
    seed: int = 0
    """Another seed samples other false arcs."""

    def has_comments(self) -> bool:
        return self.graph != "sdp"


class CoreferenceTask(AnnotatedCorpus):
    type: Literal["coreference"]
    """Whether two one-word mentions corefer. Reads `Entity=` in `.conllu` files, and any other
    file as CoNLL-2012."""
    passage_words: int = Field(100, ge=1)
    """Both mentions lie in one passage, which joins a document's sentences up to this length."""
    seed: int = 0
    """Another seed samples other false pairs."""


class ConjunctsTask(AnnotatedCorpus):
    probe_metric: ClassVar = "span_f1"

    type: Literal["conjuncts"]
    """The spans of the conjuncts of each outermost coordination, from CoNLL-U trees."""


class ConstituentsTask(AnnotatedCorpus):
    type: Literal["constituents"]
    """The label of a constituent above each word, from Penn Treebank brackets."""
    ancestor: int = Field(1, ge=0)
    """1 is the parent of the word's tag, 2 its grandparent, and so on. 0 is the tag itself."""

    def has_comments(self) -> bool:
        return False


class AdpositionsTask(AnnotatedCorpus):
    type: Literal["adpositions"]
    """The supersenses of one-word adpositions and possessives, from CoNLL-U-Lex files."""
    supersense: Literal["role", "function"] = "role"
    """The role in the scene, or the function of the word itself."""


class FactualityTask(AnnotatedCorpus):
    probe_metric: ClassVar = "pearson"

    type: Literal["factuality"]
    """Whether an event happened, from -3 to 3. The splits are the CoNLL-U files of English EWT."""
    judgements: File
    """The table of UDS "It Happened", which numbers the sentences of release 1.2."""
    added_sentences: list[PositiveInt] = []
    """The numbers of the training sentences that release 1.2 does not have."""

    @model_validator(mode="after")
    def _own_splits(self) -> Self:
        if any(splits.all for splits in self.data.values()):
            raise ValueError("the judgements are numbered by split: give train, dev and test")
        return self


class AgreementTask(AnnotatedCorpus):
    script: ClassVar = "probe_agreement"
    probed_by: ClassVar = "minimal_pairs"

    type: Literal["agreement"]
    """Minimal pairs from CoNLL-U trees: a verb with a noun subject gets the wrong number."""
    max_words: int = Field(30, ge=2)
    """Longer sentences are left out."""


class RegressionTask(TaskBase):
    script: ClassVar = "probe_tables"
    roles: ClassVar = ("words", "label")
    probed_by: ClassVar = "layers"
    probe_metric: ClassVar = "pearson"

    type: Literal["regression"]
    """A number for each word, or `_` for a word that is not scored."""


class SensesTask(TaskBase):
    script: ClassVar = "probe_tables"
    roles: ClassVar = ("words", "label")
    probed_by: ClassVar = "similarity"
    probe_metric: ClassVar = "spearman"

    type: Literal["senses"]
    """Whether a word has the same sense in two sentences, from a sense for each word, or `_`."""
    uses_per_word: int = Field(3, ge=1)
    """The most uses of a word to pair, each with the same sense and with another."""


class WordPairTask(TaskBase):
    script: ClassVar = "probe_tables"
    roles: ClassVar = (
        "text",
        "text_pair",
        "label",
        "positions",
        "start1",
        "end1",
        "start2",
        "end2",
    )


class WordInContextTask(WordPairTask):
    probed_by: ClassVar = "layers"

    type: Literal["word_in_context"]
    """Whether a word has the same sense in two sentences."""


class WordSimilarityTask(WordPairTask):
    probed_by: ClassVar = "similarity"
    probe_metric: ClassVar = "spearman"

    type: Literal["word_similarity"]
    """How similar two words are, each in a sentence of its own."""


ProbeTask = (
    ArcsTask
    | CoreferenceTask
    | ConjunctsTask
    | ConstituentsTask
    | AdpositionsTask
    | FactualityTask
    | AgreementTask
    | RegressionTask
    | SensesTask
    | WordInContextTask
    | WordSimilarityTask
)
