"""The `report` section of a config."""

from typing import Annotated

from pydantic import BeforeValidator

from lexgraft.config.base import Name, Settings, as_list


class ReportSettings(Settings):
    """What the report says beyond the scores. Changing it reruns nothing but the report."""

    title: str | None = None
    """The page's heading. By default, the study's name."""
    baseline: Annotated[list[Name], BeforeValidator(as_list)] = []
    """Entries of `encoders`, `embeddings` or `finetuning` that the others are compared with. A
    ranking uses the first one that it contains. A ranking with none of them uses the frozen random
    encoder, or for a swap the same model without the swap."""
    notes: Annotated[list[str], BeforeValidator(as_list)] = []
    """Paragraphs of plain text for the top of the page, such as the licences of the data."""
