"""Run larp's prefilters, and print the tables of docs/prefilters.md and docs/benchmarks.md."""

import argparse
import tempfile
from pkgutil import resolve_name

from joblib import Memory

from larp.errors import LarpError

SECTIONS = {
    "ranking": "benchmarks.ranking:run",
    "tables": "benchmarks.label_noise:run",
    "overlap": "benchmarks.overlap:run",
    "clean": "benchmarks.overlap:run_on_whole_tables",
    "spot-check": "benchmarks.spot_check:run",
    "cifar10n": "benchmarks.human_noise:run",
    "shortcuts": "benchmarks.shortcuts:run",
    "speed": "benchmarks.speed:run",
    "scale": "benchmarks.scale:run",
}
"""Each takes a `joblib.Memory`, for the work that a later run need not repeat."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.prefilters", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--cache", help="a folder to keep finished work in, for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown section: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        cache = Memory(arguments.cache or scratch, verbose=0)
        try:
            for section in arguments.sections or SECTIONS:
                resolve_name(SECTIONS[section])(cache)
        except LarpError as error:
            parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
