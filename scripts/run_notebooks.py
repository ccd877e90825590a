"""Runs the notebooks and saves them with their outputs, with nothing in them that depends on this machine."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).resolve().parent.parent / "notebooks").glob("*.ipynb"))
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def run(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """The notebook with fresh outputs. It runs in an empty home, so no settings or kernels of the user's apply."""
    with TemporaryDirectory() as home:
        kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
        scratch = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA", "CLAUDE_CONFIG_DIR"), home)
        client = NotebookClient(notebook, timeout=120, record_timing=False)
        manager = client.create_kernel_manager()
        manager.kernel_spec_manager.kernel_dirs = []  # Leaves this interpreter's own kernel.
        if os.name == "posix":  # A socket in the private folder, and no open port.
            manager.transport, manager.ip = "ipc", os.path.join(home, "kernel")
        client.execute(cwd=str(NOTEBOOKS[0].parent), env=kept | scratch | {"TZ": "UTC"})
    notebook.metadata = nbformat.from_dict(METADATA)
    return notebook


if __name__ == "__main__":
    for path in NOTEBOOKS:
        nbformat.write(run(nbformat.read(path, 4)), path)
        print(f"Wrote notebooks/{path.name}.")
