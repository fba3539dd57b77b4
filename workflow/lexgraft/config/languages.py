"""The `languages` section: a generator, or the user's text."""

import sysconfig
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator

from lexgraft.config.base import Settings, as_list
from lexgraft.config.files import DataFile, Files
from lexgraft.config.generators import Generator
from lexgraft.config.layout import Column, RecordFormat, RowLayout
from lexgraft.config.tokenizers import TokenizerSettings
from lexgraft.spec.formats import CODE_SUFFIXES, MIDI_SUFFIXES

PYTHON_LIBRARY = "python-stdlib"
NOT_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test", "pydoc_data"}


def python_library() -> list[str]:
    """The running Python's modules, without its tests and what its build generated."""
    root = Path(sysconfig.get_path("stdlib"))
    paths = [*root.glob("*.py")]
    for package in root.glob("*/__init__.py"):
        if package.parent.name not in NOT_LIBRARY:
            paths += package.parent.rglob("*.py")
    return sorted(
        str(path)
        for path in paths
        if NOT_LIBRARY.isdisjoint(path.relative_to(root).parts)
        and not path.name.startswith(("_sysconfigdata", "sitecustomize"))
        and path.stat().st_size
    )


class TextParts(Settings):
    train: Files
    """The text to train on."""
    dev: Files | None = None
    """By default held out of `train`."""
    test: Files | None = None
    """By default held out of `train`."""


class TextSettings(RowLayout):
    text: TextParts
    """Files, or `{train, dev, test}`. `python-stdlib` names the source code of Python's standard
    library."""
    format: RecordFormat | Literal["tei", "html", "wikiextractor", "midi", "code"] | None = None
    """By default inferred from the suffix, or else `text`."""
    column: Column | None = None
    """The text's column, by name or number from 1. By default `text`."""
    examples: Literal["lines", "paragraphs", "sentences"] | None = None
    """One example is a line of up to 100,000 characters, a paragraph cut to `max_characters` at
    sentence ends, or a sentence. By default `lines` for plain text with a `test` part, otherwise
    `paragraphs`."""
    max_characters: int = Field(default=500, ge=20)
    """Longer paragraphs and sentences are split."""
    held_out: float = Field(default=0.05, gt=0, lt=0.5)
    """The share held out for each of dev and test, if not given."""
    held_out_bytes: int = Field(default=200_000, ge=1)
    """The maximum size of each, which keeps evaluation cheap."""
    keep_copies: bool | None = None
    """Also train on duplicates of dev and test sentences, as a benchmark's official split does. The
    report counts them."""

    @field_validator("text", mode="before")
    @classmethod
    def _as_parts(cls, value: Any) -> Any:
        if isinstance(value, TextParts):
            return value
        if isinstance(value, dict) and value.keys() & TextParts.model_fields.keys():
            return value
        return {"train": python_library() if value == PYTHON_LIBRARY else value}


class TextLanguage(TextSettings):
    tokenizer: TokenizerSettings | None = None
    """By default subwords, and `word` for music and source code, whose tokens are given."""
    leave_out: Annotated[list[str], BeforeValidator(as_list)] = []
    """Data whose dev and test sentences are removed from the training text: a task, one of its
    languages as in `pos/en`, or another language."""

    def own_tokenizer(self) -> TokenizerSettings:
        suffixes = {file.suffix for file in self.text.train}
        by_suffix = self.format is None and suffixes <= MIDI_SUFFIXES | CODE_SUFFIXES
        given = by_suffix or self.format in ("midi", "code")
        return self.tokenizer or TokenizerSettings(type="word" if given else None)

    def text_settings(self) -> TextSettings:
        """Without the tokenizer, so that every tokenizer shares one reading of the text."""
        return TextSettings.model_construct(
            **{name: getattr(self, name) for name in TextSettings.model_fields}
        )


class LeakCheckJob(Settings):
    """The files behind a check's inputs, for its message."""

    text: TextSettings | None = None
    pairs: list[DataFile] | None = None
    """In place of a `text`: a translation model's training pairs."""
    scored: list[dict[str, list[DataFile]]]
    """For each scored input, by split."""


def _kind(value: Any) -> str:
    generated = "generator" in value if isinstance(value, dict) else hasattr(value, "generator")
    return "generated language" if generated else "text language"


Language = Annotated[
    Annotated[Generator, Tag("generated language")] | Annotated[TextLanguage, Tag("text language")],
    Discriminator(_kind),
]
