"""Write docs/commands.md from the command line's help, and docs/schema.md from the tables' comments."""

import re
from pathlib import Path

import typer

from transcript_tools.cli import COMMANDS, build
from transcript_tools.cli.commands import SECTIONS
from transcript_tools.cli.help import option_sections
from transcript_tools.cli.options import SHARED
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database
from transcript_tools.store.schema import public_tables, selected_views

DOCS = Path(__file__).resolve().parent.parent / "docs"
NOTE = "<!-- Written by scripts/write_reference.py. -->"
PARSER_NOTES = re.compile(r" <str>|  \[(\d<=)?x[<>]=\d+\]")  # Types and ranges, which the help adds to our words.
INTRODUCTION = """\
This page lists every command and option; [Getting started](start.md) explains the words and the filters. `tt` is
short for `transcript-tools`, and `tt` alone is `tt session`. Options come after the command. Results go to standard
output, and all else to standard error.

| Exit status | Meaning |
|---|---|
| 0 | It worked |
| 1 | It failed, and one line says why |
| 2 | An option or argument is wrong |
| 3 | The audit has findings at or above `--fail-on` |

`--format json` gives an array with an object for each row, except that `session` and `context` give one object.
JSON, CSV and Markdown are in UTF-8. `NO_COLOR` turns colour off, and `tt --install-completion` sets up completion
in your shell."""
TABLES = """\
For a question that no report answers, query these tables with `tt sql`, or with `t.sql()` in Python. The dialect is
DuckDB's.

```console
$ tt sql "SELECT model_name, round(sum(cost_usd), 2) AS usd FROM turns GROUP BY ALL ORDER BY usd DESC"
model_name           usd
claude-opus-5-6    14.23
claude-sonnet-5-6   3.08
claude-haiku-5-5    0.02
```

A query can only read, and cannot use other files. To join other data, open a
[snapshot](exports.md#duckdb-snapshots) in DuckDB. What is not known is NULL. The views `selected_*` at the end save
you the usual joins, and in your own SQL they hold every row. [How things are counted](counting.md) explains the
records behind the tables."""


def option_table(rows):
    cells = [[PARSER_NOTES.sub("", cell).replace("|", r"\|") for cell in row] for row in rows if row[0] != "--help"]
    lines = [f"| `{name}` | {text} |" for name, text in cells]
    return "\n".join(["| Option | Meaning |", "|---|---|", *lines]) if lines else ""


def commands():
    found = typer.main.get_command(build([*COMMANDS])).commands
    options = {name: option_sections(command, typer.Context(command)) for name, command in found.items()}
    parts = ["# Commands", NOTE, INTRODUCTION, "## Shared options"]
    for section, _ in SHARED.values():
        parts += [f"### {section}", option_table(options["turns"][section])]
    for section in SECTIONS:
        parts.append(f"## {section}")
        for name in (name for name in found if COMMANDS[name].section == section):
            text, _, example = found[name].help.partition("Example: ")
            own, shared = options[name].pop("Options"), ", ".join(options[name]).lower()
            parts += [f"### tt {name}", text.strip(), f"```console\n$ {example.strip()}\n```", option_table(own)]
            parts += [f"Shared options: {shared}."] if shared else []
    return "\n\n".join(filter(None, parts)) + "\n"


def schema():
    with Database(db=":memory:").open() as connection:
        columns = run(connection, "schema", {}).table.dicts()
    parts = ["# Tables", NOTE, TABLES]
    for table in [*public_tables(), *selected_views()]:
        rows = [
            f"| `{c['column']}` | {c['type'].replace('TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ')} | {c['comment']} |"
            for c in columns
            if c["table"] == table.name
        ]
        parts += [f"## {table.name}", table.comment, "\n".join(["| Column | Type | Meaning |", "|---|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": commands, "schema.md": schema}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
