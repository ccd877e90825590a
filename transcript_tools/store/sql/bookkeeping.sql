-- What a sync keeps beside the facts, which `facts/tables.py` declares. All of `_facts` outlives the transcripts,
-- so it changes only through a migration. Everything else in the database can be derived again from it.
CREATE SCHEMA _facts;

-- `format`, the settings, digests of what the tables were masked and derived with, work that is still due, and notices.
CREATE TABLE _facts.meta (key VARCHAR, value VARCHAR);

-- A root with `merged_from` was that database's, and is never read here.
CREATE TABLE _facts.roots (path VARCHAR, label VARCHAR, is_default BOOLEAN, merged_from VARCHAR);

-- One reading of a file. A file that was rewritten or moved gets a new row of the same lineage.
CREATE TABLE _facts.files (
    file_id INTEGER,
    lineage INTEGER,
    superseded BOOLEAN,
    path VARCHAR,          -- NULL once its history is forgotten
    path_digest UBIGINT,
    name_digest UBIGINT,
    root VARCHAR,
    parser INTEGER,        -- negated once the file is to be read again; of two copies, the larger number has more facts
    stamp UBIGINT,         -- NULL until the file has been read to its end
    size BIGINT,
    inode VARCHAR,
    fingerprint UBIGINT,   -- of the first `size` bytes
    read_to BIGINT,        -- where the last finished line ends
    lines BIGINT,
    session_id VARCHAR,    -- NULL for a file that is no transcript
    agent_id VARCHAR,
    workflow_run VARCHAR,
    flat BOOLEAN,
    error VARCHAR,
    read_at DOUBLE,        -- seconds since 1970; NULL before format 3
    merged_from VARCHAR,   -- the database that it was taken from
    uncompared BOOLEAN     -- superseded, and yet to be compared with its successor
);

CREATE TABLE _facts.problems (file_id INTEGER, pos BIGINT, line BIGINT, kind VARCHAR, detail VARCHAR);

-- Sessions whose facts changed after their public rows were derived.
CREATE TABLE _facts.pending (session_id VARCHAR);

-- Digests of forgotten sessions and records, and of those records' uuids.
CREATE TABLE _facts.tombstones (digest UBIGINT);

-- What forgotten sessions had only copied. It stays with its original when their files are read again.
CREATE TABLE _facts.spared (digest UBIGINT);

-- The records that held a forgotten string: a mark, the digest of the stored record with the masked text, and the group
-- of columns to take from there. A definition has only its mark.
CREATE TABLE _facts.withheld (digest UBIGINT, original UBIGINT, columns VARCHAR);

-- Records with text that a transcript has lost. The latest notice is about those that are `is_new`.
CREATE TABLE _facts.missing (digest UBIGINT, is_new BOOLEAN);

-- One version of an agent's definition. `project` is NULL for what all of a root's sessions see.
CREATE TABLE _facts.definitions (
    root VARCHAR,
    project VARCHAR,
    path VARCHAR,
    name VARCHAR,
    digest VARCHAR,
    fields VARCHAR,        -- the other columns of the view `definitions`, as JSON
    valid_from TIMESTAMPTZ,
    valid_until TIMESTAMPTZ,
    last_seen_at TIMESTAMPTZ
);

-- The last time that the definition files of a root or a project were listed.
CREATE TABLE _facts.looks (root VARCHAR, project VARCHAR, stamp UBIGINT, looked_at TIMESTAMPTZ);
