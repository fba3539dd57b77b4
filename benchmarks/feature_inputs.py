"""Real data in every format, at two sizes."""

import json
import sysconfig
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pandas as pd

from benchmarks.measuring import run_ours

Sources = dict[str, pd.DataFrame]

PAIRS = {"text": "prem", "text_pair": "hyp"}
ANSWERS = {name: f"squad-sample/val.{name}" for name in ("question", "context", "answer", "span")}
ORIGINALS = {
    "sources": ["wikitext-2", "eltec", "ud", "mnli-sample", "squad-sample"],
    "languages": {
        "wikipedia": {"text": "wikitext-2/train.txt"},
        "novels": {"text": "eltec/es/SPA1*.xml"},
    },
    "tasks": {
        "trees": {
            "type": "parsing",
            "data": {"en": {"train": "ud/UD_English-EWT/en_ewt-ud-train.conllu"}},
        },
        "pairs": {
            "type": "classification",
            "data": {"en": {"train": "mnli-sample/taxinli10k.tsv", "columns": PAIRS}},
        },
        "answers": {"type": "qa", "data": {"en": {"train": {"lines": ANSWERS}}}},
    },
}


def read_sources(data: Path, folder: Path) -> Sources:
    study = run_ours({"data_dir": str(data), **ORIGINALS}, folder, "corpus")
    folders = {n: study.artifact("corpus", "text", language=n) for n in ORIGINALS["languages"]}
    folders |= {n: study.artifact("corpus", "task_data", task=n) for n in ORIGINALS["tasks"]}
    return {name: pd.read_parquet(found / "train.parquet") for name, found in folders.items()}


def write_inputs(sources: Sources, folder: Path, tenths: int) -> None:
    """The first so many tenths of each source."""
    folder.mkdir(parents=True)
    tables = {name: table[: len(table) * tenths // 10] for name, table in sources.items()}
    text = tables["wikipedia"]
    text.to_csv(folder / "en.csv", index=False)
    text.to_json(folder / "en.jsonl", orient="records", lines=True)
    text.to_parquet(folder / "en.parquet")
    paragraphs = "\n".join(f"<p>{escape(line)}</p>" for line in text.text)
    answers = tables["answers"].to_dict("records")
    files = {
        "en.txt": "\n".join(text.text),
        "es.txt": "\n".join(tables["novels"].text),
        "en.xml": f"<TEI><text><body>{paragraphs}</body></text></TEI>",
        "en.conllu": "".join(_conllu(*row) for row in tables["trees"].itertuples()),
        "en.conll": "".join(_columns(*row) for row in tables["trees"].itertuples()),
        "answers.jsonl": "\n".join(json.dumps(_answer(row)) for row in answers),
        "questions.txt": "\n".join(f"{row['question']}\t{row['context']}" for row in answers),
        "lines.txt": "\n".join(text.text[: len(text) // 10]),
        "pairs.txt": "\n".join(tables["pairs"].text + "\t" + tables["pairs"].text_pair),
    }
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")
    tables["pairs"].to_csv(folder / "pairs.csv", index=False)


def source_code(tenths: int) -> list[str]:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [str(file) for number, file in enumerate(files) if number % 10 < tenths]


def _conllu(_index: int, words: Any, heads: Any, relations: Any) -> str:
    rows = enumerate(zip(words, heads, relations, strict=True), 1)
    return "".join(f"{n}\t{w}\t_\t_\t_\t_\t{h}\t{r}\t_\t_\n" for n, (w, h, r) in rows) + "\n"


def _columns(_index: int, words: Any, _heads: Any, relations: Any) -> str:
    return "".join(f"{w}\t{r}\n" for w, r in zip(words, relations, strict=True)) + "\n"


def _answer(row: dict[str, Any]) -> dict[str, Any]:
    first = {"answer": row["answers"][0], "start": int(row["starts"][0])}
    return {"question": row["question"], "context": row["context"], **first}
