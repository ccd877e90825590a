"""Advice on a main thread, or agents that look things up, on a dear model."""

import json
from collections.abc import Iterator

from transcript_tools.reports.advice.study import IN_MEMORY, Advice, AdviceContext, some
from transcript_tools.reports.spend.repricing import priced_model
from transcript_tools.store.query import Row
from transcript_tools.words import money, plural

# At least twice today's Opus. Opus against Sonnet is a choice that every user has made, so it is no news.
_DEAR = r"^claude-(fable|mythos|3-opus$|opus-4(-1)?$)"
# What the aliases mean on Bedrock and Google Cloud. https://code.claude.com/docs/en/model-config
_ON_CLOUD = {"haiku": "claude-haiku-4-5", "sonnet": "claude-sonnet-4-5", "opus": "claude-opus-4-6"}
_LEAST_RUNS = 3  # Fewer do not show what a type is for. Explore's purpose is known.
_LEAST_SHARE = 0.25  # Less is not worth a weaker model.
_CANDIDATES = f"if(agent_kind = 'main', regexp_matches(model_name, '{_DEAR}'), model_name NOT LIKE '%haiku%')"
_SAME_TOKENS = "Assumes the same tokens. Quality is not measured: a smaller model may need more turns, or miss things."


def advise(study: AdviceContext) -> Iterator[Advice]:
    if study.highest(f"sum(cost_usd) FILTER ({_CANDIDATES})") < study.least_usd:
        return
    aliases = {family: [priced_model(study.connection, family), old] for family, old in _ON_CLOUD.items()}
    for row in study.rows("models", aliases=json.dumps(aliases), dear=_DEAR):
        if row["replayed_usd"] <= row["recorded_usd"] * (1 - _LEAST_SHARE):
            yield from _main(row) if row["family"] == "opus" else _agents(study, row)


def _main(row: Row) -> Iterator[Advice]:
    models = some(row["models"])
    among = f" in {plural(row['runs'], 'session')}" if row["runs"] > 1 else ""
    work = f"{plural(row['turns'], 'turn')} of the main thread{among} ran on {models}"
    where = "Before a task that a smaller model can do, run"
    yield _advice(row, f"Keep {models} for the hardest tasks", work, where, "/model opus")


def _agents(study: AdviceContext, row: Row) -> Iterator[Advice]:
    name, family, definition = row["agent_type"], row["family"], study.definition(row["agent_type"])
    if definition.has_model or (name != "Explore" and row["runs"] < _LEAST_RUNS):
        return
    # A definition's model holds for all of its runs, and a call's only for the one.
    if definition.where and not row["others_act"]:
        where, line = definition.where, f"model: {family}"
    else:
        where, line = IN_MEMORY, f"Start {name} agents that only look things up with model: {family}."
    summary = f"Try {family.capitalize()} for {name}" + (" when it only looks things up" if row["others_act"] else "")
    work = f"{plural(row['runs'], 'run')} on {some(row['models'])} called no editing tool"
    yield _advice(row, summary, work, where, line)


def _advice(row: Row, summary: str, work: str, where: str, line: str) -> Advice:
    evidence = (
        f"{work}, and cost {money(row['recorded_usd'])}. On {some(row['cheaper'])}, which `{row['family']}` means "
        f"{'on your cloud' if row['on_cloud'] else 'today'}, the same tokens cost {money(row['replayed_usd'])}."
    )
    amounts = row["recorded_usd"] - row["replayed_usd"], row["recorded_usd"]
    return Advice(
        "cheaper-model", summary, evidence, _SAME_TOKENS, where, line, row["example"], *amounts, replayed=True
    )
