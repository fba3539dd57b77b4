"""The manual's pages and the examples on them."""

import re
from pathlib import Path

from lexgraft.config.yaml_files import read_yaml

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
PAGES = [README, *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = (line for block in blocks(page, "console") for line in block.splitlines())
    return [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]


def parsed(block, folder):
    (folder / "block.yaml").write_text(block, "utf-8")
    return read_yaml(folder / "block.yaml")
