-- The last sequence number that was handed out, and whether a migration's leftovers have been cleared from the file.
CREATE TABLE clock (seq INTEGER NOT NULL, is_compact INTEGER NOT NULL);
INSERT INTO clock VALUES (0, 1);
-- The latest writes with random tokens, which tell a shard of this history from one of a history that was undone.
CREATE TABLE writes (seq INTEGER PRIMARY KEY, token INTEGER NOT NULL);

-- Entries, the heads of documents, and notes. `keywords` lists the row's lines in `row_keywords`.
CREATE TABLE rows (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, ord INTEGER NOT NULL, revision INTEGER NOT NULL,
    keywords BLOB NOT NULL, json TEXT NOT NULL);
CREATE TABLE row_keywords (keyword INTEGER, row INTEGER, ord INTEGER NOT NULL, PRIMARY KEY (keyword, row)) WITHOUT ROWID;
-- A document's text in compressed blocks. The id is the row's, and then 20 bits for the block.
CREATE TABLE texts (id INTEGER PRIMARY KEY, block BLOB NOT NULL);

-- One lane of one generation. Its `epoch` is random, and tells its shards from any that were built over another file.
CREATE TABLE spaces (
    space INTEGER PRIMARY KEY, dimension INTEGER NOT NULL, models INTEGER NOT NULL, epoch INTEGER NOT NULL);
-- The cutting of one row's text for one generation. `measures` lists the lines in `measures` of each of its chunks.
CREATE TABLE chunkings (
    id INTEGER PRIMARY KEY, row INTEGER NOT NULL, generation INTEGER NOT NULL, measures BLOB NOT NULL,
    UNIQUE (row, generation));
-- Written once. The id is its chunking's, and then 24 bits for its position. `content` is null if `texts` has it.
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, ord INTEGER NOT NULL, keywords BLOB NOT NULL, terms BLOB NOT NULL, json TEXT NOT NULL,
    content TEXT);
CREATE TABLE chunk_keywords (
    space INTEGER, keyword INTEGER, chunk INTEGER, PRIMARY KEY (space, keyword, chunk)) WITHOUT ROWID;
CREATE TABLE measures (
    space INTEGER, name INTEGER, value REAL, chunk INTEGER, PRIMARY KEY (space, name, value, chunk)) WITHOUT ROWID;
-- The id is the chunk's, with bit 62 set for a pair's second model.
CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
-- What changes of a chunk. It gets a new `seq` with each vector, and the shards follow those numbers.
CREATE TABLE states (
    chunk INTEGER PRIMARY KEY, space INTEGER NOT NULL, audience INTEGER NOT NULL, seq INTEGER NOT NULL, wait INTEGER,
    input INTEGER);
CREATE INDEX states_by_seq ON states (space, seq);
CREATE INDEX states_waiting ON states (space, wait) WHERE wait IS NOT NULL;
CREATE INDEX states_by_input ON states (input) WHERE wait IS NULL;

-- The chunks of a space that the same callers see, and how many of them have each word.
CREATE TABLE audiences (
    id INTEGER PRIMARY KEY, space INTEGER NOT NULL, keywords BLOB NOT NULL, chunks INTEGER NOT NULL DEFAULT 0,
    pending INTEGER NOT NULL DEFAULT 0, partial INTEGER NOT NULL DEFAULT 0, UNIQUE (space, keywords));
CREATE TABLE words (audience INTEGER, term INTEGER, chunks INTEGER NOT NULL, PRIMARY KEY (audience, term)) WITHOUT ROWID;
