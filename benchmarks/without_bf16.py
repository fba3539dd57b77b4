"""Causal pretraining with fp32 forced on every contender, where the machine has bf16."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.language_models import SIZES, compare_case, has_bf16
from benchmarks.measuring import Row, alone


def compare(_data: Path, folder: Path) -> Iterator[Row]:
    if alone(has_bf16):
        for width in SIZES:
            yield from compare_case("pretrain", "causal", width, False, folder)
