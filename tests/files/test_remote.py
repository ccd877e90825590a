"""A bucket reads like a folder."""

# ruff: noqa: F811

import gzip
import json

import pytest
from builder import line, public_rows
from servers import SAMPLE, SECRET_KEY, closed_port, s3, s3_server  # noqa: F401

from transcript_tools.errors import InvalidOption, NotFound, SyncFailed
from transcript_tools.files import remote
from transcript_tools.files.opening import open_file
from transcript_tools.store.database import Database
from transcript_tools.store.locations import parse_root
from transcript_tools.store.sync.run import ReadOptions

OUTPUTS = "SELECT list(output_tokens ORDER BY output_tokens) FROM turns"


def query(history, sql, *roots, **reading):
    with Database(roots, history.db, read_options=ReadOptions(1, **reading)).open(sync=True) as connection:
        return connection.execute(sql).fetchall()


def text(thread):
    return b"".join(map(line, thread.records))


def reads(server):
    return [r for r in server.requests if r.method == "GET" and "list-type" not in r.args]


@pytest.fixture
def url(history, s3):
    """Two sessions in a bucket, of one turn each."""
    history.session("s1").say(output=1)
    history.session("s2").say(output=2)
    return s3.upload(history.write())


def test_the_tables_equal_those_of_the_folder_when_listings_come_in_pages(s3, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "10")
    found = public_rows(f"a={s3.upload(SAMPLE)}/", read_options=ReadOptions(1))
    assert found == public_rows(f"a={SAMPLE}")
    assert found["turns"]
    assert sum("continuation-token" in request.args for request in s3.requests) >= 7


def test_only_objects_of_another_size_or_tag_are_read(history, s3, url):
    assert query(history, OUTPUTS, url) == [([1, 2],)]
    one, two = history.threads
    s3.put(f"{url}/projects/shop/s2.jsonl", text(two))
    s3.requests.clear()
    assert query(history, OUTPUTS) == [([1, 2],)]
    assert [request.args.get("list-type") for request in s3.requests] == ["2"]

    one.records[0]["message"]["usage"]["output_tokens"] = 3  # The size stays.
    s3.put(f"{url}/projects/shop/s1.jsonl", text(one))
    assert query(history, OUTPUTS) == [([2, 3],)]
    assert {request.path.rpartition("/")[2] for request in reads(s3)} == {"s1.jsonl"}

    two.say(output=4)
    s3.put(f"{url}/projects/shop/s2.jsonl", text(two))
    assert query(history, OUTPUTS) == [([2, 3, 4],)]


def test_a_large_object_is_read_in_ranges_and_at_stored_positions(history, s3, monkeypatch):
    monkeypatch.setattr(remote, "_RANGE_BYTES", 10_000)
    main = history.session()
    for n in range(30):
        main.say("x" * 3000, output=n)
    url = s3.upload(history.write())
    assert query(history, OUTPUTS, url, batch_bytes=40_000) == [(list(range(30)),)]
    assert max(request.range.ranges[0][1] - request.range.ranges[0][0] for request in reads(s3)) == 10_000

    [(path, pos)] = query(history, "SELECT path, max(pos) FROM _facts.files, _facts.records GROUP BY 1")
    s3.requests.clear()
    with open_file(path) as file:
        file.seek(pos)
        assert json.loads(file.readline()) == main.records[-1]
    assert [request.range.ranges[0][0] for request in reads(s3)] == [pos]


def test_compressed_objects_odd_names_and_a_neighbouring_prefix(history, s3):
    bucket = s3.bucket()
    for n, key in enumerate(["a/dt=1/é #?[x]::y/s.jsonl", "a/s.jsonl.gz", "a/node_modules/s.jsonl", "ab/s.jsonl"]):
        main = history.session(f"s{n}")
        main.say(output=n)
        s3.put(f"{bucket}/{key}", gzip.compress(text(main))[:-4] if key.endswith("gz") else text(main))
    assert query(history, OUTPUTS, f"{bucket}/a") == [([0, 1],)]
    assert query(history, "SELECT path, kind FROM problems") == [(f"{bucket}/a/s.jsonl.gz", "lost")]


def test_show_and_search_read_the_full_text_of_a_compressed_object(history, s3, tt):
    main = history.session()
    main.prompt()
    main.say("Only the transcript has this needle.")
    url = s3.bucket()
    s3.put(f"{url}/s1.jsonl.gz", gzip.compress(text(main)))
    for command in (["show"], ["search", "needle"]):
        assert "Only the transcript has this needle." in tt(*command, "--root", url, "--format", "json").stdout


def test_a_sessions_object_brings_its_subagents(history, s3):
    history.session().delegate("a1", "Explore").say()
    history.session("s2").say()
    root = s3.upload(history.write()) + "/projects/shop/s1.jsonl"
    assert query(history, "SELECT session_id, agent_type, has_transcript FROM agents ORDER BY depth", root) == [
        ("s1", "main", True),
        ("s1", "Explore", True),
    ]


