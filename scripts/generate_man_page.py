#!/usr/bin/python3
"""Prints the man page (.1) or the bash completion (.bash) of a built clustersim.

Both are generated from the program's --help output and JSON schema.

usage: generate_man_page.py PROGRAM .1|.bash
"""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

Schema = dict[str, Any]

OPTION_PATTERN = re.compile(r"^  (?:(-\w), )?(--[\w-]+)(?:=(\S+))? +(.*)$", re.MULTILINE)

MAN_PAGE_FOOTER = r""".SH ENVIRONMENT
.TP
.B NO_COLOR
If set, disables colour, even on a terminal.
.TP
.B CLUSTERSIM_PYTHON
The Python interpreter that
.B report
uses.
.SH FILES
These paths are relative to the installation prefix, such as /usr/local.
.TP
.I share/doc/clustersim
The complete manual, in Markdown.
.TP
.I share/clustersim/examples
Scenarios, sweeps, notebooks, a policy module and a program that uses the library.
.TP
.I share/clustersim/scenario.schema.json
A JSON Schema of scenarios, for editors.
"""

COMPLETION_TEMPLATE = r"""# bash completion for clustersim
_clustersim() {
    local line=${COMP_LINE:0:COMP_POINT} words options value_options candidates=
    local word=${line##*[[:space:]]}
    read -ra words <<<"${line%"$word"}"
    local previous=${words[-1]}
    COMPREPLY=()
    if [[ $word == --*=* ]]; then
        previous=${word%%=*} word=${word#*=}
    fi
    case "${words[1]-} ${words[2]-}" in
@CASES@
    esac
    if [[ $previous == --policy ]]; then
        candidates=@PRESETS@
    elif [[ $previous == --set ]]; then
        candidates=@KEYS@
        compopt -o nospace 2>/dev/null
    elif [[ " $value_options " == *" $previous "* ]]; then
        candidates=
    elif [[ $word == -* ]]; then
        candidates=$options
    fi
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
}
complete -o default -F _clustersim clustersim
"""


class Option(NamedTuple):
    """The groups of OPTION_PATTERN. `short_name` and `metavar` may be empty."""

    short_name: str
    long_name: str
    metavar: str
    description: str

    def list_names(self) -> list[str]:
        return [name for name in (self.short_name, self.long_name) if name]


@dataclass(frozen=True)
class Command:
    name: str  # one word, or two for a subcommand such as "sweep merge"
    usage: str
    summary: str
    options: list[Option]
    examples: str


def capture_output(program: str, *arguments: str) -> str:
    return subprocess.check_output([program, *arguments], encoding="utf-8")


def find_commands(program: str, name: str) -> Iterator[Command]:
    """Yields the command `name`, if it has options, and the subcommands that its help mentions."""
    help_text = capture_output(program, *name.split(), "--help")
    match = re.fullmatch(rf"Usage: (clustersim {name} .*?)\n\n(.*?)\n+"
                         r"Options:\n(.*?)Examples:\n(.*)", help_text, re.DOTALL)
    if match:
        usage, summary, options_text, examples = match.groups()
        options = [Option(*groups) for groups in OPTION_PATTERN.findall(options_text)]
        yield Command(name, usage, summary, options, examples)
    subcommands = re.findall(rf"(?:^  |`clustersim ){name} ([a-z]+) [A-Z]", help_text, re.MULTILINE)
    for subcommand in dict.fromkeys(subcommands):
        yield from find_commands(program, f"{name} {subcommand}")


def list_keys(schema: Schema, prefix: str = "") -> Iterator[tuple[str, Schema]]:
    """Yields each dotted key of `schema` with its own schema. NAME is a user-defined component."""
    if entry_schema := schema.get("additionalProperties"):
        yield from list_keys(entry_schema, f"{prefix}NAME.")
    for key, key_schema in schema.get("properties", {}).items():
        yield prefix + key, key_schema
        yield from list_keys(key_schema, f"{prefix}{key}.")


def escape_roff(text: str) -> str:
    for character, escape in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga")):
        text = text.replace(character, escape)
    return re.sub(r"^\.", r"\\&.", text.strip("\n"), flags=re.MULTILINE)


def format_verbatim_block(text: str) -> str:
    return f".PP\n.nf\n{escape_roff(text)}\n.fi"


