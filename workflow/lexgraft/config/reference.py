"""Write docs/config.md from the config models: `python -m lexgraft.config.reference`."""

import ast
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from lexgraft.config.base import MAX_RUNS, Entry, Runs, is_model, types_in
from lexgraft.config.files import DataFile, Pin, PinGroup, PretrainedModel
from lexgraft.config.layout import RowLayout
from lexgraft.config.methods import Translation
from lexgraft.config.study import Study
from lexgraft.config.tasks import QaTask
from lexgraft.config.training import Training

Model = type[BaseModel]
Rows = dict[str, str]
"""The lines of a table, by key."""
Tables = dict[str, Rows]
"""The tables so far, by heading."""

INTRODUCTION = f"""\
# Config reference

<!-- Written by `python -m lexgraft.config.reference` from workflow/lexgraft/config/. -->

A study is one YAML file. `snakemake --configfile study.yaml` runs it in place of the built-in
study, and `--config key=value` replaces single values.

- The file is YAML 1.2 in UTF-8: `no` is text, and `1e6` and `2_000_000` are numbers. Values may be
  nested 50 deep. If Snakemake cannot read the file, `lexgraft plan` gives the faulty line.
- An unknown or repeated key, a bad value, an undefined name or a missing file stops the study
  before any job starts.
- So does a setting that no run of its entry would use, such as `adapters` with `tokens: 0`. A
  baseline may still copy another entry whole, as in `{{<<: *small, tokens: 0}}`.
- Names are made of letters, digits and `_ . + -`. A list of names may be written as one name.
- One entry's `sweep` and `repeats` may expand to at most {MAX_RUNS:,} runs.

In the tables, a *count* is a positive integer and a *fraction* lies between 0 and 1. *Files* are a
path, a glob, an [`hf://` address](sources.md), a [pin](#pin) or a list of these.
"""

PLAIN_TYPES = {
    int: "integer",
    float: "number",
    bool: "boolean",
    str: "text",
    Path: "path",
    Any: "any value",
    DataFile: "file",
    PretrainedModel: "Hub name or folder",
}
BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
SHARED: dict[Model, str] = {Training: "Training settings", RowLayout: "Table settings"}
"""Keys that several sections take."""
TITLES: dict[Model, str] = SHARED | {Translation: "Translated data", QaTask: "QA task"}
"""Headings that do not follow from the name of the class."""
SELECTORS = ("generator", "type")
"""The keys that choose among the forms of an entry."""


def reference() -> str:
    sections = {name: _entry_models(field.annotation) for name, field in Study.model_fields.items()}
    page = [INTRODUCTION, "## Top level\n", *_table(_rows(Study))]
    page += ["## Any entry\n", *_table(_rows(Runs))]
    tables: Tables = {title: _rows(model) for model, title in SHARED.items()}
    for name, forms in sections.items():
        page += _section(name.capitalize(), forms, tables) if forms else []
    page.append("## Shared settings\n")
    for title in SHARED.values():
        page += [f"### {title}\n", *_table(tables[title])]
    page.append("## Nested settings\n")
    nested = _nested([Study, *(form for forms in sections.values() for form in forms)])
    nested += [Pin, PinGroup]
    for model in nested:
        page += [*_opening(model), *_settings(_title(model), _rows(model), tables)]
    return "\n".join(page)


def _section(title: str, forms: list[Model], tables: Tables) -> list[str]:
    """What all forms of an entry share, then what each adds."""
    rows = {form: _rows(form, without=_selector(form)) for form in forms}
    shared = {
        key: row
        for key, row in rows[forms[0]].items()
        if all(other.get(key) == row for other in rows.values())
    }
    parts = [f"## {title}\n", *_settings(title, shared, tables)]
    for form in forms if len(forms) > 1 else []:
        added = {key: row for key, row in rows[form].items() if key not in shared}
        parts += [*_opening(form, _selector(form)), *_settings(_title(form), added, tables)]
    return parts


def _selector(form: Model) -> str | None:
    return next((key for key in SELECTORS if key in form.model_fields), None)


def _opening(model: Model, selector: str | None = None) -> list[str]:
    """The heading, how the form is chosen, and what it is."""
    sentences = [inspect.cleandoc(model.__doc__ or "")]
    if selector:
        field = model.model_fields[selector]
        choices = " or ".join(f"`{selector}: {value}`" for value in get_args(field.annotation))
        choices += "." if field.is_required() else ", the default."
        sentences = [choices, *sentences, _meanings(model).get(selector, "")]
    summary = " ".join(filter(None, sentences))
    return [f"### {_title(model)}\n", *([f"{summary}\n"] if summary else [])]


def _settings(title: str, rows: Rows, tables: Tables) -> list[str]:
    """A row that another table has is linked to, and not repeated, unless its key is required."""
    own: Rows = {}
    borrowed = defaultdict(list)
    for key, row in rows.items():
        source = next((name for name, table in tables.items() if table.get(key) == row), None)
        if source and "| required |" not in row:
            borrowed[source].append(f"`{key}`")
        else:
            own[key] = row
    also = [_borrowed(keys, name, tables[name], rows) for name, keys in borrowed.items()]
    tables[title] = own
    return [*_table(own), *([f"Also takes {'; '.join(also)}.\n"] if also else [])]


