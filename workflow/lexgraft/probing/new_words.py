"""Lets a lexicon of character convolutions read the words that its tokenizer does not list."""

import json
from collections.abc import Iterable

from tokenizers import Tokenizer

from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.vocabulary import Vocabulary


def reading_all(model: Model, words: Iterable[str]) -> Model:
    """Any other lexicon, and one that cuts words into subwords, stays as it is."""
    characters, tokenizer = model.lexicon.characters, model.vocabulary.tokenizer
    if (
        characters is None
        or (described := json.loads(tokenizer.to_str()))["model"]["type"] != "WordLevel"
    ):
        return model
    table = described["model"]["vocab"]
    for word in dict.fromkeys(words):
        normalised = tokenizer.normalizer.normalize_str(word)
        for token, _ in tokenizer.pre_tokenizer.pre_tokenize_str(normalised):
            table.setdefault(token, len(table))
    vocabulary = Vocabulary(Tokenizer.from_str(json.dumps(described)), model.vocabulary.special_ids)
    owns_unknown = model.lexicon.owns_unknown
    lexicon = Lexicon(vocabulary, model.encoder, characters=True, owns_unknown=owns_unknown)
    assert lexicon.characters is not None
    lexicon.characters.load_state_dict(characters.state_dict())
    return Model(model.encoder, lexicon.to(model.lexicon.rows.device)).eval()
