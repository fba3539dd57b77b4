"""Encoders and lexicons on disk: JSON that describes each, and its weights as safetensors."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import nn

from lexgraft.config.jobs import Role
from lexgraft.models.encoder import Encoder
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.vocabulary import Vocabulary


def save_part(module: nn.Module, description: dict[str, Any], folder: Path, part: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{part}.json").write_text(json.dumps(description, indent=1, sort_keys=True))
    weights = {name: value.cpu().contiguous() for name, value in module.state_dict().items()}
    save_file(weights, folder / f"{part}.safetensors")


def read_description(folder: Path, part: str) -> dict[str, Any]:
    return dict(json.loads((folder / f"{part}.json").read_text()))


def load_weights(module: nn.Module, folder: Path, part: str) -> None:
    module.load_state_dict(load_file(folder / f"{part}.safetensors"))


def has_part(folder: Path, part: str) -> bool:
    return (folder / f"{part}.json").is_file()


def save_lexicon(lexicon: Lexicon, folder: Path) -> None:
    save_part(lexicon, lexicon.describe(), folder, "lexicon")
    lexicon.vocabulary.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def save_model(model: Model, folder: Path) -> None:
    save_part(model.encoder, model.encoder.describe(), folder, "encoder")
    save_lexicon(model.lexicon, folder)


def load_encoder(folder: Path) -> Encoder:
    encoder = Encoder.from_description(read_description(folder, "encoder"))
    load_weights(encoder, folder, "encoder")
    return encoder


def load_lexicon(folder: Path, encoder: Encoder) -> Lexicon:
    description = read_description(folder, "lexicon")
    # A lexicon that does not say so was trained with the encoder's row for the unknown token.
    description.setdefault("owns_unknown", False)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    lexicon = Lexicon(Vocabulary(tokenizer, description.pop("special_ids")), encoder, **description)
    load_weights(lexicon, folder, "lexicon")
    return lexicon


def load_model(inputs: Mapping[Role, Path]) -> Model:
    """The `encoder` folder's encoder, with the `lexicon` folder's lexicon or else its own."""
    encoder = load_encoder(inputs["encoder"])
    return Model(encoder, load_lexicon(inputs.get("lexicon", inputs["encoder"]), encoder)).eval()
