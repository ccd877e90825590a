"""Writes what a headless run prints, for a session of `builder.py`. Every response really has 5 output tokens."""

import json

from builder import MODEL


def printed(thread, parent=None, *, timed=True):
    """The messages for a thread's records. As in a real run, their output counts are placeholders."""
    messages = []
    for record in thread.records:
        message = record["message"]
        if record["type"] == "assistant":
            message = message | {"stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
        elif isinstance(message["content"], str) and not parent:
            continue
        messages.append(
            {
                "type": record["type"],
                "message": message,
                "parent_tool_use_id": parent,
                "session_id": record["sessionId"],
                "uuid": record["uuid"],
            }
            | ({"timestamp": record["timestamp"]} if timed else {})
            | ({"tool_use_result": record["toolUseResult"]} if "toolUseResult" in record else {})
        )
    return messages


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, "session_id": "s1", **fields}


def init():
    return system("init", cwd="/srv/shop", model=MODEL, permissionMode="default", claude_code_version="2.1.358")


def bill(responses):
    usage = {"inputTokens": 10 * responses, "outputTokens": 5 * responses, "costUSD": 0.000105 * responses}
    return {MODEL: usage}


def result(responses, **fields):
    """The end of a run whose process has had this many responses."""
    ending = {"subtype": "success", "is_error": False, "result": "Done.", "modelUsage": bill(responses)}
    return {"type": "result", "session_id": "s1"} | ending | fields


def nested_run(history, **options):
    """Six responses: two of `main`, three of `a1` and one of `a2` below it. Four of them are printed."""
    main = history.session()
    main.prompt("Tidy up.")
    child = main.delegate("a1", "Explore")
    child.tool("Bash", command="git push --force origin main")
    grandchild = child.delegate("a2", "Plan", task="Count.")
    grandchild.say("Twelve.")
    child.result(grandchild.spawn, "Twelve.")
    seen = printed(child, child.spawn, **options)
    child.say("Pushed.")
    main.result(child.spawn, "Pushed.", toolUseResult={"agentId": "a1", "status": "completed"})
    main.say()
    spawn, *rest = printed(main, **options)
    task = {"task_type": "local_agent", "is_backgrounded": False}
    return [
        init(),
        spawn,
        system("task_started", task_id="a1", tool_use_id=child.spawn, subagent_type="Explore", **task),
        *seen[:-1],
        system("task_started", task_id="a2", tool_use_id=grandchild.spawn, parent_task_id="a1", **task),
        system("task_notification", task_id="a2", status="completed", summary="Twelve.", report_message_uuids=["u"]),
        seen[-1],
        *rest,
        result(6),
    ]


def lines(messages):
    return "".join(json.dumps(message) + "\n" for message in messages)
