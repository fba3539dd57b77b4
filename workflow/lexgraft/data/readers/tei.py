"""The paragraphs of a TEI file."""

from collections.abc import Iterator
from xml.etree import ElementTree

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import open_bytes
from lexgraft.errors import UserError

# These part words even when the file has no space around them.
BREAKS = {"lb", "l", "p", "item", "note", "cell"}


def read_tei(file: DataFile) -> Iterator[str]:
    """The text of every `<p>` within `<body>`. A nested one is part of the outer one."""
    bodies = paragraphs = 0
    with open_bytes(file) as stream:
        try:
            for event, element in ElementTree.iterparse(stream, events=("start", "end")):
                name = element.tag.rpartition("}")[2]
                step = 1 if event == "start" else -1
                bodies += step * (name == "body")
                paragraphs += step * (name == "p")
                if event == "start":
                    continue
                if paragraphs:
                    if name in BREAKS and element.get("break") != "no":
                        element.text = f" {element.text or ''}"
                        ElementTree.SubElement(element, "end").text = " "
                    continue
                if name == "p" and bodies:
                    yield "".join(element.itertext())
                element.clear()
        except ElementTree.ParseError as error:
            raise UserError(f"{file.path}:{error.position[0]}: not XML ({error})") from None
