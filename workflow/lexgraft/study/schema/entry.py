"""A named entry of the config, expanded over its `sweep`."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import model_validator

from lexgraft.study.schema.base import Settings

T = TypeVar("T")


@dataclass(frozen=True)
class Variant(Generic[T]):
    settings: T
    swept: dict[str, Any]


class Entry(Settings, Generic[T]):
    variants: list[Variant[T]]
    repeats: int = 1

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, raw: Any) -> Any:
        settings = dict(raw)
        repeats = settings.pop("repeats", 1)
        return {"variants": [{"settings": settings, "swept": {}}], "repeats": repeats}
