"""The project's own rules: one direction of imports, and docs that cannot drift."""

import ast
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import pytest
from builder import COMMAND
from platforms import NO_NUMPY, WINE, needs_bash

from transcript_tools.cli.commands import COMMANDS, function_of
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.runner import sql_file

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", PROJECT / "CONTRIBUTING.md", *sorted((PROJECT / "docs").glob("*.md"))]
STAGES = [
    "errors",
    "words",
    "config",
    "sample",
    "files",
    "secrets",
    "facts",
    "shell",
    "claude_code",
    "ingest",
    "store",
    "hook",
    "audit",
    "reports",
]
STAGES += ["views", "render", "sharing", "statusline", "mcp", "api", "plot", "__init__", "web", "cli", "__main__"]


def test_a_stage_imports_only_from_those_before_it():
    backwards = []
    for path in (PROJECT / "transcript_tools").rglob("*.py"):
        stage = path.relative_to(PROJECT).with_suffix("").parts[1]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in node.names:
                    package, *rest = f"{getattr(node, 'module', '')}.{name.name}".strip(".").split(".")
                    if package == "transcript_tools" and rest and STAGES.index(rest[0]) > STAGES.index(stage):
                        backwards.append((path.name, rest[0]))
    assert backwards == []


def test_html_imports_nothing_of_the_terminal():
    sources = (PROJECT / "transcript_tools" / "render" / "html").glob("*.py")
    assert [path.name for path in sources if "render.terminal" in path.read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_all_that_a_report_names_by_a_string_exists(report):
    charts = [report.chart([*report.groupings[i : i + 1]]) for i in range(len(report.groupings) + 1) if report.chart]
    names = [f"views.{report.screen}", *(f"render.charts.{chart.draw}" for chart in charts)]
    names += [f"reports.{report.function}"] if report.function else []
    assert all(callable(resolve_name(f"transcript_tools.{name}")) for name in names)
    assert all(sql_file(name) for name in (report.sql, report.sql_by) if name)
    for name, *by in (data for chart in charts for data in chart.data):
        assert set(by) <= set(REPORTS[name].groupings)


def test_every_command_exists():
    assert all(callable(function_of(name)) for name in COMMANDS)


def test_the_store_has_no_circle_of_imports():
    imports = {}
    for path in (PROJECT / "transcript_tools" / "store").rglob("*.py"):
        nodes = [node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)]
        names = {node.module for node in nodes} | {f"{node.module}.{a.name}" for node in nodes for a in node.names}
        imports[".".join(path.relative_to(PROJECT).with_suffix("").parts)] = names
    assert "transcript_tools.store.database" in TopologicalSorter(imports).static_order()  # It raises at a circle.


def test_the_generated_pages_are_current():
    for page, write in runpy.run_path(str(PROJECT / "scripts" / "write_reference.py"))["PAGES"].items():
        assert (PROJECT / "docs" / page).read_text(encoding="utf-8") == write(), "run scripts/write_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        headings = (
            re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor and target.exists() else []
        )
        if not target.exists() or (
            anchor and anchor not in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
        ):
            broken.append(f"{name}#{anchor}")
    assert broken == []


def examples(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S))


@needs_bash
@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in ("sh", "python") if examples(page, language)],
    ids=lambda value: getattr(value, "name", value),
)
def test_the_examples_run(page, language, home, tmp_path):
    shutil.copytree(PROJECT / "sample_data", home / ".claude")
    shutil.copytree(PROJECT / "sample_data", tmp_path / "sample_data")
    command = ["bash", "-euo", "pipefail", "-c"] if language == "sh" else [sys.executable, "-c"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [*command, examples(page, language)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def shown_output(page):
    """The `console` blocks that are one command and its output."""
    return re.findall(r"^```console\n\$ tt ([^\n]*)\n((?:[^$`\n]|\$\d).*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def sample_file(shared_home, tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "sample.duckdb"
    subprocess.run([*COMMAND, "sync", "--root", PROJECT / "sample_data", "--db", path], check=True)
    return path


@pytest.mark.parametrize("page", [page for page in PAGES if shown_output(page)], ids=lambda page: page.name)
def test_the_output_in_the_manual_is_that_of_the_sample(page, sample_file, tt):
    if WINE and page.name == "compare.md":
        pytest.skip(NO_NUMPY)
    for command, shown in shown_output(page):
        printed = tt(*shlex.split(command), "--db", sample_file, "--no-sync", env={"COLUMNS": "100"}).stdout
        pattern = ".*".join(map(re.escape, re.split(r"^…\n", shown, flags=re.M)))
        assert re.fullmatch(pattern, printed, re.S), f"`tt {command}` now prints:\n{printed}"
