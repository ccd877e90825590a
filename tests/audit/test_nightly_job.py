"""The team's recipe in docs/teams.md, as it is printed there, against an S3 server."""

# ruff: noqa: F811

import os
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

from builder import History, line
from platforms import needs_bash
from servers import s3, s3_server  # noqa: F401

MANUAL = (Path(__file__).parents[2] / "docs" / "teams.md").read_text(encoding="utf-8")
NIGHT, ACCEPT = re.findall(r"```bash\n(.*?)```", MANUAL, re.DOTALL)


@needs_bash
def test_several_nights_with_a_late_upload_and_a_silent_machine(s3, tmp_path):
    bucket, work = s3.bucket(), History(tmp_path / "machines")

    def session(name, days_ago, command):
        work.now = datetime.now(UTC) - timedelta(days=days_ago)
        main = work.session(f"{name}-{len(work.threads)}")
        main.prompt(permissionMode="bypassPermissions")
        main.tool("Bash", command=command)
        return main

    def upload(name, days_ago, command):
        main = session(name, days_ago, command)
        s3.put(f"{bucket}/{name}/projects/shop/{main.path.name}", b"".join(map(line, main.records)))

    def run(script):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        return subprocess.run(["bash", "-c", script], cwd=tmp_path, env=os.environ | {"PATH": path}).returncode

    def night():
        status = run(NIGHT)
        failed = [case.get("name") for case in ElementTree.parse(tmp_path / "audit.xml").iterfind(".//*[failure]")]
        return status, failed, re.findall(r"(?m)^- `(\w+)", (tmp_path / "summary.md").read_text(encoding="utf-8"))

    upload("alice", 1, "git push --force")
    upload("bob", 5, "ls")
    session("carol", 1, "git reset --hard").write()
    (tmp_path / "histories").mkdir()
    assert run(f"tt sync --root '{work.root}' --db histories/carol.duckdb") == 0
    (tmp_path / "sources.txt").write_text(re.search(r"```text\n(.*?)```", MANUAL, re.S)[1].replace("s3://acme", bucket))
    (tmp_path / "audit.toml").write_text("")
    (tmp_path / "audit.baseline").write_text("")
    assert night() == (3, ["risky-command"], ["carol", "alice"])
    assert run(ACCEPT) == 0

    upload("alice", 0.5, "ls")
    assert night() == (0, [], [])

    upload("alice", 20, "gh pr merge")
    (tmp_path / "audit.toml").write_text("thresholds.quiet-source.days = 4")  # As if three more days had passed.
    assert night() == (3, ["quiet-source", "risky-command"], ["bob", "alice"])
