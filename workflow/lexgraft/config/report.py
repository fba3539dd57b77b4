"""The `report` section of a config."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from lexgraft.config.base import Name, Settings, as_list, distinct
from lexgraft.spec.labels import TRAINING_STAGES


def _one_each(names: dict[str, str]) -> dict[str, str]:
    """Two models under one name would be one row of a figure."""
    distinct(list(names.values()))
    return names


def _trained(setting: str) -> str:
    if setting.partition(".")[0] not in TRAINING_STAGES or "." not in setting:
        raise ValueError(
            f"`{setting}` has to start with a stage that trains, as `finetune.learning_rate` does; "
            f"these are {', '.join(TRAINING_STAGES)}"
        )
    return setting


class ReportSettings(Settings):
    """Changing these reruns only the report."""

    title: str | None = None
    """The page's heading. By default, the study's name."""
    baseline: Annotated[list[Name], BeforeValidator(as_list)] = []
    """Entries of `encoders`, `embeddings`, `finetuning` or `translation` to compare with. A ranking
    uses the first that it contains, or else the frozen random encoder, or for a swap the no-swap
    baseline."""
    choose: Annotated[list[Annotated[str, AfterValidator(_trained)]], BeforeValidator(as_list)] = []
    """Swept settings to tune, as in `finetune.learning_rate`. Comparisons keep only each model's
    [best values on dev](evaluation.md#statistics)."""
    notes: Annotated[list[str], BeforeValidator(as_list)] = []
    """Plain-text paragraphs for the top of the page, such as data licences."""
    names: Annotated[dict[str, str], AfterValidator(_one_each)] = {}
    """Display names for an entry, a model's path with or without its swept settings, a
    `setting=value`, a setting or a column."""
    order: Annotated[list[str], BeforeValidator(as_list)] = []
    """Models to show first in rankings and curves, in order, written like the keys of `names`. By
    default the best is first."""
    columns: dict[str, Annotated[list[str], BeforeValidator(as_list)]] = {}
    """The columns to show, in order, by table (its file name without suffix). `*` matches any text.
    CSV files keep all columns."""
