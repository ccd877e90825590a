"""What a headless run prints and no transcript has. `claude_code/printed` writes these records."""

from transcript_tools.claude_code.records.causes import cause_of
from transcript_tools.claude_code.records.delegation import STATUSES, turn_limit
from transcript_tools.claude_code.records.housekeeping import read_mode, read_sidecar
from transcript_tools.claude_code.records.limits import add_quota
from transcript_tools.claude_code.records.values import add_message, mapping, string
from transcript_tools.facts.notes import Bill, End, Figures
from transcript_tools.facts.rows import At, Facts
from transcript_tools.files.repair import Record


def read_printed(facts: Facts, at: At, record: Record) -> tuple[object, None]:
    get = record.get
    match get("subtype"):
        case "init":
            read_mode(facts, at, record)
        case "started":
            read_sidecar(facts, at, mapping(get("sidecar")), get("kind"))
            add_message(facts, at, "task", string(get("prompt")))
        case "ended" if outcome := STATUSES.get(string(get("status"))):
            agent, summary, answer = get("agentId"), string(get("summary")), string(get("answer"))
            limit = turn_limit(summary.partition("\n")[0])
            cause = cause_of(summary) if outcome == "failed" else None
            facts.add(at, End("max_turns" if limit else outcome, "notification", agent, None, limit, cause or None))
            facts.add(at, Figures(agent, None, get("model"), get("calls"), get("tokens"), len(answer) or None))
            add_message(facts, at, "answer", answer, agent)
        case "result":
            facts.add(at, End(get("outcome"), "run", error_cause=cause_of(string(get("cause"))) or None))
            add_message(facts, at, "reply", string(get("reply")))
        case "limit":
            add_quota(facts, at, mapping(get("quota")))
        case "bill":
            for model, counts in mapping(get("models")).items():
                facts.add(at, Bill(model or None, *(mapping(counts).get(name, 0) for name in Bill._fields[1:])))
    return get("subtype"), None
