"""Write docs/config.md from the config models: `python -m lexgraft.config.reference`."""

import ast
import inspect
import json
import re
from collections import defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from lexgraft.config.base import MAX_RUNS, Entry, Runs, is_model, types_in
from lexgraft.config.files import DataFile, Pin, PinGroup, PretrainedModel
from lexgraft.config.study import Study

Model = type[BaseModel]

INTRODUCTION = f"""\
# Config reference

<!-- Written by `python -m lexgraft.config.reference` from workflow/lexgraft/config/. -->

A study is one YAML file. `snakemake --configfile study.yaml` runs it in place of the built-in
study, and `--config key=value` replaces single values.

- The file is YAML 1.2 in UTF-8: `no` is text, and `1e6` and `2_000_000` are numbers.
- An unknown key, a key given twice, a wrong type, a name that nothing defines or a missing file
  stops the study before any job starts. The message lists the faults, each with its key.
- So does a setting that no run of its entry would use, such as `adapters` with `tokens: 0`. A
  baseline may take over another entry's recipe whole, as in `{{<<: *small, tokens: 0}}`.
- Values may be nested 50 deep. Snakemake reads a `--configfile` first, and a file that it cannot
  read gets its message; `lexgraft plan` gives the line.
- Names are made of letters, digits and `_ . + -`. A list of names may be written as one name.
- *Files* are a path, a glob, an `hf://` address, a [pin](#pin) or a list of these; see
  [data sources](sources.md).
- One entry's `sweep` and `repeats` may expand to at most {MAX_RUNS:,} runs.
"""

PLAIN_TYPES = {
    int: "integer",
    float: "number",
    bool: "true or false",
    str: "text",
    Path: "path",
    Any: "any value",
    DataFile: "file",
    PretrainedModel: "Hub name or folder",
}
BOUNDS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def reference() -> str:
    sections = {name: _entry_models(field.annotation) for name, field in Study.model_fields.items()}
    page = [INTRODUCTION, "## Top level\n", *_table(_rows(Study))]
    page += ["## Any entry\n", *_table(_rows(Runs))]
    shown: dict[str, str] = {}
    for name, forms in sections.items():
        page += _section(name.capitalize(), forms, shown) if forms else []
    page.append("## Nested settings\n")
    nested = _nested([Study, *(form for forms in sections.values() for form in forms)])
    nested += [Pin, PinGroup]
    for model in nested:
        page += _described(model, _rows(model), shown)
    return "\n".join(page)


def _section(title: str, forms: list[Model], shown: dict[str, str]) -> list[str]:
    """What all forms of an entry share, then what each adds."""
    rows = {form: _rows(form) for form in forms}
    shared = [row for row in rows[forms[0]] if all(row in other for other in rows.values())]
    shown |= dict.fromkeys(shared, title)
    parts = [f"## {title}\n", *_table(shared)]
    for form in forms if len(forms) > 1 else []:
        parts += _described(form, [row for row in rows[form] if row not in shared], shown)
    return parts


def _described(model: Model, rows: list[str], shown: dict[str, str]) -> list[str]:
    """`shown` has the heading of each row so far, so that a row is linked to and not repeated."""
    title = _title(model)
    own = []
    keys_by_heading = defaultdict(list)
    for row in rows:
        if "| required |" in row or shown.setdefault(row, title) == title:
            own.append(row)
        else:
            keys_by_heading[shown[row]].append(row.split()[1])
    summary = [f"{inspect.cleandoc(model.__doc__)}\n"] if model.__doc__ else []
    also = [f"{', '.join(keys)} as under {_link(name)}" for name, keys in keys_by_heading.items()]
    links = [f"Also takes {'; '.join(also)}.\n"] if also else []
    return [f"### {title}\n", *summary, *_table(own), *links]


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


def _table(rows: list[str]) -> list[str]:
    head = "| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
    return [head + "".join(rows)] if rows else []


def _rows(model: Model) -> list[str]:
    """Required keys first, then the model's own before those that it inherits."""

    def rank(key: str) -> tuple[bool, int]:
        owners = [key in inspect.get_annotations(base) for base in model.__mro__]
        return not model.model_fields[key].is_required(), owners.index(True)

    meanings = {key: text for base in reversed(model.__mro__) for key, text in _docstrings(base)}
    keys = sorted(model.model_fields, key=rank)
    return [_row(key, model.model_fields[key], meanings.get(key, "")) for key in keys]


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
    kind = _type(field.annotation) + _bounds(field.metadata)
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


def _type(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        limits = [limit for extra in arguments[1:] for limit in getattr(extra, "metadata", [extra])]
        return _type(arguments[0]) + _bounds(limits)
    if origin is Literal:
        return ", ".join(map(_literal, arguments))
    if origin in (list, tuple, set):
        return "files" if arguments[0] is DataFile else f"list of {_type(arguments[0])}"
    if origin is dict:
        return "entries by name" if _entry_models(annotation) else f"map to {_type(arguments[1])}"
    if arguments:
        return " or ".join(_type(part) for part in arguments if part is not type(None))
    if annotation in PLAIN_TYPES:
        return PLAIN_TYPES[annotation]
    return _link(_title(annotation)) if is_model(annotation) else PLAIN_TYPES[Any]


def _link(title: str) -> str:
    return f"[{title.lower()}](#{title.lower().replace(' ', '-')})"


def _bounds(metadata: list[Any]) -> str:
    bounds = [
        f"{sign} {getattr(constraint, name):,.12g}"
        for constraint in metadata
        for name, sign in BOUNDS.items()
        if getattr(constraint, name, None) is not None
    ]
    return f" ({', '.join(bounds)})" if bounds else ""


def _title(model: Model) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", model.__name__).capitalize()


if __name__ == "__main__":
    Path("docs/config.md").write_text(reference(), encoding="utf-8")
