"""How a new lexicon's rows start."""

from typing import Literal

from lexgraft.study.schema.base import Settings


class Initialiser(Settings):
    init: Literal["random", "overlap", "keep"]
    """`random` draws every row. `overlap` copies the rows of tokens spelt alike. `keep` goes on with
    the encoder's own tokenizer and rows. No default, as it decides what the experiment measures."""

    @property
    def reads_source_text(self) -> bool:
        return False
