"""The labels and seeds that a node gets from its entry and from the nodes before it."""

from typing import Any

from lexgraft.config.entry import Variant
from lexgraft.store.job import Node


def swept_labels(stage: str, variant: Variant[Any]) -> dict[str, Any]:
    return {f"{stage}.{setting}": value for setting, value in variant.swept.items()}


def inherited(*nodes: Node) -> dict[str, Any]:
    """The swept settings behind these nodes."""
    return {key: value for node in nodes for key, value in node.labels.items() if "." in key}


def repeat_seed(seed: int, repeat: int) -> int:
    return seed + repeat * 2**32
