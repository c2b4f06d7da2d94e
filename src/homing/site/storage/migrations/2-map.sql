ALTER TABLE site ADD COLUMN avoid TEXT NOT NULL DEFAULT '[]'; -- JSON: the kinds of link that trips keep off
ALTER TABLE site ADD COLUMN block_lapse_s REAL NOT NULL DEFAULT 1800;
ALTER TABLE site ADD COLUMN id_shifts INTEGER NOT NULL DEFAULT 0; -- how many revised maps have changed places' ids

-- An origin is 'map' for the map file, 'robot' for a robot's report, or 'operator'.
ALTER TABLE places ADD COLUMN origin TEXT NOT NULL DEFAULT 'map';
ALTER TABLE places ADD COLUMN details TEXT NOT NULL DEFAULT '{}'; -- JSON: aliases, restricted, yaw and the like
ALTER TABLE links ADD COLUMN origin TEXT NOT NULL DEFAULT 'map';
UPDATE places SET origin = 'robot' WHERE (SELECT source FROM site) = 'reported'
    OR (SELECT source FROM site) = 'known' AND id NOT IN (SELECT place FROM visits);
UPDATE links SET origin = 'robot' WHERE target IN (SELECT id FROM places WHERE origin = 'robot');

-- A closure with closed = 0 stands only where the operator has opened what the map closes.
DELETE FROM closures WHERE NOT closed AND (source, target) NOT IN (SELECT source, target FROM links WHERE closed);

-- What the operator has changed about a place. It outlives revisions of the map.
CREATE TABLE place_edits (
    place TEXT PRIMARY KEY,
    edit TEXT NOT NULL -- JSON: the fields of a PlaceEdit
);
CREATE VIEW deleted_places AS SELECT place FROM place_edits WHERE json_extract(edit, '$.deleted');

-- Moves that a robot could not make.
CREATE TABLE blocks (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    until_s REAL NOT NULL, -- Unix time
    PRIMARY KEY (source, target)
);

-- Spots that had a generated id, and that the latest map has no place at. A later map may have one again.
CREATE TABLE lost_places (
    id TEXT PRIMARY KEY,
    x REAL NOT NULL,
    y REAL NOT NULL,
    z REAL NOT NULL,
    floor
);

CREATE TABLE pictures (
    placement TEXT NOT NULL, -- JSON: the other fields of a FloorPicture
    png BLOB NOT NULL
);
