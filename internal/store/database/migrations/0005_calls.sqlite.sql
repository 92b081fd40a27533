-- +goose Up
CREATE TABLE calls (
    at      INTEGER PRIMARY KEY, -- when it began, in nanoseconds, moved on a little if another call has that
    tenant  TEXT NOT NULL,
    source  TEXT NOT NULL,
    day     TEXT NOT NULL,
    id      TEXT NOT NULL,
    ref     TEXT NOT NULL,
    facts   TEXT NOT NULL,
    entry   BLOB NOT NULL,
    running BIGINT NOT NULL,
    UNIQUE (tenant, source, day, id)
);

CREATE INDEX calls_by_ref ON calls (ref, at) WHERE ref <> '';
CREATE INDEX calls_running ON calls (tenant, at) WHERE running = 1;

-- Its rowid is the call's at.
CREATE VIRTUAL TABLE call_terms USING fts5 (terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
