"""A language's text, with the sentences that other data scores left out of its training part."""

import shutil
from collections import Counter

from lexgraft.data.scored import SCORED_SPLITS, scored_texts
from lexgraft.data.sentence_search import SentenceSearch, sentences_in
from lexgraft.data.sentences import read_texts, write_text
from lexgraft.errors import UserError
from lexgraft.spec.work import Work, read_facts

CAUSE = "sentences of the training text that stand in other dev or test data"


def run(work: Work) -> None:
    text = work.inputs["text"]
    scored = (folder for role, folder in work.inputs.items() if role != "text")
    search = SentenceSearch(sentences_in(one for folder in scored for one in scored_texts(folder)))
    dropped: Counter[str] = Counter()
    kept = search.without(read_texts(text, "train"), dropped, CAUSE)
    if not (rows := write_text(work.output, "train", kept)):
        raise UserError(
            "All of this language's training text also stands in dev or test data: give it "
            "`text` of its own."
        )
    for split in SCORED_SPLITS:
        shutil.copyfile(text / f"{split}.parquet", work.output / f"{split}.parquet")
    work.facts["splits"] = read_facts(text)["splits"] | {"train": {"sentences": rows}}
    work.facts["dropped"] = dict(dropped)
