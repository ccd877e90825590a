"""What a shell command does, judged from its text: `verdict` for writes, `patterns` for `Bash(git *)`."""
