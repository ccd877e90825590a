"""The thread that a person types into."""

from collections.abc import Iterator
from contextlib import contextmanager

from transcript_tools.sample.context import Context
from transcript_tools.sample.definitions import MODELS
from transcript_tools.sample.extensions import SKILLS, listings
from transcript_tools.sample.folder import HOUR, Chain, Folder, Session, timestamp
from transcript_tools.sample.project import Call, Project
from transcript_tools.sample.thread import Thread

_WEEK = 7 * 24 * HOUR


class MainThread(Thread):
    """Starts a session."""

    def __init__(
        self,
        folder: Folder,
        project: Project,
        now: int,
        title: str,
        branch: str = "main",
        model: str = "opus",
        mode: str = "acceptEdits",
    ) -> None:
        session = Session(folder, project, title, branch)
        context = Context(base=project.dice.between(27_000, 31_000), long_cache=True)
        super().__init__(Chain(session, f"{session.path}.jsonl"), MODELS[model], context, now)
        self._mode = mode
        self._asked_at = now
        self.limit_ends_at = (now // HOUR + 5) * HOUR // 1000

    def ask(self, text: str) -> None:
        first = not self.chain.uuids
        self._begin_prompt()
        self.hear(text, permissionMode=self._mode, origin={"kind": "human"}, promptSource="typed")
        if first:
            self.session.note("ai-title", aiTitle=self.session.title)
            for listing in listings():
                self.chain.add(self.now, {"attachment": listing, "type": "attachment"})

    def wake(self, notification: str, origin: dict[str, object]) -> None:
        """A background task's notification starts a run, as a prompt does."""
        self.session.prompt_id = self.dice.uuid()
        self._asked_at = self.now
        self.hear(notification, origin=origin, promptSource="system", turnOrigin="task_notification")

    def say(self, text: str) -> None:
        """Stop hooks are recorded one by one, and then again in a summary."""
        super().say(text)
        event_id = self.dice.uuid()
        if runs := self.run_hooks("Stop", event_id):
            hooks = [{"command": run["command"], "durationMs": run["durationMs"]} for run in runs]
            errors = [run["stderr"] for run in runs if run["stderr"]]
            self.chain.system(self.now, "stop_hook_summary", hookInfos=hooks, hookErrors=errors, toolUseID=event_id)
        self.chain.system(self.now, "turn_duration", durationMs=self.now - self._asked_at)

    def rename(self, title: str) -> None:
        self.session.note("custom-title", customTitle=title)

    def switch_mode(self, mode: str) -> None:
        self._mode = mode
        self.session.note("permission-mode", permissionMode=mode)

    @contextmanager
    def rewound(self) -> Iterator[None]:
        """The person takes back what happens in the block. Its records stay, and the chain goes on from before them."""
        kept, conversation = len(self.chain.uuids), self.context.conversation
        yield
        del self.chain.uuids[kept:]
        self.context.rewind(conversation)

    def type_compact(self) -> None:
        """The command is recorded after its own boundary."""
        self._begin_prompt()
        self.compact("manual")
        self.hear("<command-name>/compact</command-name>\n<command-message>compact</command-message>")
        self.hear("<local-command-stdout>Compacted</local-command-stdout>")

    def type_skill(self, name: str, arguments: str) -> None:
        self.ask(
            f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>\n"
            f"<command-args>{arguments}</command-args>"
        )
        self._load_skill(name)

    def call_skill(self, name: str) -> None:
        details = {"success": True, "commandName": name}
        self.turn(Call("Skill", {"skill": name}, f"Launching skill: {name}", 25, details))
        self._load_skill(name)

    def open_pull_request(self, number: int) -> None:
        repository = self.project.repository
        url = f"https://git.example.com/{repository}/pull/{number}"
        self.turn(self.project.bash("gh pr create --fill", url, 2))
        self.session.note("pr-link", prNumber=number, prUrl=url, prRepository=repository, timestamp=timestamp(self.now))
        self.truth.pull_requests += 1

    def interrupt(self, call: Call) -> None:
        self.turn(call.interrupted())
        self.hear([{"type": "text", "text": "[Request interrupted by user for tool use]"}])

    def overloaded(self, retries: int) -> None:
        for attempt in range(1, retries + 1):
            wait = 300 << attempt
            error = {"status": 529, "formatted": "529 Overloaded", "requestId": self.dice.api_id("req")}
            retry = {"retryInMs": wait, "retryAttempt": attempt, "maxRetries": 10}
            self.chain.system(self.now, "api_error", level="error", error=error, **retry)
            self.now += wait
        self.truth.api_errors += retries

    def tell_limits(self, five_hour: int, seven_day: int) -> None:
        """What our status line keeps, in percent. Five hours begin with the session, and weeks on Thursday."""
        ends = {"five_hour": self.limit_ends_at, "seven_day": (self.now // _WEEK + 1) * _WEEK // 1000}
        used = {"five_hour": five_hour, "seven_day": seven_day}
        limits = {window: {"used_percentage": used[window], "resets_at": end} for window, end in ends.items()}
        reading = {"type": "status-line-limits", "sessionId": self.session.id, "read_at": self.now // 1000}
        self.session.folder.append(f"statusline/{self.session.id[:8]}.jsonl", reading | {"rate_limits": limits})

    def _load_skill(self, name: str) -> None:
        body = f"Base directory for this skill: /home/dev/.claude/skills/{name}\n\n{SKILLS[name]}"
        self.hear([{"type": "text", "text": body}], isMeta=True)
        self.skill = name

    def _begin_prompt(self) -> None:
        if self.chain.uuids:
            self.now += self.dice.skewed(25_000, 280_000)
        self.session.prompt_id = self.dice.uuid()
        self._asked_at = self.now
        self.skill = ""
        self.truth.prompts += 1
