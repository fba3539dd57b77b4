"""What every config model shares."""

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
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _mark_refused(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        numeric = _numeric_by_key(cls)
        marked = dict(raw)
        for key, value in raw.items():
            if key not in numeric:
                marked[key] = Refused(value, tuple(numeric))
            elif numeric[key]:
                marked[key] = _refuse_booleans(value)
        return marked


def types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from types_in(argument)


def is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and hasattr(annotation, "model_fields")


@cache
def _numeric_by_key(model: type[BaseModel]) -> dict[str, bool]:
    numeric = {}
    for name, field in model.model_fields.items():
        types = list(types_in(field.annotation))
        takes_boolean = any(part in (bool, Any) or is_model(part) for part in types)
        numeric[field.alias or name] = (int in types or float in types) and not takes_boolean
    return numeric


def _refuse_booleans(value: Any) -> Any:
    """Pydantic would read `layers: true` as one layer."""
    if isinstance(value, list):
        return [_refuse_booleans(item) for item in value]
    if isinstance(value, dict):
        return {key: _refuse_booleans(item) for key, item in value.items()}
    return Refused(value) if isinstance(value, bool) else value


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
Share = Annotated[float, Field(ge=0, le=1)]
