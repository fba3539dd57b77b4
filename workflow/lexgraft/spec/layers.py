"""The layers of a body: how a config names them, and how many weights they hold."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lexgraft.config.encoders import Architecture


def layer_range(part: str) -> range | None:
    """The layers, counted from 1, that `layer 2` or `layers 1-3` names."""
    found = re.fullmatch(r"layers? ([1-9]\d*)(?:-(\d+))?", part)
    return range(int(found[1]), int(found[2] or found[1]) + 1) if found else None


def body_parameters(shape: Architecture) -> int:
    """Weights in the body of the Transformer, without tables."""
    matrices = 4 * shape.width**2 + 2 * shape.width * shape.feed_forward
    return shape.layers * (matrices + 9 * shape.width + shape.feed_forward)
