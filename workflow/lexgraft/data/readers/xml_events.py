"""An XML file as a stream of elements."""

from collections.abc import Iterator
from xml.etree import ElementTree

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import open_bytes
from lexgraft.errors import UserError


def read_xml(file: DataFile) -> Iterator[tuple[bool, str, ElementTree.Element]]:
    """Each element at its start and at its end: whether it starts, its bare name, and itself."""
    with open_bytes(file) as stream:
        try:
            for event, element in ElementTree.iterparse(stream, events=("start", "end")):
                yield event == "start", element.tag.rpartition("}")[2], element
        except ElementTree.ParseError as error:
            raise UserError(f"{file.path}:{error.position[0]}: not XML ({error})") from None
