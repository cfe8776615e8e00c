"""Prints the speed table: `python -m benchmarks.speed [TOPIC ...]`. Run it on a machine that is doing nothing else."""

import multiprocessing
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from benchmarks.speed.harness import Row

TOPICS = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if m.name not in ("__main__", "harness")]


def measure(topic: str) -> list[Row]:
    module = import_module(f"benchmarks.speed.{topic}")
    return module.rows() if hasattr(module, "rows") else []


def main() -> int:
    if unknown := set(sys.argv[1:]) - set(TOPICS):
        sys.exit(f"no topic {', '.join(unknown)}; choose from {', '.join(TOPICS)}")
    failures = 0
    print("| path | vil3drel | baseline | ratio |\n|---|---|---|---|", flush=True)
    for topic in sys.argv[1:] or TOPICS:
        # A process for each topic, so that none inherits another's thread pools or memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                rows = pool.submit(import_module("benchmarks.speed.__main__").measure, topic).result()
            except Exception as error:
                print(f"{topic} was not measured: {error!r}", file=sys.stderr)
                failures += 1
                continue
        for row in rows:
            against = (
                f"{row.baseline:.4g} {row.unit}, {row.baseline_name} | {row.ratio:.1f}x" if row.baseline else " | "
            )
            print(f"| {row.path} | {row.ours:.4g} {row.unit} | {against} |", flush=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
