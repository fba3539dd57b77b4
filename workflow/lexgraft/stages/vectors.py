"""Count a language's static word vectors and bigrams."""

import numpy as np

from lexgraft.data.samples import sample_words
from lexgraft.initialisers.word_vectors import WordVectors
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    words, ids = sample_words(work.inputs["text"])
    vectors = WordVectors.train(words, ids, np.random.default_rng(work.seed))
    vectors.save(work.output)
    work.facts["words_with_a_vector"] = len(vectors.words)
