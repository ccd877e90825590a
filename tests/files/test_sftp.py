"""A folder on an SFTP server, here paramiko's on 127.0.0.1."""

import os
import socket
import threading
from contextlib import suppress

import pytest
from builder import public_rows
from platforms import needs_links

from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import ReadOptions

paramiko = pytest.importorskip("paramiko")


class Anyone(paramiko.ServerInterface):
    def check_auth_publickey(self, username, key):
        return paramiko.AUTH_SUCCESSFUL

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class Folder(paramiko.SFTPServerInterface):
    def __init__(self, server, top):
        self.top = top

    def list_folder(self, path):
        if not (folder := self.top / path.lstrip("/")).is_dir():
            return paramiko.SFTP_NO_SUCH_FILE
        return [paramiko.SFTPAttributes.from_stat(child.lstat(), child.name) for child in folder.iterdir()]

    def stat(self, path):
        file = self.top / path.lstrip("/")
        return paramiko.SFTPAttributes.from_stat(file.stat()) if file.exists() else paramiko.SFTP_NO_SUCH_FILE

    def open(self, path, flags, attr):
        if not (file := self.top / path.lstrip("/")).exists():
            return paramiko.SFTP_NO_SUCH_FILE
        handle = paramiko.SFTPHandle(flags)
        handle.readfile = file.open("rb")
        handle.stat = lambda: self.stat(path)
        return handle


@pytest.fixture
def url(tmp_path, home, monkeypatch):
    """The history's root on the server."""
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    key = paramiko.ECDSAKey.generate()
    (home / ".ssh").mkdir()
    key.write_private_key_file(home / ".ssh/id_ecdsa")
    transports = []

    def serve():
        with suppress(OSError):
            transports.append(transport := paramiko.Transport(listener.accept()[0]))
            transport.add_server_key(key)
            transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Folder, tmp_path)
            transport.start_server(server=Anyone())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"sftp://me@127.0.0.1:{listener.getsockname()[1]}/root"
    for transport in transports:
        transport.close()


def test_only_a_file_that_was_changed_is_read_again(history, url):
    def files_read(*, accessed, modified):
        os.utime(main.path, (accessed, modified))
        return Database([url], history.db, read_options=ReadOptions(1)).sync().files

    main = history.session()
    main.say()
    history.write()
    assert files_read(accessed=1, modified=1) == 1
    assert files_read(accessed=2, modified=1) == 0
    assert files_read(accessed=2, modified=2) == 1


def test_a_folder_and_a_sessions_file_read_as_they_do_on_a_disk(history, url):
    history.session().delegate("a1", "Explore").say()
    expected = public_rows(f"a={history.write()}")
    assert len(expected["agents"]) == 2
    for root in (url, f"{url}/projects/shop/s1.jsonl"):
        assert public_rows(f"a={root}", read_options=ReadOptions(1)) == expected


@needs_links
def test_a_link_is_read_to_the_end_of_its_target(history, url, tmp_path):
    main = history.session()
    main.say()
    expected = public_rows(f"a={history.write()}")
    main.path.symlink_to(main.path.rename(tmp_path / "elsewhere"))
    main.path.with_name("broken.jsonl").symlink_to("nowhere")
    assert public_rows(f"a={url}", read_options=ReadOptions(1)) == expected
