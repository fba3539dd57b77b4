"""The top level of a config."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lexgraft.config.base import Entry, Name, Settings, as_list, distinct
from lexgraft.config.embeddings import Embeddings
from lexgraft.config.encoders import Encoder
from lexgraft.config.finetuning import Finetuning
from lexgraft.config.languages import Language
from lexgraft.config.methods import Ranker
from lexgraft.config.probes import Probe
from lexgraft.config.report import ReportSettings
from lexgraft.config.tasks import Task
from lexgraft.config.translation import Translation

# Folders under results/ that are not a study's to write in.
RESERVED_NAMES = ("store", "published")


def _not_reserved(name: str) -> str:
    if name.lower() in RESERVED_NAMES:
        raise ValueError(f"results/{name}/ has another use; choose another name")
    return name


def _not_repeated(entry: Entry[Any]) -> Entry[Any]:
    if entry.repeats > 1:
        raise ValueError("`repeats` is for entries that train or probe, and this one does neither")
    return entry


Folder = Annotated[Path, AfterValidator(Path.expanduser)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
# Always a list, since `seeds: 3` could mean three seeds or seed 3.
Seeds = Annotated[list[Seed], Field(min_length=1), AfterValidator(distinct)]


class Places(Settings):
    """What has to be known before any path can be resolved."""

    data_dir: Folder = Path()
    """Where relative paths of data files and models start. It may be read-only."""
    store_dir: Folder = Path("results/store")
    """The cache of artifacts and downloads. Studies that share it share identical jobs."""
    sources: Annotated[list[str], BeforeValidator(as_list)] = []
    """Catalogues of pinned files: built-in ones by name, or your own YAML files."""


class Study(Places):
    study: Annotated[Name, AfterValidator(_not_reserved)]
    """Its name. Results go to `results/<study>/`."""
    seeds: Seeds = [0, 1, 2]
    """Each encoder, and all that follows from it, runs once per seed."""
    jobs_per_gpu: int = Field(1, ge=1)
    """How many local jobs may share one GPU."""
    languages: dict[Name, Annotated[Entry[Language], AfterValidator(_not_repeated)]] = {}
    """Text, from files or a generator, and its tokenizer."""
    tasks: dict[Name, Annotated[Entry[Task], AfterValidator(_not_repeated)]] = {}
    """Labelled data, by language."""
    encoders: dict[Name, Entry[Encoder]] = {}
    """Models to pretrain or import (stage `pretrain`)."""
    embeddings: dict[Name, Entry[Embeddings]] = {}
    """Target-language lexicons, or continued pretraining (stage `embed`)."""
    finetuning: dict[Name, Entry[Finetuning]] = {}
    """Fine-tuning runs (stage `finetune`). Swaps are added automatically."""
    translation: dict[Name, Entry[Translation]] = {}
    """Translation models."""
    probes: dict[Name, Entry[Probe]] = {}
    """Classifiers on a frozen model's layers (stage `probe`)."""
    export: Literal["one-seed", "all", "none"] = "one-seed"
    """Which runs of `encoders` and `embeddings` are exported for `transformers`. `one-seed` is the
    lowest seed, without repeats. Changing it retrains nothing."""
    ranking: Ranker | None = None
    """Rank candidate source languages for each language."""
    report: ReportSettings = Field(default_factory=ReportSettings)
    """What the report compares."""

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_sections(cls, raw: Any) -> Any:
        """YAML reads a section whose entries are all commented out as null."""
        if not isinstance(raw, dict):
            return raw
        return {key: value for key, value in raw.items() if value is not None}
