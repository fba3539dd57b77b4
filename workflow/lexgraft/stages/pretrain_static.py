"""Train an encoder over frozen static vectors.

A script of its own, so that a change to the vectors' code reruns no other pretraining.
"""

from functools import partial

from lexgraft.initialisers.token_vectors import set_static_rows
from lexgraft.initialisers.word_vectors import WordVectors
from lexgraft.spec.work import Work
from lexgraft.stages import pretrain


def run(work: Work) -> None:
    pretrain.run(work, partial(set_static_rows, words=WordVectors.load(work.inputs["vectors"])))
