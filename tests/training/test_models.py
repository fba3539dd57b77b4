import pytest
import torch

from lexgraft.errors import UserError
from lexgraft.models.checkpoint import load_model, save_model
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.parts import body_weights

IDS = torch.tensor([[0, 7, 8, 9, 10, 2]])
PUBLISHED = {"width": 300, "layers": 3, "heads": 4, "feed_forward": 600, "positions": "absolute"}


def size(module):
    return sum(weight.numel() for weight in module.parameters())


@pytest.mark.parametrize("architecture", ["transformer", "lstm"])
@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_only_masked_encoders_see_ahead(objective, architecture, make_model):
    model = make_model(objective=objective, architecture=architecture)
    changed = IDS.clone()
    changed[0, 3] = 20
    same = torch.equal(model.hidden(IDS)[0, :3], model.hidden(changed)[0, :3])
    assert same == (objective == "causal")


@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_lstm_and_transformer_are_matched_in_size(objective, make_model):
    lstm, transformer = (
        make_model(objective=objective, architecture=kind, width=128, layers=3).encoder.body
        for kind in ("lstm", "transformer")
    )
    assert size(lstm) == pytest.approx(size(transformer), rel=0.02)


def test_the_published_transformer_is_matched_by_the_published_lstm(make_model):
    hidden = make_model(architecture="lstm", **PUBLISHED).encoder.body.hidden
    assert hidden == pytest.approx(294, abs=1)


@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_a_lexicon_lays_its_own_parts_over_the_encoder(objective, make_model, tmp_path):
    plain = make_model(objective=objective, positions="absolute")
    before = plain.hidden(IDS)
    own = body_weights(plain.encoder, ["positions", "layer 2"])
    lexicon = Lexicon(plain.vocabulary, plain.encoder, own_weights=own, adapters=4)
    lexicon.load_state_dict(plain.lexicon.state_dict(), strict=False)
    model = Model(plain.encoder, lexicon)
    assert torch.equal(model.hidden(IDS), before)
    for weight in (lexicon.own[0], lexicon.adapters.blocks[0].up.weight):
        last = model.hidden(IDS)
        torch.nn.init.normal_(weight)
        assert not torch.allclose(model.hidden(IDS), last)
    assert torch.equal(plain.hidden(IDS), before)
    save_model(model, tmp_path)
    assert torch.equal(load_model({"encoder": tmp_path}).hidden(IDS), model.hidden(IDS))


@pytest.mark.parametrize("positions", ["rotary", "absolute"])
@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_named_parts_divide_the_layers(objective, positions, make_model):
    encoder = make_model(objective=objective, positions=positions).encoder
    layers = set(body_weights(encoder, ["layers 1-2"]))
    attention, feed_forward, norms = (
        set(body_weights(encoder, [part])) for part in ("attention", "feed-forward", "norms")
    )
    assert attention | feed_forward | (norms & layers) == layers
    assert not (attention & feed_forward or attention & norms or feed_forward & norms)
    matrices = [encoder.body.get_parameter(name) for name in attention]
    assert sum(weight.numel() for weight in matrices if weight.ndim == 2) == 2 * 4 * 16 * 16


@pytest.mark.parametrize("part", ["positions", "layers 2-3"])
def test_a_part_that_is_not_there_is_refused(part, make_model):
    with pytest.raises(UserError, match=part):
        body_weights(make_model().encoder, [part])
