ALTER TABLE site ADD COLUMN multilingual INTEGER NOT NULL DEFAULT 0;
ALTER TABLE site ADD COLUMN trips INTEGER NOT NULL DEFAULT 0; -- how many are stored
ALTER TABLE site ADD COLUMN last_trip INTEGER NOT NULL DEFAULT 0; -- so that an erased trip's number is not used again
ALTER TABLE site ADD COLUMN taught_revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE site ADD COLUMN is_erasing INTEGER NOT NULL DEFAULT 0; -- the files may still hold what was erased
UPDATE site SET (trips, last_trip) = (SELECT count(*), coalesce(max(id), 0) FROM trips);

ALTER TABLE models ADD COLUMN is_retired INTEGER NOT NULL DEFAULT 0; -- it learned from what was erased
ALTER TABLE models ADD COLUMN config_sha256 TEXT;

ALTER TABLE trips ADD COLUMN intent TEXT NOT NULL DEFAULT 'go';
ALTER TABLE trips ADD COLUMN stops TEXT NOT NULL DEFAULT '[]'; -- JSON: the fields of each Stop
ALTER TABLE trips ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE trips ADD COLUMN question TEXT;
ALTER TABLE trips ADD COLUMN by_visitor INTEGER NOT NULL DEFAULT 0; -- made with the asking token
UPDATE trips SET stops = json_array(
    json_object('place', stop, 'confidence', confidence, 'words', text, 'alternatives', json(alternatives))
);

-- A row for each time that feedback on a stop was given or withdrawn. At most one of a stop's rows stands.
ALTER TABLE feedback RENAME TO format_1_feedback;
CREATE TABLE feedback (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    trip INTEGER NOT NULL REFERENCES trips (id) ON DELETE CASCADE,
    stop_index INTEGER NOT NULL DEFAULT 0,
    stop TEXT NOT NULL, -- where the trip stopped
    verdict TEXT CHECK (verdict IN ('goal', 'ok', 'wrong')), -- NULL for a withdrawal
    goal TEXT,
    route TEXT, -- JSON: place ids, or NULL while the goal is not linked to the start
    state TEXT NOT NULL DEFAULT 'standing' CHECK (state IN ('standing', 'replaced', 'undone')),
    by_visitor INTEGER NOT NULL DEFAULT 0,
    key TEXT, -- the name_key of the name that it speaks of, or NULL if it can teach nothing
    is_shared INTEGER NOT NULL DEFAULT 1,
    agrees INTEGER NOT NULL DEFAULT 1, -- with where that name now leads
    overruled TEXT, -- why it will never count again
    counts INTEGER AS (state = 'standing' AND verdict IS NOT NULL AND key IS NOT NULL AND agrees AND overruled IS NULL)
);
INSERT INTO feedback (id, time, trip, stop, verdict, goal, route, key)
    SELECT old.id, old.time, trip, stop, verdict, goal, old.route, ''
    FROM format_1_feedback AS old JOIN trips ON trips.id = trip;
DROP TABLE format_1_feedback;
ALTER TABLE trips DROP COLUMN stop;
ALTER TABLE trips DROP COLUMN alternatives;
CREATE INDEX feedback_by_trip ON feedback (trip);
CREATE INDEX feedback_by_key ON feedback (key);
CREATE UNIQUE INDEX standing_feedback ON feedback (trip, stop_index) WHERE state = 'standing';
CREATE INDEX waiting_feedback ON feedback (id) WHERE state = 'standing' AND goal IS NOT NULL AND route IS NULL;

-- A stop takes a new id here whenever what counts on it may have changed, which is how other processes notice.
CREATE TABLE feedback_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    trip INTEGER NOT NULL,
    stop_index INTEGER NOT NULL,
    UNIQUE (trip, stop_index) ON CONFLICT REPLACE
);
INSERT INTO feedback_changes (trip, stop_index) SELECT trip, stop_index FROM feedback ORDER BY id;

CREATE TRIGGER feedback_added AFTER INSERT ON feedback BEGIN
    UPDATE site SET feedback = feedback + (new.verdict IS NOT NULL), withdrawn = withdrawn + (new.verdict IS NULL);
    INSERT INTO feedback_changes (trip, stop_index) VALUES (new.trip, new.stop_index);
END;
CREATE TRIGGER feedback_changed AFTER UPDATE OF state, stop, goal, key, is_shared, agrees, overruled ON feedback BEGIN
    UPDATE site SET
        feedback = feedback + (new.verdict IS NOT NULL) * ((new.state = 'standing') - (old.state = 'standing')),
        withdrawn = withdrawn + (new.verdict IS NULL) * ((new.state = 'standing') - (old.state = 'standing'));
    INSERT INTO feedback_changes (trip, stop_index) VALUES (new.trip, new.stop_index);
END;
CREATE TRIGGER feedback_removed AFTER DELETE ON feedback WHEN old.state = 'standing' BEGIN
    UPDATE site SET feedback = feedback - (old.verdict IS NOT NULL), withdrawn = withdrawn - (old.verdict IS NULL);
    INSERT INTO feedback_changes (trip, stop_index) VALUES (old.trip, old.stop_index);
END;
CREATE TRIGGER trip_added AFTER INSERT ON trips BEGIN
    UPDATE site SET trips = trips + 1, last_trip = new.id;
END;
CREATE TRIGGER trip_removed BEFORE DELETE ON trips BEGIN
    UPDATE site SET trips = trips - 1;
    DELETE FROM feedback_keys WHERE trip = old.id;
END;

-- A taught name, for one audience. It keeps its id when it moves.
CREATE TABLE names (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    audience TEXT NOT NULL, -- 'everyone', 'nobody', or 'user:' and a user_key
    UNIQUE (key, audience)
);

-- Each time that a name was given a place. The newest whose feedback stands says where it leads.
CREATE TABLE namings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name INTEGER NOT NULL REFERENCES names (id) ON DELETE CASCADE,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    words TEXT NOT NULL,
    place TEXT, -- NULL takes the name away
    user TEXT, -- who said so or, if the operator did, for whom
    by_operator INTEGER NOT NULL,
    is_personal INTEGER NOT NULL,
    is_confirmed INTEGER NOT NULL,
    feedback INTEGER REFERENCES feedback (id) ON DELETE CASCADE, -- NULL if it was taught directly
    last_feedback INTEGER NOT NULL -- feedback with a higher id is newer
);
CREATE INDEX namings_by_name ON namings (name);
CREATE INDEX namings_by_feedback ON namings (feedback);
