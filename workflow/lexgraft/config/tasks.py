"""The `tasks` section: labelled data, by language."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from lexgraft.config.layout import Label
from lexgraft.config.probe_tasks import ProbeTask
from lexgraft.config.task_base import LabelledTask, TaskBase
from lexgraft.spec.pairs import languages_of
from lexgraft.spec.splits import OWN_LANGUAGE, parts_of


class TaggingTask(LabelledTask):
    roles: ClassVar = ("words", "label")
    fine_tuned: ClassVar = True
    probed_by: ClassVar = "layers"
    grammar_labels: ClassVar = ("upos", "deprel")
    translated_by: ClassVar = ("dictionary", "model", "translator", "parallel")

    type: Literal["tagging"]
    """A label for each word."""
    metric: Literal["accuracy", "span_f1", "label_f1"] | None = None
    """By default `label_f1` if `positive_label` is given, `span_f1` if the labels are span tags
    of any [scheme](input.md#span-tags), and otherwise `accuracy`."""
    positive_label: Label | None = None
    """The label whose F1 is reported, such as an error tag."""

    @model_validator(mode="after")
    def _label_to_score(self) -> Self:
        if self.metric and (self.metric == "label_f1") != (self.positive_label is not None):
            raise ValueError("`metric: label_f1` and `positive_label` go together")
        return self


class ClassificationTask(LabelledTask):
    roles: ClassVar = ("text", "text_pair", "label")
    fine_tuned: ClassVar = True
    grammar_labels: ClassVar = ("topic",)
    translated_by: ClassVar = ("dictionary", "model", "translator", "parallel")

    type: Literal["classification"]
    """A label for each text, or for each pair when `columns` names `text_pair`."""


class ParsingTask(LabelledTask):
    roles: ClassVar = ("words", "heads", "label")
    fine_tuned: ClassVar = True
    probed_by: ClassVar = "layers"
    grammar_labels: ClassVar = ()
    translated_by: ClassVar = ("dictionary",)

    type: Literal["parsing"]
    """A head and a relation for each word."""
    subtypes: bool = False
    """Keep `nmod:poss` apart from `nmod`. Subtypes differ between treebanks."""


class QaTask(TaskBase):
    roles: ClassVar = ("id", "question", "context", "answer", "start", "span")
    fine_tuned: ClassVar = True
    translated_by: ClassVar = ("dictionary", "model", "translator")

    type: Literal["qa"]
    """Extractive question answering."""


class RetrievalTask(TaskBase):
    roles: ClassVar = ("text",)
    grammar_labels: ClassVar = ()

    type: Literal["retrieval"]
    """Find each sentence's translation. The languages' files hold the same rows in one order."""

    @model_validator(mode="after")
    def _parallel(self) -> Self:
        whole = any(splits.all for splits in self.data.values())
        divided = [splits for splits in self.data.values() if whole or splits.train]
        if len({(splits.split, *parts_of(splits)) for splits in divided}) > 1:
            raise ValueError("parallel data needs the same parts and `split` in every language")
        return self

    def for_language(self, language: str) -> Self:
        # A row that is blank in one language has to go in all, so each job sees the others.
        others = [data for name, data in sorted(self.data.items()) if name != language]
        numbered = {f"other{index}": data for index, data in enumerate(others)}
        return self.model_copy(update={"data": {OWN_LANGUAGE: self.data[language], **numbered}})


class MinimalPairsTask(TaskBase):
    roles: ClassVar = ("good", "bad", "kind")
    probed_by: ClassVar = "minimal_pairs"
    grammar_labels: ClassVar = ()

    type: Literal["minimal_pairs"]
    """Pairs of a grammatical and an ungrammatical sentence."""


class TranslationTask(TaskBase):
    roles: ClassVar = ("source", "target")

    type: Literal["translation"]
    """Sentence pairs. Each name under `data` is a language pair, such as `cs-en`. A split is a file
    of pairs, or `{lines: {source: FILE, target: FILE}}`."""
    metric: Literal["bleu", "chrf"] | None = None
    """Ranks models and selects checkpoints. By default `bleu`."""
    tokenize: Literal["13a", "intl", "zh", "char", "none"] | None = None
    """sacreBLEU's tokenizer. By default `zh` for Chinese, `char` for other targets without spaces,
    and otherwise `13a`."""

    @model_validator(mode="after")
    def _names_pairs(self) -> Self:
        for pair, splits in self.data.items():
            languages_of(pair)
            if splits.generated:
                raise ValueError("sentence pairs come from files, and are not generated")
            if any(
                part.lines and (part.files or len(part.lines) != 2)
                for part in parts_of(splits).values()
            ):
                raise ValueError(
                    "give either `files` of pairs, or `lines` of `source` and `target`"
                )
        return self

    def for_language(self, language: str) -> Self:
        # The pair's name stays, since it finds the columns of a file.
        return self.model_copy(update={"data": {language: self.data[language]}})


FileTask = (
    TaggingTask
    | ClassificationTask
    | ParsingTask
    | QaTask
    | RetrievalTask
    | MinimalPairsTask
    | TranslationTask
)
Task = Annotated[FileTask | ProbeTask, Field(discriminator="type")]
