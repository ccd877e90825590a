ALTER TABLE _facts.files ADD COLUMN read_at DOUBLE;
ALTER TABLE _facts.files ADD COLUMN merged_from VARCHAR;
ALTER TABLE _facts.files ADD COLUMN uncompared BOOLEAN;
ALTER TABLE _facts.roots ADD COLUMN merged_from VARCHAR;
CREATE TABLE _facts.missing (digest UBIGINT, is_new BOOLEAN);

-- Format 2 kept some deleted lines without a word. Comparing them again tells of those.
UPDATE _facts.files SET uncompared = superseded;

UPDATE _facts.meta
SET
    key = 'notice messages',
    value = 'The database now keeps whole prompts, replies, and agents'' tasks and answers, with recognised secrets masked. '
        || 'To keep none, and remove those stored, put `keep_text = false` at the top of settings.toml, '
        || 'or for a database that --db names, run `tt forget --messages`.'
WHERE key = 'untold';
DELETE FROM _facts.meta WHERE key = 'notice messages' AND EXISTS (FROM _facts.meta WHERE key = 'declined_text');
