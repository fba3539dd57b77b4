"""Every job's metrics as one table, under the names that the study gives the jobs."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

COLUMNS = {
    "stage": "string",
    "encoder": "string",
    "embeddings": "string",
    "finetuning": "string",
    "probe": "string",
    "condition": "string",
    "language": "string",
    "task": "string",
    "layer": "Int64",
    "offset": "Int64",
    "step": "Int64",
    "shots": "Int64",
    "seed": "Int64",
    "repeat": "Int64",
    "split": "string",
    "metric": "string",
    "value": "float64",
    "n": "Int64",
    "artifact": "string",
}


def collect_metrics(request: dict[str, Any]) -> pd.DataFrame:
    """The contents of a study's `metrics.parquet`."""
    return metrics_by_node(request).drop(columns="node")


def metrics_by_node(request: dict[str, Any]) -> pd.DataFrame:
    """As `collect_metrics`, with each row's position in `request["nodes"]` as the column `node`."""
    nodes = request["nodes"]
    swept = sorted({key for node in nodes for key in node["labels"] if "." in key})
    rows = [
        {**node["labels"], **row, "stage": node["stage"], "artifact": node["id"], "node": position}
        for position, node in enumerate(nodes)
        for row in _read_rows(Path(request["store"], node["id"], "metrics.parquet"))
    ]
    types = {**COLUMNS, "node": "int64"}
    table = pd.DataFrame(
        {name: pd.Series([row.get(name) for row in rows], dtype=types[name]) for name in types}
        | {name: _swept_column([row.get(name) for row in rows]) for name in swept}
    )
    keys = [name for name in table if name not in ("value", "n", "artifact", "node")]
    table = table.drop_duplicates([*keys, "value", "artifact"], ignore_index=True)
    clashes = table[table.duplicated(keys, keep=False)]
    if len(clashes):
        raise ValueError(f"Two numbers share a key: {clashes.iloc[0].dropna().to_dict()}")
    return table


def setting_text(value: Any) -> str:
    """A swept value as the config would spell it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _read_rows(path: Path) -> list[dict[str, Any]]:
    """Without nulls, so that a row overrides only the labels that it sets."""
    rows = pq.ParquetFile(path).read(use_threads=False).to_pylist()
    return [{key: value for key, value in row.items() if value is not None} for row in rows]


def _swept_column(values: list[Any]) -> pd.Series:
    """A Parquet column has one type, so mixed or nested values become text."""
    kinds = {type(value) for value in values if value is not None}
    for allowed, dtype in [({bool}, "boolean"), ({int}, "Int64"), ({int, float}, "Float64")]:
        if kinds <= allowed:
            return pd.Series(values, dtype=dtype)
    texts = [None if value is None else setting_text(value) for value in values]
    return pd.Series(texts, dtype="string")
