"""Give one language's lexicon from disjoint joint pretraining an artifact, so it can be swapped."""

import shutil

from lexgraft.config.embeddings import JointLexiconJob
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    lexicon = work.inputs["encoder"] / "lexicons" / work.settings(JointLexiconJob).language
    shutil.copytree(lexicon, work.output, dirs_exist_ok=True)
