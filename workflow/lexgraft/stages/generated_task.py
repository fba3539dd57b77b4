"""Generate one task's data in a grammar language. Row i means the same in every sister."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lexgraft.config.generators import GeneratedTaskJob
from lexgraft.data.generators.chunks import as_lists, stream
from lexgraft.data.generators.family import Meanings, draw_meanings
from lexgraft.data.generators.grammar import GrammarLanguage
from lexgraft.data.generators.syntax import AGREES_WITH, COLUMN, HEADS, SLOTS
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    job = work.settings(GeneratedTaskJob)
    language = GrammarLanguage(job.grammar)
    for split, sentences in job.sizes.items():
        tables = task_tables(language, job.type, job.label, split, sentences)
        pq.write_table(pa.concat_tables(tables), work.output / f"{split}.parquet")
    work.facts["generated"] = True


_TAGS = np.array([slot.tag for slot in SLOTS])
_RELATIONS = np.array([slot.relation for slot in SLOTS])
_KINDS = {"DET": "determiner-noun", "ADJ": "adjective-noun", "VERB": "subject-verb"}


def task_tables(
    language: GrammarLanguage, task_type: str, label: str | None, split: str, sentences: int
) -> Iterator[pa.Table]:
    # No seed of the sister's own goes in, which makes the rows parallel.
    rng = stream(split, language.family.key)
    [errors] = rng.spawn(1)
    for meanings in draw_meanings(language.family, rng, sentences):
        words = _words(language, meanings)
        text = pc.binary_join(words, " ")
        match task_type:
            case "tagging":
                tags = np.where(meanings.pronoun, "PRON", _TAGS) if label == "upos" else _RELATIONS
                columns = {"words": words, "labels": _per_word(language, meanings, tags)}
            case "parsing":
                relations = _per_word(language, meanings, _RELATIONS)
                heads = _per_word(language, meanings, _heads(language, meanings))
                columns = {"words": words, "heads": heads, "relations": relations}
            case "classification":
                topics = [f"topic-{topic + 1}" for topic in meanings.topic]
                columns = {
                    "text": text,
                    "text_pair": pa.nulls(len(text), "string"),
                    "label": topics,
                }
            case "retrieval":
                columns = {"text": text}
            case "minimal_pairs":
                columns = {"good": text, **_agreement_errors(language, meanings, errors)}
            case _:
                raise ValueError(f"a grammar language has no {task_type} data")
        yield pa.table(columns)


def _words(language: GrammarLanguage, meanings: Meanings) -> pa.ListArray:
    lengths, tokens = language.say(meanings)
    return as_lists(lengths, pa.array(language.words).take(tokens))


def _per_word(language: GrammarLanguage, meanings: Meanings, by_slot: np.ndarray) -> pa.ListArray:
    return as_lists(meanings.filled.sum(axis=1), language.in_order(meanings, by_slot))


def _heads(language: GrammarLanguage, meanings: Meanings) -> np.ndarray:
    head_columns = [COLUMN[head or slot] for slot, head in HEADS.items()]
    heads = language.positions(meanings)[:, head_columns] * (_RELATIONS != "root")
    return heads.astype(np.int32)


def _agreement_errors(
    language: GrammarLanguage, meanings: Meanings, rng: np.random.Generator
) -> dict[str, pa.Array]:
    """Flip the number of one agreeing word in each sentence."""
    rows = np.arange(len(meanings.topic))
    candidates = meanings.filled & [slot in AGREES_WITH for slot in SLOTS]
    wrong = np.argmax(candidates * (1 + rng.random(candidates.shape)), axis=1)
    forms = meanings.forms.copy()
    forms[rows, wrong] ^= 1
    bad = pc.binary_join(_words(language, meanings._replace(forms=forms)), " ")

    # An attractor is a noun between subject and verb that agrees with the wrong form.
    subject = np.array([COLUMN[AGREES_WITH[SLOTS[column]]] for column in wrong])
    positions = language.positions(meanings)
    ends = np.sort([positions[rows, wrong], positions[rows, subject]], axis=0)[:, :, None]
    between = meanings.filled & (positions > ends[0]) & (positions < ends[1])
    attracts = between & (_TAGS == "NOUN") & (forms % 2 == forms[rows, wrong, None] % 2)
    kinds = [
        _KINDS[tag] + "-attractor" * attracted
        for tag, attracted in zip(_TAGS[wrong], attracts.any(axis=1).tolist(), strict=True)
    ]
    return {"bad": bad, "kind": pa.array(kinds)}
