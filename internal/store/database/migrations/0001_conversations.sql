-- +goose Up
CREATE TABLE conversations (
    id                 TEXT PRIMARY KEY,
    workspace          TEXT NOT NULL,
    title              TEXT NOT NULL DEFAULT '',
    model              TEXT NOT NULL DEFAULT '',
    status             TEXT NOT NULL DEFAULT '',
    input_tokens       BIGINT NOT NULL DEFAULT 0,
    output_tokens      BIGINT NOT NULL DEFAULT 0,
    cache_read_tokens  BIGINT NOT NULL DEFAULT 0,
    cache_write_tokens BIGINT NOT NULL DEFAULT 0,
    seq                BIGINT NOT NULL DEFAULT 0,
    created            BIGINT NOT NULL,
    updated            BIGINT NOT NULL
);

CREATE INDEX conversations_by_workspace ON conversations (workspace);

CREATE TABLE events (
    conversation    TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    seq             BIGINT NOT NULL,
    body            TEXT NOT NULL,
    native_provider TEXT,
    native_model    TEXT,
    native          BYTEA,
    -- The event's text and output, only where they are not UTF-8, which JSON cannot hold.
    text_bytes      BYTEA,
    output_bytes    BYTEA,
    PRIMARY KEY (conversation, seq)
);
