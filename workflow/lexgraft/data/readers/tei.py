"""The paragraphs of a TEI file."""

from collections.abc import Iterator
from xml.etree import ElementTree

from lexgraft.config.files import DataFile
from lexgraft.data.readers.plain_text import DUMP
from lexgraft.data.readers.xml_events import read_xml
from lexgraft.errors import UserError

# These part words even when the file has no space around them.
BREAKS = {"lb", "l", "p", "item", "note", "cell"}
OTHER_ROOTS = {"mediawiki": DUMP, "tmx": "a translation memory. Set `format: tmx`"}


def read_tei(file: DataFile) -> Iterator[str]:
    """The text of every `<p>` within `<body>`. A nested one is part of the outer one."""
    bodies = paragraphs = 0
    for starts, name, element in read_xml(file):
        if name in OTHER_ROOTS:
            raise UserError(f"{file.path}: this is {OTHER_ROOTS[name]}.")
        step = 1 if starts else -1
        bodies += step * (name == "body")
        paragraphs += step * (name == "p")
        if starts:
            continue
        if paragraphs:
            if name in BREAKS and element.get("break") != "no":
                element.text = f" {element.text or ''}"
                ElementTree.SubElement(element, "end").text = " "
            continue
        if name == "p" and bodies:
            yield "".join(element.itertext())
        element.clear()
