"""The start on a GPU, with torch's answers about the card put in its mouth."""

import pytest
import torch

from lexgraft.errors import UserError
from lexgraft.training.device import borrowed_device, prepare_device


def failing(message):
    def fail(*_, **__):
        raise RuntimeError(message)

    return fail


@pytest.fixture
def card(monkeypatch):
    ones = torch.ones
    monkeypatch.setenv("LEXGRAFT_GRANTED_GPUS", "1")
    for name in ("is_available", "init", "set_device", "is_bf16_supported"):
        monkeypatch.setattr(torch.cuda, name, lambda *_, **__: True)
    monkeypatch.setattr(torch, "ones", lambda *shape, device: ones(*shape))
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    return monkeypatch


def test_an_old_driver_is_named(card):
    card.setattr(torch.cuda, "is_available", lambda: False)
    card.setattr(torch.cuda, "init", failing("The NVIDIA driver on your system is too old."))
    with pytest.raises(UserError, match=r"driver .* too old\. Install the wheel.*gpu=0"):
        prepare_device()


def test_a_card_that_the_wheel_has_no_kernels_for_is_named(card):
    card.setattr(torch, "ones", failing("CUDA error: no kernel image\nFor debugging, pass..."))
    with pytest.raises(UserError, match=r"no kernel image\. Install the wheel.*gpu=0"):
        prepare_device()


def test_attention_stays_off_cudnn_but_not_in_a_users_own_code(card):
    with borrowed_device() as device:
        assert device.place.type == "cuda"
        assert not torch.backends.cuda.cudnn_sdp_enabled()
    assert torch.backends.cuda.cudnn_sdp_enabled() and torch.backends.cudnn.allow_tf32
