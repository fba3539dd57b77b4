"""Every job's metrics as one table, under the names that the study gives the jobs."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from lexgraft.spec.labels import Labels

MetricRow = dict[str, Any]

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
SWEPT_TYPES: dict[str, set[type]] = {"boolean": {bool}, "Int64": {int}, "Float64": {int, float}}


def node_rows(node: dict[str, Any], store: Path) -> list[MetricRow]:
    """A job's rows under one node's labels. What a row sets itself wins over a label."""
    labels = Labels(**node["labels"]).columns() | {"stage": node["stage"], "artifact": node["id"]}
    rows = pq.ParquetFile(store / node["id"] / "metrics.parquet").read(use_threads=False)
    return [
        labels | {key: value for key, value in row.items() if value is not None}
        for row in rows.to_pylist()
    ]


def metrics_table(rows: list[MetricRow]) -> pd.DataFrame:
    swept = sorted({key for row in rows for key in row if key not in COLUMNS})
    table = pd.DataFrame(
        {key: pd.Series([row.get(key) for row in rows], dtype=COLUMNS[key]) for key in COLUMNS}
        | {key: _swept_column([row.get(key) for row in rows]) for key in swept}
    )
    keys = [key for key in table if key not in ("value", "n", "artifact")]
    table = table.drop_duplicates([*keys, "value", "artifact"], ignore_index=True)
    clashes = table[table.duplicated(keys, keep=False)]
    if len(clashes):
        raise ValueError(f"Two numbers share a key: {clashes.iloc[0].dropna().to_dict()}")
    return table


def setting_text(value: Any) -> str:
    """A swept value as the config would spell it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _swept_column(values: list[Any]) -> pd.Series:
    """A Parquet column has one type, so mixed or nested values become text."""
    kinds = {type(value) for value in values if value is not None}
    for dtype, allowed in SWEPT_TYPES.items():
        if kinds <= allowed:
            return pd.Series(values, dtype=dtype)
    texts = [None if value is None else setting_text(value) for value in values]
    return pd.Series(texts, dtype="string")
