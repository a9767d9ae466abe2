-- Every writer holds one advisory lock (schema/transaction.h), and numbers new
-- rows from the highest id. So ids are small and have no gaps, and the tables
-- that grow with each crash need no foreign keys, which would make loading
-- them four times slower.

-- One row. Every crashdb reads schema_version first, so that column stays.
CREATE TABLE meta (
  schema_version integer NOT NULL,
  -- What the stored signatures were made with. NULL until the first is made.
  signer_version integer,
  project_rules text NOT NULL DEFAULT '',
  main_ref text,  -- As given to --main.
  main_branch text,  -- The main line's short name.
  main_tip integer  -- commits.id
);
CREATE UNIQUE INDEX meta_has_one_row ON meta ((true));
INSERT INTO meta (schema_version) VALUES (0);

-- One job of one attempt of a CI run. A log that names no run is a run of its
-- own. Never pruned.
CREATE TABLE runs (
  id integer PRIMARY KEY,
  key uuid UNIQUE,  -- Digest of name, attempt, job and commit; NULL if unnamed.
  name text,
  attempt integer NOT NULL,
  job text,
  pool text NOT NULL,  -- The job as the rules pool it; '' if there is no job.
  -- A hash, which `commits` may lack. It is short only until it is found there.
  commit text COLLATE "C",
  place integer,  -- commits.id, as soon as the commit is stored.
  base text COLLATE "C",  -- Set for a pull request.
  branch text,
  time timestamptz NOT NULL,  -- Given, else stamped, else when it was ingested.
  url text,
  -- 'passed' only if every log passed and was read whole; NULL if not known.
  outcome text CHECK (outcome IN ('passed', 'failed'))
);
CREATE INDEX runs_by_place ON runs (place);
CREATE INDEX runs_unplaced ON runs (commit)
  WHERE place IS NULL AND commit IS NOT NULL;
CREATE INDEX runs_by_name ON runs (name);
CREATE INDEX runs_by_time ON runs (time);
CREATE INDEX runs_with_short_hashes ON runs (id)
  WHERE length(commit) < 40 OR length(base) < 40;
CREATE INDEX runs_passed ON runs (pool, place)
  WHERE outcome = 'passed' AND base IS NULL;

-- Never pruned, so that a log cannot be counted twice.
CREATE TABLE logs (
  id integer PRIMARY KEY,
  run_id integer NOT NULL,
  key uuid NOT NULL,  -- Digest of run name, attempt, job, commit and name.
  -- Of the unpacked bytes. NULL stands for a log that could not be read, and
  -- keeps its run from counting as passed.
  digest uuid,
  size bigint NOT NULL,
  name text NOT NULL,  -- Within the path that was ingested.
  source text NOT NULL,
  outcome text CHECK (outcome IN ('passed', 'failed')),
  crashes integer NOT NULL,
  UNIQUE (key, digest)
);
CREATE INDEX logs_by_run ON logs (run_id);
CREATE INDEX logs_unread ON logs (run_id) WHERE digest IS NULL;

-- What logs held before they grew, so that their starts are still known.
CREATE TABLE log_starts (
  key uuid NOT NULL,
  digest uuid NOT NULL,
  PRIMARY KEY (key, digest)
);

-- Each distinct trace once: redacted but not normalized, so that it can be
-- signed again. Pruning keeps one for each signature.
CREATE TABLE traces (
  id integer PRIMARY KEY,
  digest uuid NOT NULL UNIQUE,
  trace bytea NOT NULL,  -- EncodeTrace
  excerpt text  -- From the first log that showed it; NULL once pruned.
);

CREATE TABLE tests (
  id integer PRIMARY KEY,
  name text COLLATE "C" NOT NULL
);
-- A hash index takes names of any length.
CREATE INDEX tests_by_name ON tests USING hash (name);

