"""A report that lists every job's result."""

from pathlib import Path


def write_report(request, folder):
    folders = [Path(request["store"], node["id"]) for node in request["nodes"]]
    (folder / "report.html").write_text("\n".join((f / "result").read_text() for f in folders))
    (folder / "metrics.parquet").touch()
