"""Generate one task's data in a grammar language."""

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.config.generators import GeneratedTaskJob
from lexgraft.data.generators.grammar import GrammarLanguage
from lexgraft.data.generators.grammar_tasks import task_tables
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    job = work.settings(GeneratedTaskJob)
    language = GrammarLanguage(job.grammar)
    for split, sentences in job.sizes.items():
        tables = task_tables(language, job.type, job.label, split, sentences)
        pq.write_table(pa.concat_tables(tables), work.output / f"{split}.parquet")
    work.facts["generated"] = True