def generate_man_page(version: str, main_help: str, commands: list[Command],
                      schema: Schema) -> Iterator[str]:
    """Yields the blocks of roff source. `main_help` is the output of `clustersim --help`."""
    match = re.fullmatch(r"(.*?)\n\nUsage: (.*?)\n\n.*?Exit status: (.*?)\n\n(.*)", main_help,
                         re.DOTALL)
    assert match, "the output of `clustersim --help` does not have the expected sections"
    description, usage, exit_statuses, policies = match.groups()
    yield f'.TH CLUSTERSIM 1 "" "{version}"\n.ad l\n.nh'
    yield ".SH NAME\nclustersim \\- simulate scheduling policies on a shared GPU cluster"
    yield ".SH SYNOPSIS\n" + format_verbatim_block(re.sub(r"\n +", "\n", usage))
    yield f".SH DESCRIPTION\n{escape_roff(description)}\n.SH COMMANDS"
    for command in commands:
        yield f".SS {escape_roff(command.usage)}\n{escape_roff(command.summary)}"
        for option in command.options:
            names = escape_roff(", ".join(option.list_names()))
            value_suffix = f"=\\fI{escape_roff(option.metavar)}\\fR" if option.metavar else ""
            yield f".TP\n\\fB{names}\\fR{value_suffix}\n{escape_roff(option.description)}"
        yield format_verbatim_block(command.examples)
    yield f".SH POLICIES\n{format_verbatim_block(policies)}"
    yield ".SH SCENARIO KEYS\nA scenario is a YAML file. The option \\-\\-set accepts these keys:"
    for key, key_schema in list_keys(schema):
        if key_schema.get("description"):
            yield f".TP\n.B {escape_roff(key)}\n{escape_roff(key_schema['description'])}"
    yield f".SH EXIT STATUS\n{escape_roff(exit_statuses)}\n{MAN_PAGE_FOOTER}"


def quote_word_list(words: Iterable[str]) -> str:
    """Returns the distinct `words` as one shell-quoted, space-separated string."""
    return shlex.quote(" ".join(dict.fromkeys(words)))


def generate_completion_cases(commands: list[Command]) -> Iterator[str]:
    """Yields the clauses of the `case` statement on the first two arguments of a command line."""
    names = [command.name for command in commands]
    top_level_names = dict.fromkeys(name.split()[0] for name in names)
    yield (f'" ") candidates={quote_word_list([*top_level_names, "help"])} '
           'options="--help --version" ;;')
    # Subcommands come first, because the pattern of their parent command also matches them.
    for command in sorted(commands, key=lambda command: " " not in command.name):
        options = quote_word_list(option.long_name for option in command.options)
        value_options = quote_word_list(name for option in command.options if option.metavar
                                        for name in option.list_names())
        pattern = f'"{command.name}"' if " " in command.name else f'"{command.name} "*'
        yield f"{pattern}) options={options} value_options={value_options} ;;"
    for parent_name in top_level_names:
        if parent_name not in names:
            subcommands = quote_word_list(name.split()[1] for name in names
                                          if name.startswith(f"{parent_name} "))
            yield f'"{parent_name} ") candidates={subcommands} options=--help ;;'


def generate_completion(commands: list[Command], schema: Schema) -> str:
    keys = [key for subschema in (schema, schema["else"]) for key, _ in list_keys(subschema)
            if not re.search(r"NAME|^(events|promises)\.", key)]
    cases = "\n".join(f"    {case}" for case in generate_completion_cases(commands))
    return (COMPLETION_TEMPLATE.replace("@CASES@", cases).replace("@KEYS@", quote_word_list(keys))
            .replace("@PRESETS@", quote_word_list(schema["properties"]["policy"]["examples"])))


def main() -> None:
    program, suffix = sys.argv[1:]
    main_help = capture_output(program, "--help")
    schema = json.loads(capture_output(program, "schema"))
    command_list = main_help.split("Commands:\n")[1].split("\n\n")[0]
    commands = [command for line in command_list.splitlines()
                for command in find_commands(program, line.split()[0])]
    if suffix == ".1":
        version = capture_output(program, "--version").strip()
        print(*generate_man_page(version, main_help, commands, schema), sep="\n", end="")
    else:
        print(generate_completion(commands, schema), end="")


if __name__ == "__main__":
    main()
