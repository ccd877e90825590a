"""A compressed transcript reads like a plain one."""

import gzip
import json
import shutil
import zlib
from pathlib import Path

import pytest
from builder import line, public_rows

from transcript_tools.files import compressed
from transcript_tools.files.compressed import zstd
from transcript_tools.files.opening import open_file
from transcript_tools.ingest import batch
from transcript_tools.store.database import Database

SAMPLE = Path(__file__).parents[2] / "sample_data"
PACK = {".gz": gzip.compress, ".zst": zstd.compress}
OUTPUTS = "SELECT list(output_tokens ORDER BY output_tokens) FROM turns"
PROBLEMS = "SELECT line, kind, detail FROM problems"
either = pytest.mark.parametrize("suffix", PACK)


@pytest.fixture
def lines(history):
    """Three turns, which are in no file yet."""
    main = history.session()
    history.threads.clear()
    return [line(main.say(output=n)) for n in (1, 2, 3)]


def save(history, suffix, data):
    (history.root / f"s1.jsonl{suffix}").write_bytes(data)


@either
def test_a_whole_folder_compressed_gives_the_same_tables(tmp_path, suffix, monkeypatch):
    monkeypatch.setattr(batch, "BATCH_BYTES", 50_000)
    for folder in ("projects", "statusline"):
        shutil.copytree(SAMPLE / folder, tmp_path / folder)
    for path in list(filter(Path.is_file, tmp_path.rglob("*"))):
        Path(f"{path}{suffix}").write_bytes(PACK[suffix](path.read_bytes()))
        path.unlink()
    assert public_rows(f"a={tmp_path}") == public_rows(f"a={SAMPLE}")


@either
def test_joined_members_with_a_bad_line_and_stored_positions(history, lines, suffix):
    save(history, suffix, b"".join(map(PACK[suffix], [lines[0], b"oops\n", lines[1] + lines[2]])))
    assert history.query(OUTPUTS) == [([1, 2, 3],)]
    assert history.query(PROBLEMS) == [(2, "lost", "Not JSON; kept 0 whole")]
    with open_file(str(history.root / f"s1.jsonl{suffix}")) as file:
        for (pos,), text in zip(
            history.query("SELECT pos FROM _facts.records ORDER BY 1 DESC"), lines[::-1], strict=True
        ):
            file.seek(pos)
            assert file.readline() == text


@either
def test_a_file_that_is_cut_off_costs_only_its_end_until_it_is_whole(history, lines, suffix):
    first, second = PACK[suffix](lines[0] + lines[1]), PACK[suffix](lines[2])
    save(history, suffix, first + second[:11])
    assert history.query(OUTPUTS) == [([1, 2],)]
    kept = f"kept the first {len(lines[0] + lines[1]):,} bytes"
    assert history.query(PROBLEMS) == [(None, "lost", f"The compressed data is damaged or cut off; {kept}")]
    save(history, suffix, first + second)
    assert history.query(f"SELECT ({OUTPUTS}), count(*) FROM problems") == [([1, 2, 3], 0)]


def test_damage_inside_a_stream_keeps_what_lies_before_it(history, lines):
    packer = zlib.compressobj(wbits=31)
    save(history, ".gz", packer.compress(lines[0] + lines[1]) + packer.flush(zlib.Z_FULL_FLUSH) + b"\xff" * 99)
    assert history.query(f"SELECT ({OUTPUTS}), list(kind) FROM problems") == [([1, 2], ["lost"])]


@either
def test_a_file_that_is_not_what_its_name_says(history, lines, suffix):
    save(history, suffix, lines[0])
    (history.root / f"empty.jsonl{suffix}").touch()
    assert history.query(PROBLEMS) == [(None, "unreadable", f"It is not a {suffix} file, or is damaged from the start")]


@either
def test_a_file_past_the_limit_is_refused_and_costs_only_itself(history, lines, suffix):
    save(history, suffix, PACK[suffix](lines[0]) + PACK[suffix](b"\n" * 2**24) * 3)
    history.session("s2").say(output=9)
    assert history.query(OUTPUTS) == [([9],)]
    assert history.query(PROBLEMS) == [
        (None, "unreadable", "It expands past its limit of 32 MiB; store it uncompressed")
    ]


def test_text_is_held_a_stretch_at_a_time(history, monkeypatch):
    monkeypatch.setattr(compressed, "ALWAYS_BYTES", 1000)
    main = history.session()
    history.threads.clear()
    records = [json.dumps(main.say(output=n)).ljust(999).encode() + b"\n" for n in range(10)]
    save(history, ".gz", gzip.compress(b"".join(records)))
    held, to_frames = [], batch.to_frames
    monkeypatch.setattr(batch, "BATCH_BYTES", 4000)
    monkeypatch.setattr(batch, "to_frames", lambda facts: held.append(to_frames(facts)) or held[-1])
    assert history.query(OUTPUTS) == [(list(range(10)),)]
    assert [frames["records"].height for frames in held] == [4, 4, 2]


def test_compressing_a_file_that_was_read_moves_it(history, lines):
    save(history, "", b"".join(lines))
    history.query(OUTPUTS)
    (history.root / "s1.jsonl").unlink()
    save(history, ".gz", gzip.compress(b"".join(lines)))
    assert history.query(OUTPUTS) == [([1, 2, 3],)]
    assert history.query("SELECT parse_filename(path) FROM _facts.files") == [("s1.jsonl.gz",)]
    assert Database([history.root], history.db).sync().files == 0
