PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;

-- A change is what one call wrote, and what one undo takes back. Setting `answered` syncs all of it to disk.
CREATE TABLE changes (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    tool TEXT NOT NULL,
    at INTEGER NOT NULL,
    undoes TEXT,
    answered INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX changes_by_time ON changes (at);
CREATE INDEX changes_by_undone ON changes (undoes) WHERE undoes IS NOT NULL;

-- A step happens whole or not at all.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change_id TEXT NOT NULL REFERENCES changes ON DELETE CASCADE,
    app TEXT NOT NULL,
    subjects TEXT NOT NULL,
    losses TEXT NOT NULL DEFAULT '[]',
    done INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX steps_by_change ON steps (change_id);
CREATE INDEX steps_unfinished ON steps (app) WHERE done = 0;

-- An entry is one write to one stored thing. Until it is finished, `after` is what was intended.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    step_id INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    app TEXT NOT NULL,
    key TEXT NOT NULL,
    finished INTEGER NOT NULL DEFAULT 0,
    before BLOB,
    after BLOB
);
CREATE INDEX entries_by_step ON entries (step_id);
CREATE INDEX entries_by_key ON entries (app, key);

-- `key` and `arguments` are digests; `outcome` holds only ids, counts and flags.
CREATE TABLE replays (
    key TEXT PRIMARY KEY,
    arguments TEXT NOT NULL,
    at INTEGER NOT NULL,
    change_id TEXT NOT NULL,
    irreversible INTEGER NOT NULL DEFAULT 0,
    outcome TEXT
);
CREATE INDEX replays_by_time ON replays (at);

CREATE TABLE spent (account TEXT NOT NULL, quota TEXT NOT NULL, at INTEGER NOT NULL, amount INTEGER NOT NULL);

CREATE TABLE remembered (name TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (name, id)) WITHOUT ROWID;

PRAGMA user_version = 1;
COMMIT;
