"""Draws blocks as a page, or for a notebook. Every value is escaped."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from transcript_tools import words
from transcript_tools.render.html import charts, markdown, prose, tables, timeline
from transcript_tools.render.html.links import Anchors, Links, href
from transcript_tools.views import table, text
from transcript_tools.views.blocks import Blocks, Cell, Group, Section, Tree, anchor, walk


def page(name: str, links: Links, template: str = "page", **values: object) -> str:
    """The page `name`, from its `<html>` on. The template `page` draws nothing but the value `blocks`."""
    return _environment().get_template(f"{template}.html").render(values, page=name, links=links)


def file_page(blocks: Blocks, titles: Mapping[str, str | None]) -> str:
    """A page whose links and navigation lead to its own sections. `titles` are those of the sessions."""
    places, menu = {"conclusions"}, {"conclusions": "Summary"}
    for block in walk(blocks):
        if isinstance(block, Section | Group):
            places.add(block.id)
        if isinstance(block, Section) and block.menu:
            menu[block.id] = block.menu
        if isinstance(block, Tree):
            agents = [agent for branch in block.branches if not branch.folded for agent in branch.agents]
            places |= {anchor("agent", agent["session_id"], agent["agent_id"]) for agent in agents}
    return page("report", Anchors(places), blocks=blocks, titles=titles, menu=menu)


def for_notebook(blocks: Blocks) -> str:
    return page("notebook", Anchors(()), "notebook", blocks=blocks, titles={})


def compile_templates() -> None:
    """Do now what the first pages would otherwise wait for."""
    for name in _environment().list_templates(["html"]):
        _environment().get_template(name)


@cache
def security_policy() -> str:
    """It allows our own style sheet and script, by their hashes, and nothing else."""
    style, script = (b64encode(sha256(_asset(name).encode()).digest()).decode() for name in ("css", "js"))
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; base-uri 'none'"
    )


def _asset(kind: str) -> Markup:
    folder = files(__package__) / "templates"
    return Markup("".join((folder / f"{name}.{kind}").read_text(encoding="utf-8") for name in ("page", "conversation")))


def _cleaned(value: object) -> object:
    return text.clean(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("transcript_tools.render.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_cleaned,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(charts=charts, markdown=markdown, prose=prose, tables=tables, timeline=timeline)
    environment.globals.update(text=text, words=words, anchor=anchor, href=href)
    environment.globals.update(Cell=Cell, moment=table.moment, project_cell=table.project_cell)
    environment.globals.update(style=_asset("css"), script=_asset("js"), policy=security_policy())
    return environment
