"""The `embeddings` section: stage embed."""

from typing import Literal, Self

from pydantic import PositiveInt, model_validator

from lexgraft.config.base import Name, Names, Settings
from lexgraft.config.initialisers import Initialiser
from lexgraft.config.training import LanguageModelling, Parts


class EmbedSettings(Initialiser, LanguageModelling):
    freeze: Parts = ["encoder"]
    """What stays as it is. With less than `encoder` the run is continued training, or training
    from scratch on a random encoder, and its lexicon is not swapped."""
    own: Parts = []
    """Parts of the encoder of which this language trains its own copy, such as `positions`."""
    adapters: PositiveInt | None = None
    """Bottleneck size of this language's adapters."""
    optimiser: Literal["muon", "adamw"] | None = None  # type: ignore[assignment]
    """For the body's matrices, if any train: `muon` for encoders built here, else `adamw`."""

    @model_validator(mode="after")
    def _owns_parts_of_the_body(self) -> Self:
        if "embeddings" in self.own:
            raise ValueError("`own` names parts of the encoder; a lexicon always owns its rows")
        return self


class Embeddings(EmbedSettings):
    encoders: Names
    """The encoders that each get a lexicon."""
    language: Name
    """The L2."""


class JointLexiconJob(Settings):
    language: Name
