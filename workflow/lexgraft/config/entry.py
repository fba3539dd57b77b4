"""A named entry of the config, expanded over its `sweep`."""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, Field, model_validator

from lexgraft.config.base import Settings, distinct

T = TypeVar("T")

MAX_RUNS = 10_000
"""Combinations times repeats, for one entry."""


@dataclass(frozen=True)
class Variant(Generic[T]):
    settings: T
    swept: dict[str, Any]


class Runs(Settings):
    sweep: dict[str, Annotated[list[Any], Field(min_length=1), AfterValidator(distinct)]] = {}
    """Values to try, by setting: `{layers: [2, 4], tokenizer.vocab_size: [1000, 8000]}`. Every
    combination is run. A swept value replaces one that the entry gives."""
    repeats: int = Field(1, ge=1)
    """Runs on each upstream seed. Not for languages and tasks, which train nothing."""

    @model_validator(mode="after")
    def _check(self) -> "Runs":
        runs = math.prod(map(len, self.sweep.values())) * self.repeats
        if runs > MAX_RUNS:
            raise ValueError(
                f"`sweep` and `repeats` expand to {runs:,} runs; the limit is {MAX_RUNS:,}"
            )
        for outer, inner in itertools.permutations(self.sweep, 2):
            if inner.startswith(f"{outer}."):
                raise ValueError(f"`sweep` has both `{outer}` and `{inner}`, which is a part of it")
        return self


class Entry(Settings, Generic[T]):
    variants: list[Variant[T]]
    repeats: int = 1

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        settings = dict(raw)
        runs = Runs.model_validate(
            {key: settings.pop(key) for key in Runs.model_fields if key in raw}
        )
        keys = sorted(runs.sweep)
        variants = []
        for values in itertools.product(*(runs.sweep[key] for key in keys)):
            swept = dict(zip(keys, values, strict=True))
            variant = settings
            for key, value in swept.items():
                variant = _with(variant, key.split("."), value)
            variants.append({"settings": variant, "swept": swept})
        return {"variants": variants, "repeats": runs.repeats}

    @model_validator(mode="after")
    def _label_with_validated_numbers(self) -> "Entry[T]":
        """`1e6` and `1000000` tokens are one setting, so they get one label."""
        for variant in self.variants:
            for key in variant.swept:
                value: Any = variant.settings
                for part in key.split("."):
                    value = getattr(value, part, None)
                if isinstance(value, int | float):
                    variant.swept[key] = value
        return self


def _with(settings: dict[str, Any], keys: list[str], value: Any) -> dict[str, Any]:
    """A copy of `settings` with one nested value replaced."""
    key, *rest = keys
    if not rest:
        return {**settings, key: value}
    inner = settings.get(key) or {}
    if not isinstance(inner, dict):
        raise ValueError(
            f"to sweep `{'.'.join(keys)}`, write `{key}` as a mapping of settings, not as `{inner}`"
        )
    return {**settings, key: _with(inner, rest, value)}
