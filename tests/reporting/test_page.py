import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from lexgraft.stages.report import write_report
from reporting.stores import row, whole_study
from running import collect_metrics


class Page(HTMLParser):
    def __init__(self, store):
        super().__init__()
        self.folder = store.root.parent / "study"
        self.tags, self.text = [], ""
        write_report(store.request, self.folder)
        self.feed((self.folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    store = whole_study(tmp_path_factory.mktemp("whole"), encoders=3)
    return store, Page(store)


def test_the_page_needs_no_other_file_and_its_links_lead_somewhere(study):
    _, page = study
    assert all(source.startswith("data:image/png;") for source in page.values("src"))
    anchors = {link[1:] for link in page.values("href") if link.startswith("#")}
    assert anchors <= {*page.values("id")}
    linked = {page.folder / unquote(link) for link in page.values("href") if link[0] != "#"}
    written = {*page.folder.glob("figures/*"), *page.folder.glob("tables/*")}
    assert linked == written | {page.folder / "metrics.parquet"}
    assert len(list(page.folder.glob("figures/*.pdf"))) == len(page.values("src")) > 5


def test_tables_agree_with_the_metrics(study):
    store, page = study
    metrics = pd.read_parquet(page.folder / "metrics.parquet")
    pd.testing.assert_frame_equal(metrics, collect_metrics(store.request))
    scores = metrics.query("metric == 'perplexity' and encoder == 'nesting-2'").value
    table = pd.read_csv(page.folder / "tables/lexicons-es-perplexity.csv", index_col="Model")
    assert table.Mean["nesting-2/spanish"] == pytest.approx(scores.mean())
    assert table.Notes["random/spanish (random encoder)"] == "not converged in 3 of 3 runs"
    assert f"{scores.mean():.1f}" in page.text


def test_the_page_tells_what_was_dropped_and_how_much_was_trained(study):
    _, page = study
    for words in ["blank lines2", "Passes over the data", "6 had not converged", "El gato duerme."]:
        assert words in page.text


def test_a_wrong_tag_stands_with_its_word(study):
    assert "gatoNOUN\nduermeADJ VERB" in study[1].text


def test_a_study_without_jobs_has_a_page_without_sections(store):
    assert Page(store).values("id") == ["found", "statistics"]


def test_masked_scores_are_never_called_perplexity(store):
    store.lexicons("a", [3.5], metric="masked_loss", objective="masked")
    text = Page(store).text
    assert "masked loss 3.500" in text
    assert "perplexity" not in text.lower()


def test_an_unscored_swap_is_linked_and_marked_and_goes_when_it_leaves_the_study(store):
    id_ = store.swap([row("graft_agreement", 0.8, None)], facts={"scored": False})
    page = Page(store)
    link = page.folder / "models/bert--tagger--spanish--seed0"
    assert link.resolve() == (store.root / id_ / "model").resolve()
    assert "unscored, for want of test data in the language: bert/tagger/spanish" in page.text
    store.nodes.clear()
    Page(store)
    assert not [*page.folder.glob("*/*")]
    assert (store.root / id_ / "model").is_dir()


def test_users_text_stays_text_and_unknown_numbers_are_shown(store):
    # As mathematics, the part between the dollars is an error that would stop the figure.
    text = r'<script>"&amp;$\frac$'
    store.settings = {"title": text, "notes": text}
    store.add("corpus", facts={"samples": [text], "warnings": [text]}, language="es")
    rows = [row("accuracy", 0.5), row("oddness", 4321.0, "dev", condition="upside-down")]
    id_ = store.swap([*rows, row("accuracy", 0.1, condition="no-swap")], **{"embed.x": text})
    store.predictions(id_, [{"text": [text], "gold": [text], "predicted": ["<i>"]}])
    page = Page(store)
    assert not {"script", "i"} & {tag for tag, _ in page.tags}
    assert page.text.count(text) >= 8
    assert all(words in page.text for words in ["oddness", "upside-down", "4,321"])


# Added to a copy of the page, to read back what the browser laid out.
MEASURE = """<script>onload = () => { document.title = "measured " + [
    document.documentElement.scrollWidth - document.documentElement.clientWidth,
    [...document.images].filter(image => !image.naturalWidth).length,
    [...document.querySelectorAll("figure .wide")]
        .filter(table => table.scrollWidth > table.clientWidth).length,
].join(" ") }</script>"""


@pytest.mark.system
@pytest.mark.parametrize("encoders", [3, 50])
def test_the_page_fits_a_browser_window(tmp_path, encoders):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    page = Page(whole_study(tmp_path, encoders))
    html = (page.folder / "report.html").read_text("utf-8")
    copy = tmp_path / "copy.html"
    copy.write_text(
        html.replace("default-src", "script-src 'unsafe-inline'; default-src") + MEASURE
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync dump-dom window-size=1280,2400"
    command = [chromium, *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path}/profile", f"--screenshot={tmp_path}/page.png"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    browser = subprocess.run([*command, copy.as_uri()], capture_output=True, check=True)
    overflow, broken_images, cut_tables = re.findall(rb"measured (.+) (.+) (.+)<", browser.stdout)[
        0
    ]
    assert (overflow, broken_images, cut_tables) == (b"0", b"0", b"0")
    assert np.std(imread(tmp_path / "page.png")[..., :3]) > 0.05
