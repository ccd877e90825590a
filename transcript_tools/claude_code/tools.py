"""Claude Code's tools: their names, and what they do."""

from transcript_tools.words import names

EDITORS = ("Edit", "MultiEdit", "NotebookEdit", "Write")
BASH_SHELLS = ("Bash", "Monitor")  # Their commands are in Bash's language.
SHELLS = (*BASH_SHELLS, "PowerShell")
SPAWNERS = ("Agent", "Task")  # `Task` was renamed in 2.1.63.
SEARCHERS = ("Grep", "Glob")
ASKERS = ("AskUserQuestion", "ExitPlanMode")  # They wait for the user.
HAND_BACKS = ("SubagentHandback", "StructuredOutput")  # An agent's answer, made as a call.

# An agent has these without listing them: always, as a teammate, or with `memory`.
CLIENT_TOOLS = frozenset({*HAND_BACKS, "ToolSearch"})
TEAMMATE_TOOLS = names("SendMessage TaskCreate TaskGet TaskList TaskUpdate")
MEMORY_TOOLS = names("Read Write Edit")
# A subagent does not get these by listing them.
MAIN_THREAD_TOOLS = names("""
    AskUserQuestion EndConversation EnterPlanMode ExitPlanMode ScheduleWakeup TaskOutput WaitForMcpServers Workflow
""")

RENAMED = {
    "Task": "Agent",
    **dict.fromkeys(("AgentOutput", "AgentOutputTool", "BashOutput", "BashOutputTool"), "TaskOutput"),
    **dict.fromkeys(("KillBash", "KillShell"), "TaskStop"),
    "Brief": "SendUserMessage",
    "ListPeers": "ListAgents",
}
_RETIRED = names("LS MultiEdit NotebookRead SlashCommand TeamCreate TeamDelete TodoRead")
KNOWN_TOOLS = _RETIRED | names("""
    Agent Artifact ArtifactCheck ArtifactComments ArtifactData AskUserQuestion Bash CronCreate CronDelete
    CronList DesignSync Edit EndConversation EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree Glob Grep
    LSP ListAgents ListMcpResourcesTool Monitor NotebookEdit PowerShell PushNotification Read
    ReadMcpResourceDirTool ReadMcpResourceTool RefreshMcpTools RemoteTrigger ReportFindings ScheduleWakeup
    SendFeedback SendFile SendMessage SendUserFile SendUserMessage ShareOnboardingGuide Skill StructuredOutput
    SubagentHandback TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch
    WaitForMcpServers WebFetch WebSearch Workflow Write
""")


def canonical_tool(name: str) -> str:
    """The current name of a tool that was renamed, or else `name`."""
    return RENAMED.get(name, name)


def names_of(tool: str) -> tuple[str, ...]:
    """A tool's current name, and its earlier ones."""
    return (tool, *(old for old, current in RENAMED.items() if current == tool))
