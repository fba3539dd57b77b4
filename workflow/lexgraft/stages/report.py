"""The report stage: a study's artifacts as one page, one table, figures and links to models."""

from pathlib import Path
from typing import Any

from lexgraft.reporting.blocks import Figure, Table
from lexgraft.reporting.files import FINDINGS, refresh, write_atomically
from lexgraft.reporting.metrics import metrics_table
from lexgraft.reporting.page import build_sections, render_findings, render_page
from lexgraft.reporting.results import load_results
from lexgraft.reporting.sections.models import EXPORT, model_links
from lexgraft.reporting.tables import as_csv, as_latex


def write_report(request: dict[str, Any], folder: Path) -> None:
    results = load_results(request)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "metrics.parquet", metrics_table(results.rows).to_parquet())
    sections = build_sections(results)
    contents: dict[str, bytes | Path] = {
        link: run.folder / EXPORT for link, run in model_links(results).items()
    }
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Figure):
            contents[f"figures/{block.name}.png"] = block.png
            contents[f"figures/{block.name}.pdf"] = block.pdf
        elif isinstance(block, Table):
            contents[f"tables/{block.name}.csv"] = as_csv(block)
            contents[f"tables/{block.name}.tex"] = as_latex(block)
    contents[FINDINGS] = render_findings(results, sections).encode()
    refresh(folder, contents)
    write_atomically(folder / "report.html", render_page(results, sections).encode())
