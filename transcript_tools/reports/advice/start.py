"""Advice on what every context starts with."""

import json
from collections.abc import Iterator

from transcript_tools.reports.advice.study import IN_SETTINGS, Advice, AdviceContext, some, tokens
from transcript_tools.store.query import Row
from transcript_tools.words import money, plural

# Claude Code 2.1.217 brings about 40,000 tokens of its own, which nobody can trim.
_USUAL_TOKENS = 45_000
_LARGE_TOKENS = 60_000
_MOST_SKILLS = 10  # In one line to paste.


def large(study: AdviceContext) -> Iterator[Advice]:
    bound = f"sum((base - {_USUAL_TOKENS}) * read_rate / 1e6) FILTER (base > {_LARGE_TOKENS})"
    if study.highest(bound) < study.least_usd:
        return
    for row in study.rows("starts", large_tokens=_LARGE_TOKENS, usual_tokens=_USUAL_TOKENS):
        yield Advice(
            "large-start",
            "Start with less in the context",
            f"Sessions in {some(row['projects'])} start with {tokens(row['start_tokens'])} tokens of system prompt, "
            f"tools and memory. Reading them in every turn of {plural(row['sessions'], 'session')} cost "
            f"{money(row['cost_usd'])}.",
            f"Assumes that the usual {tokens(_USUAL_TOKENS)} would do. Transcripts do not show which part is large.",
            "In a new session there, see what to trim, such as CLAUDE.md or an MCP server",
            "/context",
            row["example"],
            row["saving_usd"],
            row["cost_usd"],
        )


def unused(study: AdviceContext) -> Iterator[Advice]:
    """https://code.claude.com/docs/en/skills: `skillOverrides` does not reach a plugin's skills, which have a colon."""
    rows = [row for row in study.rows("unused") if row["saving_usd"] >= 0.01]
    if servers := [row for row in rows if row["kind"] == "mcp-server"]:
        names = [_as_listed(row["name"]) for row in servers]
        projects = sorted({project for row in servers for project in row["projects"] if project})
        summary = f"Turn off {plural(len(servers), 'MCP server')} that you never used"
        assumption = "Assumes that you will not need them. Only their instructions and their tools' names are counted."
        where = "This must be done in each project. "
        where += f"In {some(projects or ['each'])}, disable {some(names, len(names))} under"
        yield _unused("unused-mcp-servers", summary, assumption, where, "/mcp", servers)
    if skills := [row for row in rows if row["kind"] == "skill" and ":" not in row["name"]][:_MOST_SKILLS]:
        summary = f"Drop the descriptions of {plural(len(skills), 'skill')} that you never used"
        assumption = "Assumes that their names are enough. You can still run them, but Claude knows less of them."
        line = '"skillOverrides": ' + json.dumps({row["name"]: "name-only" for row in skills})
        yield _unused("unused-skills", summary, assumption, IN_SETTINGS, line, skills)


def _as_listed(server: str) -> str:
    """A tool's name spells a connector `claude_ai_Google_Drive`, and `/mcp` spells it `claude.ai Google Drive`."""
    if server.startswith("plugin_"):
        return server.replace("_", ":", 2)
    name = server.removeprefix("claude_ai_")
    return server if name == server else f"claude.ai {name.replace('_', ' ')}"


def _unused(name: str, summary: str, assumption: str, where: str, line: str, rows: list[Row]) -> Advice:
    size, cost, saving = (sum(row[column] for row in rows) for column in ("tokens", "cost_usd", "saving_usd"))
    evidence = (
        f"{some([row['name'] for row in rows])} took about {tokens(size)} tokens of the context, which cost "
        f"{money(cost)}. Your history of {plural(rows[0]['history_sessions'], 'session')} shows no use."
    )
    return Advice(name, summary, evidence, assumption, where, line, rows[0]["example"], saving, cost)
