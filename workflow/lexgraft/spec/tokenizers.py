"""The size of a new tokenizer."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lexgraft.config.tokenizers import TokenizerSettings


def most_tokens(settings: "TokenizerSettings") -> int:
    return settings.vocab_size or (32_000 if settings.type == "word" else 8_000)
