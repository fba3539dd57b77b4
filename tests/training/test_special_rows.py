"""Which special tokens' rows are a lexicon's, and which the encoder's."""

import json

import pytest
import torch

from lexgraft.models.checkpoint import load_model, save_model
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.spec.tokenizers import FIRST_WORD_ID, SPECIAL_IDS

CLS, SEP, UNK = (SPECIAL_IDS[role] for role in ("cls", "sep", "unk"))


@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_the_unknown_token_is_read_and_predicted_as_any_word_is(make_model, objective):
    model, word = make_model(objective=objective), FIRST_WORD_ID
    with torch.no_grad():
        model.lexicon.rows[UNK], model.lexicon.bias[UNK] = (
            model.lexicon.rows[word],
            model.lexicon.bias[word],
        )
    states = model.hidden(torch.tensor([[CLS, 9, UNK, 8], [CLS, 9, word, 8]]))
    torch.testing.assert_close(states[0], states[1])
    scores = model.logits(states[0])
    torch.testing.assert_close(scores[:, UNK], scores[:, word])


@pytest.mark.parametrize(("architecture", "ends"), [("transformer", [SEP]), ("elmo", [CLS, SEP])])
def test_predicting_a_sentence_needs_none_of_the_encoders_rows(make_model, architecture, ends):
    old = make_model(architecture=architecture)
    new = Model(old.encoder, Lexicon(old.vocabulary, old.encoder, owns_end=True))
    new.lexicon.draw_rows()
    new.output_table()[[*ends, UNK]].sum().backward()
    assert not any(w.grad is not None and w.grad.any() for w in new.encoder.parameters())
    assert torch.equal(new.table()[ends], old.table()[ends])


def test_an_unknown_token_that_also_frames_texts_is_read_from_the_encoder(make_model):
    model = make_model()
    vocabulary = Vocabulary(model.vocabulary.tokenizer, SPECIAL_IDS | {"unk": SEP})
    table = Model(model.encoder, Lexicon(vocabulary, model.encoder)).table()
    assert torch.equal(table[SEP], model.encoder.specials[SEP])


def test_a_lexicon_stored_without_these_rows_still_reads_the_encoders(make_model, tmp_path):
    save_model(make_model(), tmp_path)
    described = json.loads((tmp_path / "lexicon.json").read_text())
    del described["owns_unknown"], described["owns_end"]
    (tmp_path / "lexicon.json").write_text(json.dumps(described))
    stored = load_model({"encoder": tmp_path})
    for table in (stored.table(), stored.output_table()):
        assert torch.equal(table[:FIRST_WORD_ID], stored.encoder.specials)

    kept = Model(stored.encoder, Lexicon(stored.vocabulary, stored.encoder, owns_end=True))
    kept.lexicon.load_state_dict(stored.lexicon.state_dict())
    stored.lend_special_rows(kept.lexicon, SPECIAL_IDS)
    assert torch.equal(kept.table(), stored.table())
    assert torch.equal(kept.output_table(), stored.output_table())