-- The counts are rollups of `sightings`, and so outlive pruning. None of them
-- is indexed: every batch rewrites them, and sorting the table is quick.
CREATE TABLE issues (
  id integer PRIMARY KEY,
  title text NOT NULL,
  kind text NOT NULL,
  trace_id integer NOT NULL,  -- With test_id, the crash that the id stands for.
  test_id integer,
  -- 0 if merged, or if its only crash was cut short in a log that then grew.
  count bigint NOT NULL DEFAULT 0,
  runs integer NOT NULL DEFAULT 0,
  -- Runs with no base whose commit has commits.main_line.
  main_runs integer NOT NULL DEFAULT 0,
  first_time timestamptz,
  last_time timestamptz,
  -- The issue that answers for this one; never itself merged.
  merged_into integer,
  -- "Regressed" is derived from fixed_in, the sightings and the commit graph.
  state text NOT NULL DEFAULT 'open'
    CHECK (state IN ('open', 'resolved', 'ignored')),
  fixed_in text,
  fix_after_run integer NOT NULL DEFAULT 0,  -- Only later runs can regress it.
  resolved_at timestamptz,
  culprit text  -- The first bad commit, from a bisection.
) WITH (fillfactor = 45);
CREATE INDEX issues_merged ON issues (merged_into)
  WHERE merged_into IS NOT NULL;

CREATE TABLE signatures (
  id integer PRIMARY KEY,
  hash text COLLATE "C" NOT NULL UNIQUE,
  issue_id integer NOT NULL,
  trace_id integer NOT NULL,  -- With test_id, the first crash that had it.
  test_id integer,
  fingerprint bytea NOT NULL,  -- EncodeFingerprint
  -- Set when a person chose the issue. Regrouping respects that choice.
  pinned boolean NOT NULL DEFAULT false
);
CREATE INDEX signatures_by_issue ON signatures (issue_id, id);

-- Finds the few signatures that a new one may be similar to.
CREATE TABLE signature_keys (
  key bigint NOT NULL,
  signature_id integer NOT NULL,
  PRIMARY KEY (key, signature_id)
);

-- Occurrences. A crash reaches its issue only through its signature, so a merge
-- touches few rows. Pruning deletes from here.
CREATE TABLE crashes (
  line bigint NOT NULL,
  log_id integer NOT NULL,
  signature_id integer NOT NULL,
  trace_id integer NOT NULL,
  test_id integer
);
CREATE INDEX crashes_by_log ON crashes (log_id);
CREATE INDEX crashes_by_signature ON crashes (signature_id, log_id);
CREATE INDEX crashes_by_test ON crashes (test_id) WHERE test_id IS NOT NULL;

-- How often each run showed each signature. Never pruned.
CREATE TABLE signature_sightings (
  signature_id integer NOT NULL,
  run_id integer NOT NULL,
  crashes integer NOT NULL,
  PRIMARY KEY (signature_id, run_id)
);
CREATE INDEX signature_sightings_by_run ON signature_sightings (run_id);

-- The same by issue. A condition on issue_id or run_id reaches the indexes if
-- it compares with a parameter or an array, but a join to this view does not.
CREATE VIEW sightings AS
  SELECT s.issue_id, g.run_id, sum(g.crashes)::integer AS crashes
  FROM signature_sightings g JOIN signatures s ON s.id = g.signature_id
  GROUP BY s.issue_id, g.run_id;

-- Commits whose whole ancestry is known. Ids are dense, with parents first.
CREATE TABLE commits (
  id integer PRIMARY KEY,
  hash text COLLATE "C" NOT NULL UNIQUE,
  main_line boolean NOT NULL DEFAULT false
);

-- The parents of the commits from first_id on, packed so that they load at once.
CREATE TABLE commit_graph (
  first_id integer PRIMARY KEY,
  parents bytea NOT NULL
);

-- What people and bisections said of an issue.
CREATE TABLE events (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  issue_id integer NOT NULL REFERENCES issues,
  time timestamptz NOT NULL DEFAULT now(),
  type text NOT NULL,
  detail jsonb NOT NULL DEFAULT '{}'
);
CREATE INDEX events_by_issue ON events (issue_id, id);
