"""The text of HTML pages and of wikiextractor's documents."""

import html
from collections.abc import Iterator
from html.parser import HTMLParser

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import read_lines

# HTML's phrasing elements. Any other one ends a paragraph.
INLINE = set(
    "a abbr b bdi bdo big cite code data del dfn em font i img ins kbd mark q rp rt ruby s samp "  # noqa: SIM905
    "small span strong sub sup time tt u var wbr".split()
)
NOT_PROSE = {"title", "script", "style", "template", "noscript", "nav", "svg", "select", "rt", "rp"}
ENDED_BY = {"rt": "ruby", "rp": "ruby"}


class _Paragraphs(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[list[str]] = [[]]
        self.hidden: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._part(tag)
        if tag in NOT_PROSE:
            self.hidden.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._part(tag)
        # A reading above a word need not be closed.
        closed = [at for at, name in enumerate(self.hidden) if tag in (name, ENDED_BY.get(name))]
        if closed:
            del self.hidden[closed[0] if tag == "ruby" else closed[-1] :]

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.paragraphs[-1].append(data)

    def _part(self, tag: str) -> None:
        if tag == "br":
            self.handle_data(" ")
        elif tag not in INLINE:
            self.paragraphs.append([])


def read_html(file: DataFile) -> Iterator[str]:
    parser = _Paragraphs()
    for _, line in read_lines(file, keep_ends=True):
        parser.feed(line)
        *ended, last = parser.paragraphs
        parser.paragraphs = [last]
        yield from map("".join, ended)
    parser.close()
    yield from map("".join, parser.paragraphs)


def read_wikiextractor(file: DataFile) -> Iterator[str]:
    """A paragraph on each line. The line after `<doc ...>` repeats the title."""
    previous = ""
    for _, line in read_lines(file):
        if not line.startswith(("<doc ", "</doc>")) and not previous.startswith("<doc "):
            yield html.unescape(line)
        previous = line
