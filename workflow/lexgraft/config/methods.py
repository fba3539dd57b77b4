"""The transfer methods, as settings of a `finetuning` entry."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    model_validator,
)

from lexgraft.config.base import Name, Names, Settings, as_list, distinct
from lexgraft.config.files import File, PretrainedModel
from lexgraft.config.training import Parts


class Methods(Settings):
    sampling: Literal["size", "uniform"] | Annotated[float, Field(ge=1)] | None = None
    """How languages or tasks are sampled. A number is a temperature, by default 2: size to the
    power 1/temperature."""
    weighting: Literal["uncertainty"] | None = None
    """Learn a weight for the loss of each language or task."""
    tag: bool | None = None
    """Add a learned language embedding for each training language after the first."""
    private: Parts | None = None
    """Parts of the encoder of which each training language trains its own copy."""
    tying: NonNegativeFloat | None = None
    """Weight of the squared distance between each `private` copy and the first language's."""
    anchor: NonNegativeFloat | None = None
    """Weight of the squared distance from the weights that fine-tuning started with."""
    unfreeze: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Gradual unfreezing: the share of training over which layers are unfrozen, from the top
    down."""
    mixup: PositiveInt | None = None
    """X-Mixup: the layer, from 1, in which a `translate_train` example attends to its original."""

    @model_validator(mode="after")
    def _has_parts_to_tie(self) -> Self:
        if self.private and "embeddings" in self.private:
            raise ValueError(
                "`private` names parts of the encoder; for own embeddings, use `lexicons`"
            )
        if self.tying is not None and not self.private:
            raise ValueError("`tying` needs `private` parts, such as `private: encoder`")
        return self


class Adversary(Settings):
    languages: Names
    """The languages or domains to distinguish from those of training. It reads the inputs of their
    `train` data, or failing that their text, and no label."""
    weight: NonNegativeFloat = 1.0
    """The final weight of the reversed gradient. With `0` the adversary only measures."""


class ModelUse(Settings):
    prompt: str | None = None
    """The prefix of each sentence for `model`, such as `"translate English to French: "`."""
    codes: dict[Name, str] | None = None
    """`model`'s code for each of the two languages, as in `{en: eng_Latn, fr: fra_Latn}`, if it
    takes codes. By default a language's name is its code."""
    beams: PositiveInt | None = None
    """Beam size. By default decoding is greedy."""


class Translator(ModelUse):
    dictionary: File | None = None
    """On each line a word of the training language, a tab and its translation."""
    revision: str | None = None
    """A branch, tag or commit of `model`."""
    model: PretrainedModel | None = None
    """A sequence-to-sequence model."""


class Translation(Translator):
    language: Name
    """The target language."""
    parallel: Name | None = None
    """The name under the task's `data` that holds the translations, row by row. For classification
    and tagging."""
    embeddings: Name | None = None
    """An entry with `init: translations`. Each word becomes the one that it was most aligned
    with there. For `translate_test` only."""
    translator: Name | None = None
    """An entry of `translation` for this direction."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = [self.dictionary, self.model, self.translator, self.parallel, self.embeddings]
        if ways.count(None) != len(ways) - 1:
            raise ValueError(
                "give one of `dictionary`, `model`, `translator`, `parallel` and `embeddings`"
            )
        if self.beams and not (self.model or self.translator):
            raise ValueError("`beams` is for a `model` or a `translator`")
        for key in ("prompt", "revision", "codes"):
            if getattr(self, key) and not self.model:
                raise ValueError(f"`{key}` is for a `model`")
        return self


def _one_for_each_language(translations: list[Translation]) -> list[Translation]:
    distinct([translation.language for translation in translations])
    return translations


Translations = Annotated[
    list[Translation], BeforeValidator(as_list), AfterValidator(_one_for_each_language)
]


class TranslateJob(Translator):
    splits: list[str]
    backwards: bool
    """Whether L2 data is translated to be scored. A word list is then read from right to left."""
    languages: list[str] | None = None
    """For a translation model: the one that it reads, and the one that it writes."""


class GapJob(Settings):
    languages: list[str]
    """The first is the one that the others are compared with."""
    readers: list[int]


class Ranker(Settings):
    finetuning: Names
    """Entries that each train on one candidate language. The ranker is fitted on their zero-shot
    scores."""
    treebanks: Name | None = None
    """A `parsing` task, whose train or dev trees give each language's word order."""
    distances: dict[Name, File] = {}
    """Tables of typological distances by name, with the columns `source`, `target` and `distance`.
    A pair given one way holds both ways."""


class FeaturesJob(Settings):
    languages: list[str]
    distances: dict[str, File]
