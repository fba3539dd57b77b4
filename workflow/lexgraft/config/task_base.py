"""What every task shares: where its data is, and how the files are laid out."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from lexgraft.config.base import Name, Settings, Share
from lexgraft.config.files import File, Files, is_long_form
from lexgraft.config.layout import Column, Label, RecordFormat, RowLayout
from lexgraft.spec.splits import (
    HELD_OUT_SHARE,
    OWN_LANGUAGE,
    own_columns,
    parts_of,
    shares_by_split,
)


class Layout(RowLayout):
    """Given for a task, one of its languages or one part. The innermost wins."""

    format: RecordFormat | None = None
    """By default inferred from the suffix. `columns` has one word per line and a blank line after
    each sentence."""
    columns: dict[str, Column] | None = None
    """Each field's column, by name or number from 1, as in `{text: premise, text_pair:
    hypothesis}`. By default it has the field's name."""
    label: Column | None = None
    """Short for `columns: {label: ...}`. In CoNLL-U it is `upos` by default, and may be another
    column, one feature such as `feats.Number` or `misc.NER`, or a comment."""
    label_map: dict[Label, Label | None] | None = None
    """Labels to rename, as in `{contradictory: contradiction}`. `null` means no label."""


class Part(Layout):
    files: Files | None = None
    """The split's files."""
    lines: dict[str, File] | None = None
    """Fields in separate, line-aligned files, as in `{label: labels.txt}`."""

    @model_validator(mode="before")
    @classmethod
    def _as_files(cls, value: Any) -> Any:
        return value if is_long_form(value, cls) else {"files": value}

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not self.files and not self.lines:
            raise ValueError("give `files` or `lines`")
        return self


class Shares(Settings):
    dev: Share = HELD_OUT_SHARE
    """The share of rows for dev."""
    test: Share = HELD_OUT_SHARE
    """The share for test. Train gets the rest."""
    seed: int = 0
    """Another seed gives another split."""

    @model_validator(mode="after")
    def _at_most_all(self) -> Self:
        if self.dev + self.test > 1:
            raise ValueError("dev and test add up to more than 1")
        return self


class GeneratedSizes(Settings):
    train: PositiveInt | None = None
    """Training sentences."""
    dev: PositiveInt | None = None
    """Dev sentences."""
    test: PositiveInt | None = None
    """Test sentences."""


class Splits(Layout):
    train: Part | None = None
    """Files, or `{files: ...}` with its own layout."""
    dev: Part | None = None
    """Likewise. If only `train` is given, a tenth of it."""
    test: Part | None = None
    """Likewise."""
    all: Part | None = None
    """Unsplit data."""
    split: Shares | None = None
    """How `all` is divided: by document if possible, otherwise by row."""
    generated: GeneratedSizes | None = None
    """Take the data from the language's `grammar` generator. The bare word `generated` in place of
    the splits means 2,000 train, 300 dev and 500 test sentences."""
    keep_copies: bool | None = None
    """As the task's `keep_copies`, for this language alone."""

    @model_validator(mode="before")
    @classmethod
    def _generated(cls, value: Any) -> Any:
        if value == "generated":
            return {"generated": {"train": 2000, "dev": 300, "test": 500}}
        if isinstance(value, str | list):
            raise ValueError("say which part this is: train, dev, test, or all")
        return value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.split and not self.all:
            raise ValueError("`split` divides the part `all`, which is not given")
        if self.generated and (parts_of(self) or not self.sizes()):
            raise ValueError("`generated` takes the sizes of train, dev or test, and no files")
        if not self.generated and not parts_of(self):
            raise ValueError("give train, dev, test or all")
        if twice := self.divided() & parts_of(self).keys():
            raise ValueError(f"{min(twice)} is given, and `split` also takes it from `all`")
        return self

    def sizes(self) -> dict[str, int]:
        """The sentences to generate, by split."""
        sizes = self.generated.model_dump(exclude_none=True) if self.generated else {}
        if "train" in sizes:
            sizes.setdefault("dev", max(1, sizes["train"] // 10))
        return sizes

    def divided(self) -> set[str]:
        """The splits that come from `all`."""
        return set(shares_by_split(self.split or Shares())) if self.all else set()

    def names(self) -> set[str]:
        """The splits that the job will write."""
        names = (parts_of(self).keys() - {"all"}) | self.divided() | self.sizes().keys()
        return names | {"dev"} if "train" in names else names


class TaskBase(Layout):
    """Its class variables are all that the planner knows of a task type."""

    script: ClassVar[str] = "task_data"
    """The stage script that reads this kind of task."""
    roles: ClassVar[tuple[str, ...] | None] = None
    """The fields that `columns` and `lines` may name, where the type has a fixed set."""
    fine_tuned: ClassVar[bool] = False
    """Whether `tasks/types/` has a module of its name."""
    probed_by: ClassVar[str | None] = None
    """The type of probe that scores it, by `probe_metric` unless the task has a `metric`."""
    probe_metric: ClassVar[str] = "accuracy"
    grammar_labels: ClassVar[tuple[str, ...] | None] = None
    """If a `grammar` generates its data, the labels to choose from. The first is the default."""
    translated_by: ClassVar[tuple[str, ...]] = ()
    """The ways of translating that leave its labels valid."""
    tested_through: ClassVar[tuple[str, ...]] = ("dictionary", "embeddings")
    """Further ways for data that is only scored: a prediction is traced back word by word."""

    data: dict[Name, Splits] = Field(min_length=1)
    """The files, by language."""
    keep_copies: bool | None = None
    """Keep dev and test whole and also train on their duplicates, as a benchmark's official split
    does. The report counts them."""

    @model_validator(mode="after")
    def _known_fields(self) -> Self:
        parts = [part for splits in self.data.values() for part in parts_of(splits).values()]
        named = [name for part in parts for name in part.lines or {}]
        layouts: list[Layout] = [self, *self.data.values(), *parts]
        for layout in layouts:
            named += own_columns(layout)
        for name in named:
            if self.roles and name not in (*self.roles, "document"):
                raise ValueError(f"this type has no field {name!r}, only {', '.join(self.roles)}")
        return self

    def for_language(self, language: str) -> Self:
        """The settings of one language's job. Its name stays out of them, and so of the hash."""
        return self.model_copy(update={"data": {OWN_LANGUAGE: self.data[language]}})


class LabelledTask(TaskBase):
    labels: list[Label] | None = None
    """Every label, as it should be spelt. By default those of the training data."""
    label_case: Literal["ignore", "keep"] | None = None
    """Whether to merge labels that differ only in case. They are merged by default, except in
    CoNLL-U's `xpos`, `lemma` and `feats`. Short tags such as `PD` and `Pd` need an explicit
    choice."""
