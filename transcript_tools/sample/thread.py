"""A model's side of a conversation: responses, tool results and compactions, on the thread's own clock."""

from typing import NamedTuple

from transcript_tools.sample.context import Context, tokens
from transcript_tools.sample.definitions import EFFORTS, MODELS
from transcript_tools.sample.folder import Chain
from transcript_tools.sample.project import Call, Record

_COUNTS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Use(NamedTuple):
    """A tool call that awaits its result: its id, and the line that made it."""

    id: str
    uuid: str
    record: Record


class Thread:
    depth = 0

    def __init__(self, chain: Chain, model: str, context: Context, now: int) -> None:
        self.chain = chain
        self.session = chain.session
        self.project = chain.session.project
        self.dice = self.project.dice
        self.truth = chain.session.folder.truth
        self.model = model
        self.context = context
        self.now = now
        self.usage: Record = {}
        self.tool_uses = 0
        self.compactions = 0
        self.skill = ""

    def hear(self, content: str | list[Record], **fields: object) -> None:
        self.chain.user(self.now, content, **fields)
        self.context.conversation += tokens(content)

    def turn(self, *calls: Call, text: str = "", thinking: int = 0) -> None:
        """One response that makes these calls in parallel, then their results."""
        uses = self.respond(*calls, text=text, thinking=thinking)
        start = self.now
        for use, call in sorted(zip(uses, calls, strict=True), key=lambda pair: pair[1].duration_ms):
            self.now = max(self.now, start + call.duration_ms)
            self.result(use, call)

    def work(self, *calls: Call) -> None:
        """A turn for each call."""
        for call in calls:
            self.turn(call)

    def say(self, text: str) -> None:
        """The response that ends a run."""
        self.respond(text=text)

    def respond(self, *calls: Call, text: str = "", thinking: int = 0) -> list[Use]:
        """One response, whose calls still await their results."""
        if self.context.size > self.context.compact_at:
            self.compact("auto")
        dice = self.dice
        if not thinking and dice.chance(0.25):
            thinking = dice.skewed(120, 2400)
        blocks: list[Record] = [{"type": "thinking", "thinking": "", "signature": ""}] if thinking else []
        if text:
            blocks.append({"type": "text", "text": text})
        blocks += [
            {"type": "tool_use", "id": dice.api_id("toolu"), "name": call.tool, "input": call.input} for call in calls
        ]
        self.usage = self.context.request(self.now, dice.between(2, 9), thinking + tokens(blocks), self.truth)
        self.truth.tool_calls += len(calls)
        self.tool_uses += len(calls)
        self.now += thinking * 15
        return self._write_response(blocks, "tool_use" if calls else "end_turn")

    def consult_advisor(self, conclusion: str) -> None:
        """A run's last response, in which the API itself calls a second model. Its usage sums two requests."""
        call_id, advice = self.dice.api_id("srvtoolu"), {"type": "advisor_redacted_result", "encrypted_content": ""}
        blocks: list[Record] = [
            {"type": "server_tool_use", "id": call_id, "name": "advisor", "input": {}},
            {"type": "advisor_tool_result", "tool_use_id": call_id, "content": advice},
            {"type": "text", "text": conclusion},
        ]
        before = self.context.request(self.now, 3, tokens(blocks[0]), self.truth)
        advisor = {"model": MODELS["opus"], "input_tokens": self.context.size, "output_tokens": 900}
        after = self.context.request(self.now, 3, tokens(conclusion), self.truth)
        steps = [before | {"type": "message"}, advisor | {"type": "advisor_message"}, after | {"type": "message"}]
        lifetimes = {name: count + after["cache_creation"][name] for name, count in before["cache_creation"].items()}
        sums = {name: before[name] + after[name] for name in _COUNTS}
        self.usage = after | sums | {"cache_creation": lifetimes, "iterations": steps}
        self.truth.tool_calls += 1
        self.now += 900 * 15
        self._write_response(blocks, "end_turn")

    def _write_response(self, blocks: list[Record], stop_reason: str) -> list[Use]:
        """A line for each block. Only the last has the final output count and a stop reason."""
        dice = self.dice
        head = {"model": self.model, "id": dice.api_id("msg"), "type": "message", "role": "assistant"}
        partial = {"stop_reason": None, "usage": self.usage | {"output_tokens": dice.between(1, 8)}}
        final = {"stop_reason": stop_reason, "usage": self.usage}
        marks = {"requestId": dice.api_id("req"), "attributionSkill": self.skill, "effort": EFFORTS.get(self.model)}
        marks = {name: value for name, value in marks.items() if value}
        self.truth.turns += 1
        self.now += dice.skewed(1200, 6000)
        uses = []
        for block in blocks:
            self.now += tokens(block) * 15
            message = head | {"content": [block]} | (final if block is blocks[-1] else partial)
            record = {"message": message, **marks, "type": "assistant"}
            uuid = self.chain.add(self.now, record)
            if block["type"] == "tool_use":
                uses.append(Use(block["id"], uuid, record))
        return uses

    def give_up(self, text: str, kind: str, status: int, **fields: object) -> None:
        """A request fails for good, and the client writes a response of its own."""
        message = {
            "id": self.dice.uuid(),
            "model": "<synthetic>",
            "role": "assistant",
            "stop_reason": "stop_sequence",
            "usage": dict.fromkeys(_COUNTS, 0),
            "content": [{"type": "text", "text": text}],
        }
        error = {"error": kind, "isApiErrorMessage": True, "apiErrorStatus": status}
        self.chain.add(self.now, {"type": "assistant", "message": message, **error, **fields})
        self.truth.api_errors += 1

    def result(self, use: Use, call: Call) -> None:
        """A result follows its own call, so parallel calls branch the chain."""
        block: Record = {"tool_use_id": use.id, "type": "tool_result", "content": call.result}
        if call.is_error:
            block["is_error"] = True
        # A subagent's file has `toolUseResult` on errors alone.
        details = {"toolUseResult": call.details} if call.is_error or not self.depth else {}
        self.hear([block], parentUuid=use.uuid, **details, sourceToolAssistantUUID=use.uuid, **call.marks)
        if call.marks["permissionDecision"]["source"] == "hook":
            self.truth.hook_runs += 1
        if not call.is_error:
            self.run_hooks("PostToolUse", use.id, call.tool)

    def run_hooks(self, event: str, call_id: str, tool: str = "") -> list[Record]:
        """Gives the attachment of each hook that ran."""
        runs = [hook.run(self.dice, call_id) for hook in self.session.hooks if (hook.event, hook.tool) == (event, tool)]
        for run in runs:
            self.now += run["durationMs"]
            self.chain.add(self.now, {"attachment": run, "type": "attachment"})
        self.truth.hook_runs += len(runs)
        return runs

    def compact(self, trigger: str) -> None:
        """The summarizing request goes into `model-calls`; the boundary and summary go into this thread."""
        chain, calls, before = self.chain, self.session.model_calls, self.context.size
        summary = f"This session is being continued from a summary.\n\n{self.project.text.prose(110)}"
        run = {**chain.agent, "first": chain.uuids[0], "last": chain.uuids[-1], "count": len(chain.uuids)}
        sent = {"model": self.model, "from": {"runs": [run]}}
        calls.attachment(self.now, "model_call", source="compact", sent=sent)
        calls.user(self.now, "Summarize the conversation so far.", isMeta=True)
        usage = self.context.request(self.now, 9, tokens(summary), self.truth)
        duration = tokens(summary) * 15 + self.dice.between(4000, 20_000)
        self.now += duration
        came = {"requestId": self.dice.api_id("req"), "stop_reason": "end_turn", "usage": usage}
        calls.attachment(self.now, "model_call", source="compact", came=came)

        after = tokens(summary) + self.dice.between(2000, 6000)  # The last messages are kept too.
        chain.system(
            self.now,
            "compact_boundary",
            parentUuid=None,
            logicalParentUuid=chain.uuids[-1],
            content="Conversation compacted",
            level="info",
            compactMetadata={
                "trigger": trigger,
                "preTokens": before,
                "postTokens": after,
                "durationMs": duration,
            },
        )
        chain.user(self.now, summary, isVisibleInTranscriptOnly=True, isCompactSummary=True)
        self.context.restart(after)
        self.compactions += 1
        self.truth.compactions += 1
        self.truth.turns += 1
