"""The thread that a person types into."""

from transcript_tools.sample.context import Context
from transcript_tools.sample.definitions import MODELS
from transcript_tools.sample.folder import Chain, Folder, Session
from transcript_tools.sample.project import Call, Project
from transcript_tools.sample.thread import Thread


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
    ) -> None:
        session = Session(folder, project, branch)
        context = Context(base=project.dice.between(27_000, 31_000), long_cache=True)
        super().__init__(Chain(session, f"{session.path}.jsonl"), MODELS[model], context, now)
        self._title = title
        self._asked_at = now

    def ask(self, text: str) -> None:
        first = not self.chain.uuids
        self._begin_prompt()
        self.hear(text, permissionMode="acceptEdits", origin={"kind": "human"}, promptSource="typed")
        if first:
            self.session.note("ai-title", aiTitle=self._title)

    def wake(self, notification: str, origin: dict[str, object]) -> None:
        """A background task's notification starts a run, as a prompt does."""
        self.session.prompt_id = self.dice.uuid()
        self._asked_at = self.now
        self.hear(notification, origin=origin, promptSource="system", turnOrigin="task_notification")

    def say(self, text: str) -> None:
        super().say(text)
        self.chain.system(self.now, "turn_duration", durationMs=self.now - self._asked_at)

    def rename(self, title: str) -> None:
        self.session.note("custom-title", customTitle=title)

    def type_compact(self) -> None:
        """The command is recorded after its own boundary."""
        self._begin_prompt()
        self.compact("manual")
        self.hear("<command-name>/compact</command-name>\n<command-message>compact</command-message>")
        self.hear("<local-command-stdout>Compacted</local-command-stdout>")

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

    def skill(self, name: str) -> None:
        details = {"success": True, "commandName": name}
        self.turn(Call("Skill", {"skill": name}, f"Launching skill: {name}", 25, details))
        body = f"Base directory for this skill: {self.project.cwd}/.claude/skills/{name}\n\n"
        self.hear([{"type": "text", "text": body + self.project.text.prose(12)}], isMeta=True)

    def _begin_prompt(self) -> None:
        if self.chain.uuids:
            self.now += self.dice.skewed(25_000, 280_000)
        self.session.prompt_id = self.dice.uuid()
        self._asked_at = self.now
        self.truth.prompts += 1
