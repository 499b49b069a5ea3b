"""The benchmarks' material: real tables, and the scripts beside them that plant faults."""

import argparse
import importlib
import sys
from pathlib import Path
from typing import Any


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder; bench/ must stand beside it")
    return parser


def bench(data: Path, module: str) -> Any:
    sys.dont_write_bytecode = True
    if (folder := str(data.resolve().parent / "bench")) not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(module)
