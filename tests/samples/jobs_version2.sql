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
    , idempotency_key TEXT, fingerprint TEXT, webhook TEXT);
INSERT INTO "jobs" VALUES(1,'11111111111111111111111111111111','created',0,'{"options": {"idle": "0.2"}, "uploads": {}, "format": null, "exports": ["json"]}','{}',1798600000.0,NULL,NULL,NULL,'{"url": "http://hooks.invalid/", "server": "http://127.0.0.1:8000", "delivery": "pending", "tries": 0, "due": 0}');
INSERT INTO "jobs" VALUES(2,'22222222222222222222222222222222','created',0,'{"options": {"idle": "0.2"}, "uploads": {}, "format": null, "exports": ["json"]}','{}',1798600001.0,NULL,'one','f7d4dd3d8e8476fa8847c32d2ff0ae2d5b2ef8f5bfecd8125436ad4afaf25708',NULL);
CREATE INDEX by_end ON jobs (finished);
CREATE UNIQUE INDEX by_key ON jobs (idempotency_key);
COMMIT;
PRAGMA user_version = 2;
