"""Extracts code blocks, commands and links from the manual's Markdown pages."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", "traces/README.md",
         *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md"))]
CODE_BLOCK_PATTERN = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
SUBCOMMANDS = ["", "init", "run", "compare", "check", "explain", "backtest", "verify", "sweep",
               "sweep merge", "report", "trace info", "trace convert", "trace generate", "schema"]


def read_page(page):
    return (ROOT / page).read_text(encoding="utf-8")


def find_code_blocks(page):
    """Returns (language, text) for each fenced code block."""
    return CODE_BLOCK_PATTERN.findall(read_page(page))


def parse_commands(language, text):
    """Returns (command, expected output lines) for each shell command in a code block."""
    text = text.replace("\\\n", " ")
    if language == "sh":
        return [(line, []) for line in text.splitlines() if line and not line.startswith("#")]
    if language == "console":
        transcripts = [part.splitlines() for part in re.split(r"^\$ ", text, flags=re.M)[1:]]
        return [(command, expected_lines) for command, *expected_lines in transcripts]
    return []


def find_commands(page):
    """Returns the results of parse_commands() for all code blocks of `page`."""
    return [command for block in find_code_blocks(page) for command in parse_commands(*block)]


def assert_output_contains(output, expected_lines):
    """Asserts that `expected_lines` occur consecutively in `output`, ignoring differences in
    whitespace. `...` matches any text."""
    remaining_output = f" {' '.join(output.split())} "
    for segment in " ".join(expected_lines).split("..."):
        segment = f" {' '.join(segment.split())} " if segment.strip() else " "
        assert segment in remaining_output, f"{segment!r} is missing or misordered in:\n{output}"
        remaining_output = remaining_output[remaining_output.index(segment) + len(segment) - 1:]


def split_yaml_examples(text):
    """A YAML block that repeats its first top-level key has one example per occurrence."""
    first_key = re.search(r"^\w+:", text, re.M)[0]
    examples = re.split(f"^(?={first_key})", text, flags=re.M)[1:]
    return examples if len(examples) > 1 else [text]


def find_relative_links(page):
    text_without_code = re.sub(r"`[^`\n]*`", "", CODE_BLOCK_PATTERN.sub("", read_page(page)))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text_without_code) if "://" not in link]


def find_anchors(page):
    """Returns the anchors that GitHub generates from the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK_PATTERN.sub("", read_page(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
