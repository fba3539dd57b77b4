"""What every config model shares, and a named entry expanded over its `sweep`."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)


@dataclass(frozen=True)
class Refused:
    """Stands in for a bad value, so that it fails beside the other faults and hides none."""

    value: Any
    known_keys: tuple[str, ...] = ()


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _mark_refused(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        types = _types_by_key(cls)
        return {
            key: _as_numbers(value, types[key]) if key in types else Refused(value, tuple(types))
            for key, value in raw.items()
        }


def types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from types_in(argument)


def is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and hasattr(annotation, "model_fields")


@cache
def _types_by_key(model: type[BaseModel]) -> dict[str, set[type]]:
    """The plain types that each key takes; none for a key whose value another model checks."""
    by_key: dict[str, set[type]] = {}
    for name, field in model.model_fields.items():
        parts = list(types_in(field.annotation))
        nested = any(part is Any or is_model(part) for part in parts)
        plain: set[type] = {kind for kind in (int, float, bool, str) if kind in parts}
        by_key[field.alias or name] = set() if nested else plain
    return by_key


def _as_numbers(value: Any, types: set[type]) -> Any:
    """Pydantic would read `true` as 1, and refuse the text "1e6" that `--config` passes on."""
    if types.isdisjoint((int, float)):
        return value
    if isinstance(value, list):
        return [_as_numbers(item, types) for item in value]
    if isinstance(value, dict):
        return {key: _as_numbers(item, types) for key, item in value.items()}
    if isinstance(value, str) and str not in types and re.fullmatch(r"\d+(\.\d+)?e\d+", value):
        return float(value)
    return Refused(value) if isinstance(value, bool) and bool not in types else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def distinct(values: list[Any]) -> list[Any]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"`{value}` is listed twice")
    return values


Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*$", max_length=100)]
Names = Annotated[
    list[Name], BeforeValidator(as_list), Field(min_length=1), AfterValidator(distinct)
]
Paths = Annotated[
    list[Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*(/\w[\w.+-]*)*$")]],
    BeforeValidator(as_list),
    Field(min_length=1),
    AfterValidator(distinct),
]
"""Names of models, which may be paths through the stages, such as `bert/medical`."""
Share = Annotated[float, Field(ge=0, le=1)]


MAX_RUNS = 10_000
"""Combinations times repeats, for one entry."""


@dataclass(frozen=True)
class Variant[T]:
    settings: T
    swept: dict[str, Any]


class Runs(Settings):
    sweep: dict[str, Annotated[list[Any], Field(min_length=1), AfterValidator(distinct)]] = {}
    """Values to try, by setting: `{layers: [2, 4], tokenizer.vocab_size: [1000, 8000]}`. Every
    combination is run. A swept value replaces one that the entry gives."""
    repeats: int = Field(1, ge=1)
    """Runs per upstream seed. Not for languages and tasks."""

    @model_validator(mode="after")
    def _check(self) -> Runs:
        runs = math.prod(map(len, self.sweep.values())) * self.repeats
        if runs > MAX_RUNS:
            raise ValueError(
                f"`sweep` and `repeats` expand to {runs:,} runs; the limit is {MAX_RUNS:,}"
            )
        for outer, inner in itertools.permutations(self.sweep, 2):
            if inner.startswith(f"{outer}."):
                raise ValueError(f"`sweep` has both `{outer}` and `{inner}`, which is a part of it")
        return self


class Entry[T](Settings):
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
    def _label_with_validated_numbers(self) -> Entry[T]:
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
