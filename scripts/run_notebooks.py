#!/usr/bin/python3
"""Executes the notebooks of examples/, and writes them with their outputs to a directory."""

import argparse
from pathlib import Path
from typing import Any

import nbformat
from nbclient.client import NotebookClient

EXAMPLES_DIRECTORY = Path(__file__).resolve().parent.parent / "examples"
NOTEBOOK_FORMAT_VERSION = 4
CELL_TIMEOUT_SECONDS = 600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    output_directory = parser.parse_args().output_directory
    output_directory.mkdir(parents=True, exist_ok=True)
    untyped_nbformat: Any = nbformat  # its type annotations are incomplete
    for path in sorted(EXAMPLES_DIRECTORY.glob("*.ipynb")):
        notebook = untyped_nbformat.read(path, NOTEBOOK_FORMAT_VERSION)
        NotebookClient(notebook, timeout=CELL_TIMEOUT_SECONDS,
                       resources={"metadata": {"path": EXAMPLES_DIRECTORY}}).execute()
        untyped_nbformat.write(notebook, output_directory / path.name)
        print(f"Executed {path.name} into {output_directory}", flush=True)


if __name__ == "__main__":
    main()
