"""How a `sentence-transformers` checkpoint makes one vector of a text."""

import json
from pathlib import Path
from typing import Literal

from lexgraft.errors import UserError

Pooling = Literal["mean", "cls"]
MODES: dict[str, Pooling] = {
    "mean": "mean",
    "mean_tokens": "mean",
    "cls": "cls",
    "cls_token": "cls",
}


def read_pooling(folder: Path) -> Pooling | None:
    """None for any other checkpoint, and for the rarer kinds of pooling."""
    for module, path in _modules(folder):
        if module.endswith("Pooling"):
            config = json.loads((folder / path / "config.json").read_bytes())
            switched_on = (name for name, value in config.items() if value is True)
            modes = [n.removeprefix("pooling_mode_") for n in switched_on if "pooling_mode_" in n]
            return MODES.get(str(config.get("pooling_mode") or "+".join(modes)))
    return None


def module_files(folder: Path) -> list[Path]:
    """What `sentence-transformers` reads beside the files of `transformers`."""
    own = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")
    files = [folder / name for name in own]
    for module, path in _modules(folder):
        if module.endswith("Dense") and not (folder / path / "model.safetensors").is_file():
            raise UserError(
                f"{folder / path} has no model.safetensors, and a pickle can run code. Load the "
                "model in sentence-transformers, save it to a folder, and give that."
            )
        files += [folder / path / name for name in ("config.json", "model.safetensors") if path]
    return [file for file in files if file.is_file()]


def _modules(folder: Path) -> list[tuple[str, str]]:
    """Each one's class, and the name of its folder."""
    if not (listing := folder / "modules.json").is_file():
        return []
    return [(one["type"], Path(one["path"]).name) for one in json.loads(listing.read_bytes())]
