"""Tokens per CPU-second and peak memory of the `generate` stage, Parquet included.

OMP_NUM_THREADS=1 python benchmarks/generation.py 1000000 nesting flat
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from lexgraft.stages import generate
from lexgraft.study.work import Work


def measure(generator: str, sentences: int) -> tuple[int, float]:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"language": {"generator": generator, "sentences": sentences}}
        work = Work(settings, 0, {}, Path(folder), Path(folder))
        start = time.process_time()
        generate.run(work)
        seconds = time.process_time() - start
    return sum(split["tokens"] for split in work.facts["splits"].values()), seconds


if __name__ == "__main__":
    # Libraries load some of their parts on first use.
    measure("uniform", 1)
    for name in sys.argv[2:]:
        tokens, seconds = measure(name, int(sys.argv[1]))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        print(f"{name}: {tokens / seconds / 1e6:.1f}M tokens a second, peak {megabytes:.0f} MB")
