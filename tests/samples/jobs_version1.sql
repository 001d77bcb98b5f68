BEGIN TRANSACTION;
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL DEFAULT 'created',
    attempts INTEGER NOT NULL DEFAULT 0,
    request TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT '{}',
    created REAL NOT NULL,
    finished REAL
);
INSERT INTO "jobs" VALUES(1,'11111111111111111111111111111111','created',0,'{"options": {"idle": "0.2", "fps": "30"}, "uploads": {}, "format": null, "exports": ["json"]}','{}',1.79822637473546123503e+09,NULL);
CREATE INDEX by_end ON jobs (finished);
COMMIT;
PRAGMA user_version = 1;
