"""Translation memories: a row for each unit, with a column for each language."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lexgraft.config.files import DataFile
from lexgraft.data.readers.xml_events import read_xml

XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(file: DataFile) -> Iterator[tuple[str, dict[str, str]]]:
    number, language = 0, ""
    unit: dict[str, str] = {}
    for starts, name, element in read_xml(file):
        if starts and name == "tuv":
            language = (element.get(XML_LANGUAGE) or element.get("lang", "")).lower()
        elif not starts and name == "seg":
            unit[language] = unit.get(language) or _text(element)
        elif not starts and name == "tu":
            number += 1
            yield f"{file.path}: unit {number}", unit
            unit = dict.fromkeys(unit, "")
            element.clear()


def _text(segment: Element) -> str:
    """Of the elements within a segment, all but `<hi>` hold the source document's markup."""
    parts = [segment.text or ""]
    for inner in segment:
        parts += [_text(inner) if inner.tag.rpartition("}")[2] == "hi" else "", inner.tail or ""]
    return "".join(parts)