def test_a_driver_that_lists_one_file_without_details_as_adlfs_does(history, url, monkeypatch):
    system = remote._file_system(url)
    find = system.find
    monkeypatch.setattr(system, "find", lambda top, detail: find(top, detail=not system.isfile(top)))
    monkeypatch.setattr(remote, "_file_system", lambda _: system)
    assert query(history, OUTPUTS, f"{url}/projects/shop/s2.jsonl") == [([2],)]


def test_a_copy_in_another_bucket_is_not_taken_for_a_move(history, s3, url):
    query(history, OUTPUTS, f"alice={url}")
    assert query(history, OUTPUTS, f"bob={s3.upload(history.root)}") == [([1, 2],)]
    assert query(history, "SELECT count(*), count_if(superseded) FROM _facts.files") == [(4, 0)]


def test_a_request_that_is_throttled_is_tried_again(history, s3, url):
    answers = [(503, "SlowDown"), (500, "InternalError")]
    s3.interfere = lambda request: request.range and answers and answers.pop()
    assert query(history, OUTPUTS, url) == [([1, 2],)]
    assert answers == []


def test_an_object_that_is_denied_costs_only_itself_until_it_is_allowed(history, s3, url):
    s3.interfere = lambda request: request.range and "s1" in request.path and (403, "AccessDenied")
    assert query(history, OUTPUTS, url) == [([2],)]
    assert query(history, "SELECT kind, detail FROM problems") == [("unreadable", "AccessDenied")]
    s3.interfere = None
    assert query(history, f"SELECT ({OUTPUTS}), count(*) FROM problems") == [([1, 2], 0)]


def test_an_object_that_is_replaced_under_the_reader_is_read_next_time(history, s3, url):
    history.threads[0].say(output=3)
    s3.interfere = lambda r: r.range and s3.put(f"{url}/projects/shop/s1.jsonl", text(history.threads[0]))
    assert query(history, "SELECT detail FROM problems", url) == [("It was replaced while it was being read",)]
    assert query(history, f"SELECT ({OUTPUTS}), count(*) FROM problems") == [([1, 2, 3], 0)]


def test_an_outage_stops_the_sync_and_the_next_goes_on(history, s3, url):
    s3.interfere = lambda request: "s2" in request.path and (500, "InternalError")
    with pytest.raises(SyncFailed, match=r"Cannot read s3://.*s2\.jsonl"):
        query(history, OUTPUTS, url, batch_bytes=100_000)
    s3.interfere = None
    assert Database([url], history.db).sync().files == 1
    assert query(history, OUTPUTS) == [([1, 2],)]


def test_roots_that_cannot_be_listed(history, s3, url):
    with pytest.raises(NotFound, match="s3://absent/x does not exist"):
        query(history, OUTPUTS, "s3://absent/x")
    with pytest.raises(NotFound, match="No transcripts in"):
        query(history, OUTPUTS, url + "-typo")
    with pytest.raises(InvalidOption, match="Protocol not known"):
        query(history, OUTPUTS, "s4://absent/x")
    s3.interfere = lambda request: (403, "AccessDenied")
    with pytest.raises(SyncFailed, match=r"Cannot list .*AccessDenied"):
        query(history, OUTPUTS, url)


def test_an_unreachable_endpoint_is_one_line(history, tt):
    with closed_port() as port:
        env = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
        said = tt("sync", "--root", "s3://team/x", "--db", history.db, status=1, env=env).stderr
    assert said.startswith("error: Cannot list s3://team/x: Could not connect")
    assert said.count("\n") == 1


def test_a_drivers_message_loses_the_secrets_of_its_urls():
    error = OSError('Could not connect to "https://me:hunter2@host/x?Signature=hunter2".\nMore.')
    assert remote.cause_of(error) == 'Could not connect to "https://host/x"'


def test_credentials_are_neither_stored_nor_printed(history, url, tt):
    done = tt("doctor", "--root", f"alice={url}", "--db", history.db, "--format", "csv")
    assert f'root,{url},2,"files, as alice"\n' in done.stdout
    assert SECRET_KEY not in done.stdout + done.stderr
    assert SECRET_KEY.encode() not in history.db.read_bytes()


@pytest.mark.parametrize(
    "root",
    [
        "s3://key:hunter2@team/x",
        "ci=s3://key:12/hunter2@team/x",
        "my ci=s3://key:a/hunter2@team/x",
        "s3:/key:hunter2@team/x",
        "https://hunter2@127.0.0.1/x",
        "HTTPS://hunter2@127.0.0.1/x",
        "sftp://me:hunter2@127.0.0.1/x",
        "https://127.0.0.1/x.jsonl?X-Amz-Signature=hunter2",
    ],
)
def test_a_url_with_a_secret_is_refused_and_not_repeated(root):
    with pytest.raises(InvalidOption, match="no password") as refused:
        parse_root(root)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("root", ["s3://team/al@x.org", "abfs://box@account/x", "sftp://me@127.0.0.1:22/al@x.org"])
def test_a_name_in_a_url_is_no_secret(root):
    assert parse_root(f"al={root}/")[:2] == (root, "al")