def _borrowed(keys: list[str], title: str, table: Rows, rows: Rows) -> str:
    """Names the `keys` that `rows` share with an earlier table, or that whole table."""
    if len(keys) <= 2 or not table.keys() <= rows.keys():
        return f"{', '.join(keys)} as in {_link(title)}"
    return f"{'all' if len(keys) == len(table) else 'the other'} keys of {_link(title)}"


def _entry_models(annotation: Any) -> list[Model]:
    """The forms that an entry of a section may take."""
    entries = [model for model in _models_in(annotation) if issubclass(model, Entry)]
    return _models_in(entries[0].__pydantic_generic_metadata__["args"][0]) if entries else []


def _models_in(annotation: Any) -> list[Model]:
    models = (part for part in types_in(annotation) if is_model(part) and part not in PLAIN_TYPES)
    return list(dict.fromkeys(models))


def _nested(outer: list[Model]) -> list[Model]:
    models = list(outer)
    for model in models:
        for field in model.model_fields.values():
            models += [
                inner
                for inner in _models_in(field.annotation)
                if inner not in models and not issubclass(inner, Entry)
            ]
    return models[len(outer) :]


def _table(rows: Rows) -> list[str]:
    head = "| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
    return [head + "".join(rows.values())] if rows else []


def _rows(model: Model, without: str | None = None) -> Rows:
    """Required keys first, then the model's own before those that it inherits."""

    def rank(key: str) -> tuple[bool, int]:
        owners = [key in inspect.get_annotations(base) for base in model.__mro__]
        return not model.model_fields[key].is_required(), owners.index(True)

    meanings = _meanings(model)
    keys = sorted((key for key in model.model_fields if key != without), key=rank)
    return {key: _row(key, model.model_fields[key], meanings.get(key, "")) for key in keys}


def _meanings(model: Model) -> dict[str, str]:
    return {key: text for base in reversed(model.__mro__) for key, text in _docstrings(base)}


@cache
def _docstrings(model: type) -> list[tuple[str, str]]:
    """Pydantic can read them too, but would do so at the start of every job and dry run."""
    if not model.__module__.startswith("lexgraft.") or not inspect.get_annotations(model):
        return []
    (definition,) = ast.parse(inspect.getsource(model)).body
    assert isinstance(definition, ast.ClassDef)
    return [
        (ast.unparse(field.target), " ".join(ast.literal_eval(below.value).split()))
        for field, below in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    ]


def _row(key: str, field: FieldInfo, meaning: str) -> str:
    kind = _type(field.annotation, field.metadata)
    cells = [f"`{field.alias or key}`", kind, _default(field), meaning]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory_takes_validated_data:
        return ""
    value = field.get_default(call_default_factory=True)
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_unset=True)
    return "" if value in (None, "", [], {}, ()) else _literal(value)


def _literal(value: Any) -> str:
    return "`" + json.dumps(to_jsonable_python(value), ensure_ascii=False).replace('"', "") + "`"


def _type(annotation: Any, metadata: Sequence[Any] = ()) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        limits = [limit for extra in arguments[1:] for limit in getattr(extra, "metadata", [extra])]
        return _type(arguments[0], [*metadata, *limits])
    if origin is Literal:
        return ", ".join(map(_literal, arguments))
    if origin in (list, tuple, set):
        inner = _type(arguments[0])
        return {"text": "list", "file": "files", "count": "counts"}.get(inner, f"list of {inner}")
    if origin is dict:
        if _entry_models(annotation):
            return "entries"
        # The meaning says what plain values are, but lists no choices and links to no keys.
        inner = _type(arguments[1])
        return f"map to {inner}" if "`" in inner or "[" in inner else "map"
    if arguments:
        return " or ".join(_type(part, metadata) for part in arguments if part is not type(None))
    if annotation in (int, float):
        return _number(annotation, metadata)
    if annotation in PLAIN_TYPES:
        return PLAIN_TYPES[annotation]
    return _link(_title(annotation)) if is_model(annotation) else PLAIN_TYPES[Any]


def _number(kind: type, metadata: Sequence[Any]) -> str:
    """A limit of zero is left to the error message."""
    limits = {
        name: limit
        for constraint in metadata
        for name in BOUNDS
        if (limit := getattr(constraint, name, None)) is not None
    }
    if kind is int and limits in ({"gt": 0}, {"ge": 1}):
        return "count"
    if kind is float and sorted(limits.values()) == [0, 1]:
        return "fraction"
    shown = ", ".join(f"{BOUNDS[name]} {limit:,.12g}" for name, limit in limits.items() if limit)
    return f"{PLAIN_TYPES[kind]} {shown}".strip()


def _link(title: str) -> str:
    return f"[{title.lower()}](#{title.lower().replace(' ', '-')})"


def _title(model: Model) -> str:
    return TITLES.get(model, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", model.__name__).capitalize())


if __name__ == "__main__":
    Path("docs/config.md").write_text(reference(), encoding="utf-8")
