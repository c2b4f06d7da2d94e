ALTER TABLE site ADD COLUMN avoid TEXT NOT NULL DEFAULT '[]'; -- JSON: the kinds of link that trips keep off
ALTER TABLE site ADD COLUMN block_lapse_s REAL NOT NULL DEFAULT 1800;

-- An origin is 'map' for the map file, 'robot' for a robot's report, or 'operator'.
ALTER TABLE places ADD COLUMN origin TEXT NOT NULL DEFAULT 'map';
ALTER TABLE places ADD COLUMN aliases TEXT NOT NULL DEFAULT '[]'; -- JSON
ALTER TABLE places ADD COLUMN restricted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE places ADD COLUMN yaw REAL;
ALTER TABLE links ADD COLUMN origin TEXT NOT NULL DEFAULT 'map';
UPDATE places SET origin = 'robot' WHERE (SELECT source FROM site) = 'reported';
UPDATE links SET origin = 'robot' WHERE (SELECT source FROM site) = 'reported';

-- A row with closed = 0 now stands only where the operator has opened what the map closes.
DELETE FROM closures WHERE NOT closed AND (source, target) NOT IN (SELECT source, target FROM links WHERE closed);

-- What the operator has changed about a place. It outlives revisions of the map.
CREATE TABLE place_edits (
    place TEXT PRIMARY KEY,
    edit TEXT NOT NULL -- JSON: the fields of a PlaceEdit
);

-- Moves that a robot could not make.
CREATE TABLE blocks (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    until_s REAL NOT NULL, -- Unix time
    PRIMARY KEY (source, target)
);
