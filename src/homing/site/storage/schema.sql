CREATE TABLE site (
    building TEXT NOT NULL,
    source TEXT NOT NULL CHECK (source IN ('known', 'explored', 'reported')), -- how the robot comes by its map
    map_revision INTEGER NOT NULL DEFAULT 0, -- grows with each change to places or links
    replaced_revision INTEGER NOT NULL DEFAULT 0, -- the revision at which the whole map was last replaced
    model INTEGER NOT NULL REFERENCES models (version),
    feedback INTEGER NOT NULL DEFAULT 0, -- two counts, which the triggers below keep
    withdrawn INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE places (
    id TEXT PRIMARY KEY,
    x REAL NOT NULL,
    y REAL NOT NULL,
    z REAL NOT NULL,
    name TEXT,
    floor,
    above_floor_m REAL NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0, -- the map's revision when the place, or a way out of it, last changed
    views TEXT NOT NULL -- JSON: [text, heading_deg, elevation_deg] for each view
);
CREATE INDEX places_by_revision ON places (revision);

CREATE TABLE links (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    kind TEXT NOT NULL,
    closed INTEGER NOT NULL,
    PRIMARY KEY (source, target)
);
CREATE INDEX links_by_target ON links (target);

-- What users have said of places and links. It outlives revisions of the map.
CREATE TABLE given_names (
    place TEXT PRIMARY KEY,
    name TEXT NOT NULL
);

CREATE TABLE closures (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    closed INTEGER NOT NULL,
    PRIMARY KEY (source, target)
);

-- The memory: the places observed from, in order of first visit.
CREATE TABLE visits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    place TEXT NOT NULL UNIQUE
);

CREATE TABLE trips (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    text TEXT NOT NULL,
    start TEXT NOT NULL,
    heading_deg REAL,
    user TEXT,
    stop TEXT NOT NULL,
    route TEXT NOT NULL, -- JSON: place ids
    confidence REAL NOT NULL,
    alternatives TEXT NOT NULL, -- JSON: [place, confidence] for each
    model INTEGER NOT NULL REFERENCES models (version),
    embedding BLOB NOT NULL -- little-endian float16, so that feedback needs no encoder
);

-- A trip has one row at most. Replacing or withdrawing it takes a new id, which is how other processes notice.
CREATE TABLE feedback (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    trip INTEGER NOT NULL UNIQUE REFERENCES trips (id),
    verdict TEXT CHECK (verdict IN ('goal', 'ok', 'wrong')), -- NULL once withdrawn
    goal TEXT,
    route TEXT -- JSON: place ids; NULL while the goal is not linked to the start
);
CREATE INDEX waiting_feedback ON feedback (id) WHERE goal IS NOT NULL AND route IS NULL;
CREATE TRIGGER feedback_added AFTER INSERT ON feedback BEGIN
    UPDATE site SET feedback = feedback + (new.verdict IS NOT NULL), withdrawn = withdrawn + (new.verdict IS NULL);
END;
CREATE TRIGGER feedback_removed AFTER DELETE ON feedback BEGIN
    UPDATE site SET feedback = feedback - (old.verdict IS NOT NULL), withdrawn = withdrawn - (old.verdict IS NULL);
END;

-- Keys that clients sent with feedback, so that a late retry cannot undo what was said since.
CREATE TABLE feedback_keys (
    trip INTEGER NOT NULL REFERENCES trips (id),
    key TEXT NOT NULL,
    PRIMARY KEY (trip, key)
) WITHOUT ROWID;

CREATE TABLE models (
    version INTEGER PRIMARY KEY,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    replaced INTEGER REFERENCES models (version),
    summary TEXT NOT NULL,
    learned_count INTEGER NOT NULL DEFAULT 0,
    learned TEXT NOT NULL DEFAULT '[]' -- JSON: the signatures of the feedback in the weights; last, as it is long
);
