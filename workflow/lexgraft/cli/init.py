"""`lexgraft init`: start a project from the built-in study or a shipped one."""

import argparse
from pathlib import Path

from lexgraft.errors import UserError
from lexgraft.running.project import PROJECT

FILES = ("Snakefile", "profiles/default/config.yaml", "profiles/slurm/config.yaml")


def shipped_studies() -> dict[str, Path]:
    studies = sorted((PROJECT / "studies").glob("*.yaml"))
    return {"builtin": PROJECT / "config.yaml"} | {path.stem: path for path in studies}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: this one")
    parser.add_argument(
        "--study", default="builtin", choices=shipped_studies(), help="what config.yaml starts as"
    )


def run(arguments: argparse.Namespace) -> None:
    sources = {name: PROJECT / name for name in FILES}
    sources["config.yaml"] = shipped_studies()[arguments.study]
    files = {arguments.folder / name: source.read_bytes() for name, source in sources.items()}
    taken = [str(path) for path in files if path.exists() and path.read_bytes() != files[path]]
    if taken:
        raise UserError(f"this would overwrite {', '.join(taken)}. Choose another folder")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        print(f"wrote {path}")
    print("Edit config.yaml if you like, then run there: snakemake --cores all")
