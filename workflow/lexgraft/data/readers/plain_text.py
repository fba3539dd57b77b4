"""Tell plain text from files whose names do not give their format away."""

import re
from itertools import islice

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import read_lines
from lexgraft.errors import UserError

SAMPLED_LINES = 200
DUMP = "a MediaWiki dump. Extract its text with wikiextractor, and give those files"
# What the first line starts with, and what the file then is.
OPENINGS = {
    r"<doc .*>": "wikiextractor's output. Set `format: wikiextractor`",
    r"<mediawiki": DUMP,
    r"(?i)<(!doctype html|html)": "HTML. Set `format: html`",
    r"<(\?xml|tmx|TEI)": "XML. Set `format` to `tmx`, `tei` or `html`",
    r"# (newdoc|sent_id|global\.columns)": "a treebank. Set `format: conllu`",
}
# What most lines are.
LINES = {
    r'\{\s*".*\}': "JSON lines. Set `format: jsonl`, and `column` unless it is `text`",
    r"\d+(\t[^\t]+){9}": "a treebank. Set `format: conllu`",
    r"\S+(\s+\S+){0,2}\s+[A-Z][A-Z$]*([-_]\S+)?": "tagged words. Set `format: columns`",
    r"\d+\t[^\t]+": "numbered sentences. Set `format: tsv`, `header: false` and `column: 2`",
    r".+\t.+": "a table. Set `format` to `tsv` or `columns`, with `header` and `column`",
    r"<(?!s>|unk>)[a-zA-Z/][^>]*>.*": "markup. Set `format: html`",
}


def refuse_markup(file: DataFile) -> None:
    """Nothing later would notice that a model learns tags and ids in place of text."""
    stripped = (line.strip() for _, line in read_lines(file))
    lines = [*islice(filter(None, stripped), SAMPLED_LINES)]
    found = [kind for start, kind in OPENINGS.items() if lines and re.match(start, lines[0])]
    lines = [line for line in lines if not line.startswith("#")]
    for pattern, kind in LINES.items():
        if sum(bool(re.fullmatch(pattern, line)) for line in lines) > max(2, 0.7 * len(lines)):
            found.append(kind)
    if found:
        raise UserError(
            f"{file.path}: this looks like {found[0]}. To read it as it stands, set `format: text`."
        )
