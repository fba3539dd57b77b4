"""Builds the store of a format's fixture: python tests/make_format_fixture.py tests/format-1

Run it once for a new format. The store of a released format is never built again.
"""

import os
import shutil
import sys
from pathlib import Path

from lexgraft.config.yaml_files import read_yaml
from running import run_study

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if (folder / "store").exists():
        sys.exit(f"{folder} has a store already")
    os.environ["LEXGRAFT_PRECISION"] = "fp32"
    store = run_study(read_yaml(folder / "config.yaml"), folder).store
    for bookkeeping in store.root.glob(".*"):
        shutil.rmtree(bookkeeping)
