"""How a new tokenizer is trained."""

from typing import Literal

from pydantic import Field

from lexgraft.config.base import Settings


class TokenizerSettings(Settings):
    type: Literal["word", "wordpiece", "bpe", "unigram", "bytes"] | None = None
    """`word` keeps frequent words and maps the rest to the unknown token. `bytes` is lossless
    byte-level BPE. By default `bytes` for a causal model, and `bpe` for others, with `lowercase` or
    `strip_accents`, or with under 512 tokens."""
    vocab_size: int | None = Field(default=None, ge=16)
    """The maximum vocabulary size, including special tokens: by default 8,000, or 32,000 for `word`
    and for a `pretrained` causal model. A small corpus yields fewer."""
    lowercase: bool = False
    """Lower-case the text."""
    locale: str | None = None
    """The language code for `lowercase`: under `tr`, `I` becomes `ı`. By default the language's
    name."""
    strip_accents: bool = False
    """Remove the accents of Latin, Greek and Cyrillic letters."""
    split_punctuation: bool = False
    """Make `word` split punctuation from words, as the other types always do. Leave it off for
    pretokenised text such as the Penn Treebank."""


class InheritedTokenizerJob(Settings):
    extends: bool
    vocab_size: int | None = None
