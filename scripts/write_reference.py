"""Write docs/commands.md from the command line's help, and docs/schema.md from the tables' comments."""

import re
import warnings
from pathlib import Path

import typer

import transcript_tools
from transcript_tools.api.frames import KEYS
from transcript_tools.cli import COMMANDS, build
from transcript_tools.cli.commands import SECTIONS
from transcript_tools.cli.help import option_sections
from transcript_tools.cli.options import SHARED
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.columns import GAPS, UNPRINTED
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database
from transcript_tools.store.schema import public_tables, selected_views

DOCS = Path(__file__).resolve().parent.parent / "docs"
NOTE = "<!-- Written by scripts/write_reference.py. -->"
PARSER_NOTES = re.compile(r" <str>|  \[(\d<=)?x[<>]=\d+\]")  # Types and ranges, which the help adds to our words.
COMMON = ("--as-model", "--sort", "--plot")  # Options that many commands have, with the same meaning.
OBJECTS = ("session", "context")  # Their JSON is one object, and not rows.
# Views whose further columns are described in the tables that they come from.
JOINED = ("selected_agents", "selected_turns", "selected_prompts", "selected_calls", "selected_compactions")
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
The columns below are those without `--by`. Beside a sum, further columns say
[what it lacks](methods.md#what-a-sum-can-lack). A name's ending gives its unit: `_usd`, `_ms`, `_tokens` or `_chars`.

JSON, CSV and Markdown are in UTF-8. `NO_COLOR` turns colour off, and `tt --install-completion` sets up completion
in your shell."""
TABLES = """\
For a question that no report answers, query these tables with `tt sql`, or with `t.sql()` in Python. The dialect is
DuckDB's.

```console
$ tt sql "SELECT model_name, round(sum(cost_usd), 2) AS usd FROM turns GROUP BY ALL ORDER BY usd DESC"
model_name           usd
claude-opus-5-6    14.27
claude-sonnet-5-6   3.09
claude-haiku-5-5    0.02
```

A query can only read, and cannot use other files. To join other data, open a
[snapshot](sharing.md#tables) in DuckDB. What is not known is NULL. The views `selected_*` at the end save
you the usual joins, and in your own SQL they hold every row. [Methods](methods.md) explains the
records behind the tables."""


def table(headers, rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in [headers, *rows]]
    lines = [f"| {line} |" for line in lines]
    return "\n".join([lines[0], "|---" * len(headers) + "|", *lines[1:]]) if rows else ""


def option_table(options):
    rows = [[PARSER_NOTES.sub("", cell) for cell in option] for option in options if option[0] != "--help"]
    return table(["Option", "Meaning"], [(f"`{name}`", text) for name, text in rows])


def listed(names):
    return ", ".join(f"`{name}`" for name in names)


def columns_of(sample, name):
    """The columns that a report gives by default, without the gaps of sums and the keys that only frames have."""
    with warnings.catch_warnings(action="ignore"):
        frame = sample.run(name, **{p.name: "gift card" for p in REPORTS[name].parameters if p.default is ...})
    return [column for column in frame.columns if column not in (*GAPS, UNPRINTED, *KEYS.values())]


def commands():
    found = typer.main.get_command(build([*COMMANDS])).commands
    options = {name: option_sections(command, typer.Context(command)) for name, command in found.items()}
    sample = transcript_tools.load(root=DOCS.parent / "sample_data", db=":memory:")
    parts = ["# Commands", NOTE, INTRODUCTION, "## Shared options"]
    for section, _ in SHARED.values():
        parts += [f"### {section}", option_table(options["turns"][section])]
    common = [option for option in options["turns"]["Options"] if option[0].startswith(COMMON)]
    parts += ["### Others", option_table(common)]
    for section in SECTIONS:
        parts.append(f"## {section}")
        for name in (name for name in found if COMMANDS[name].section == section):
            text, _, example = found[name].help.partition("Example: ")
            own = options[name].pop("Options")
            shared = [*map(str.lower, options[name]), *(f"`{o[0].split()[0]}`" for o in own if o in common)]
            parts += [f"### tt {name}", f"{text.strip()} Example: `{example.strip()}`"]
            parts += [option_table(option for option in own if option not in common)]
            parts += [f"Shared options: {', '.join(shared)}."] if shared else []
            if name in REPORTS and name not in OBJECTS and REPORTS[name].section:
                parts += [f"Columns: {listed(columns_of(sample, name))}."]
    return "\n\n".join(filter(None, parts)) + "\n"


def schema():
    with Database(db=":memory:").open() as connection:
        columns = run(connection, "schema", {}).table.dicts()
    parts = ["# Tables", NOTE, TABLES]
    for one in [*public_tables(), *selected_views()]:
        own = [c for c in columns if c["table"] == one.name]
        rows = [(f"`{c['column']}`", c["type"].replace(" WITH TIME ZONE", "TZ"), c["comment"]) for c in own]
        if one.name in JOINED:
            parts += [f"## {one.name}", one.comment.replace(". Key:", f": {', '.join(row[0] for row in rows)}. Key:")]
        else:
            parts += [f"## {one.name}", one.comment, table(["Column", "Type", "Meaning"], rows)]
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": commands, "schema.md": schema}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
