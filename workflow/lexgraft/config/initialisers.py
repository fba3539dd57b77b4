"""How a new lexicon's rows start."""

from typing import Literal, Self

from pydantic import model_validator

from lexgraft.config.base import Settings
from lexgraft.config.files import File
from lexgraft.spec.initialisers import MAP_VECTORS

NEED_A_LIST = ("dictionary", "wechsel")


class Initialiser(Settings):
    init: Literal[
        "translations",
        "random",
        "overlap",
        "dictionary",
        "focus",
        "wechsel",
        "aligned",
        "mapped",
        "keep",
    ]
    """How the embeddings are initialised: [from translations](grafting.md) or
    [otherwise](grafting-from-text.md). `translations` gives the best models, and `random` measures
    what the frozen layers alone transfer. No default, as it decides what the experiment
    measures."""
    dictionary: File | None = None
    """On each line a source word, a tab and its translation. `dictionary` and `wechsel` need one;
    `translations`, `aligned` and `mapped` use it if given; the others ignore it in a sweep over
    `init`."""

    @model_validator(mode="after")
    def _has_its_list(self) -> Self:
        if self.init in NEED_A_LIST and self.dictionary is None:
            raise ValueError(f"`init: {self.init}` needs a file under `dictionary`")
        return self

    @property
    def reads_list(self) -> bool:
        return self.init in (*NEED_A_LIST, *MAP_VECTORS, "translations")


class AlignJob(Settings):
    dictionary: File | None = None
    self_learning: bool
