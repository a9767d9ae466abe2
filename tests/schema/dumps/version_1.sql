SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.commit_graph (
    first_id integer NOT NULL,
    parents bytea NOT NULL
);
CREATE TABLE public.commits (
    id integer NOT NULL,
    hash text NOT NULL COLLATE pg_catalog."C",
    main_line boolean DEFAULT false NOT NULL
);
CREATE TABLE public.crashes (
    line bigint NOT NULL,
    log_id integer NOT NULL,
    signature_id integer NOT NULL,
    trace_id integer NOT NULL,
    test_id integer
);
CREATE TABLE public.events (
    id integer NOT NULL,
    issue_id integer NOT NULL,
    "time" timestamp with time zone DEFAULT now() NOT NULL,
    type text NOT NULL,
    detail jsonb DEFAULT '{}'::jsonb NOT NULL
);
ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.issues (
    id integer NOT NULL,
    title text NOT NULL,
    kind text NOT NULL,
    trace_id integer NOT NULL,
    test_id integer,
    count bigint DEFAULT 0 NOT NULL,
    runs integer DEFAULT 0 NOT NULL,
    main_runs integer DEFAULT 0 NOT NULL,
    first_time timestamp with time zone,
    last_time timestamp with time zone,
    merged_into integer,
    state text DEFAULT 'open'::text NOT NULL,
    fixed_in text,
    fix_after_run integer DEFAULT 0 NOT NULL,
    resolved_at timestamp with time zone,
    culprit text,
    CONSTRAINT issues_state_check CHECK ((state = ANY (ARRAY['open'::text, 'resolved'::text, 'ignored'::text])))
)
WITH (fillfactor='45');
CREATE TABLE public.log_starts (
    key uuid NOT NULL,
    digest uuid NOT NULL
);
CREATE TABLE public.logs (
    id integer NOT NULL,
    run_id integer NOT NULL,
    key uuid NOT NULL,
    digest uuid,
    size bigint NOT NULL,
    name text NOT NULL,
    source text NOT NULL,
    outcome text,
    crashes integer NOT NULL,
    CONSTRAINT logs_outcome_check CHECK ((outcome = ANY (ARRAY['passed'::text, 'failed'::text])))
);
CREATE TABLE public.meta (
    schema_version integer NOT NULL,
    signer_version integer,
    project_rules text DEFAULT ''::text NOT NULL,
    main_ref text,
    main_branch text,
    main_tip integer
);
CREATE TABLE public.runs (
    id integer NOT NULL,
    key uuid,
    name text,
    attempt integer NOT NULL,
    job text,
    pool text NOT NULL,
    commit text COLLATE pg_catalog."C",
    place integer,
    base text COLLATE pg_catalog."C",
    branch text,
    "time" timestamp with time zone NOT NULL,
    url text,
    outcome text,
    CONSTRAINT runs_outcome_check CHECK ((outcome = ANY (ARRAY['passed'::text, 'failed'::text])))
);
CREATE TABLE public.signature_sightings (
    signature_id integer NOT NULL,
    run_id integer NOT NULL,
    crashes integer NOT NULL
);
CREATE TABLE public.signatures (
    id integer NOT NULL,
    hash text NOT NULL COLLATE pg_catalog."C",
    issue_id integer NOT NULL,
    trace_id integer NOT NULL,
    test_id integer,
    fingerprint bytea NOT NULL,
    pinned boolean DEFAULT false NOT NULL
);
CREATE VIEW public.sightings AS
 SELECT s.issue_id,
    g.run_id,
    (sum(g.crashes))::integer AS crashes
   FROM (public.signature_sightings g
     JOIN public.signatures s ON ((s.id = g.signature_id)))
  GROUP BY s.issue_id, g.run_id;
CREATE TABLE public.signature_keys (
    key bigint NOT NULL,
    signature_id integer NOT NULL
);
CREATE TABLE public.tests (
    id integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.traces (
    id integer NOT NULL,
    digest uuid NOT NULL,
    trace bytea NOT NULL,
    excerpt text
);
INSERT INTO public.commit_graph VALUES (0, '\x04010103');
INSERT INTO public.commits VALUES (0, 'ef6bbd0ea26d7e6632cb159c05bd10e32d0aec0f', true);
INSERT INTO public.commits VALUES (1, '81eade1e8e243ec669057c4fdd100f1387c874f8', true);
INSERT INTO public.commits VALUES (2, 'ec938d27d427d84625fa599070a7b2a6562a6165', true);
INSERT INTO public.crashes VALUES (2, 3, 1, 1, 1);
INSERT INTO public.crashes VALUES (7, 3, 2, 2, 1);
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, 1, '2027-01-04 13:59:06.196929+00', 'link', '{"url": "https://tracker.example.invalid/1"}');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, 1, '2027-01-04 13:59:06.297439+00', 'resolve', '{"fixed_in": "ec938d27d427d84625fa599070a7b2a6562a6165"}');
INSERT INTO public.issues VALUES (2, 'use-after-free in index::read', 'use-after-free', 2, 1, 0, 0, 0, NULL, NULL, 1, 'open', NULL, 0, NULL, NULL);
INSERT INTO public.issues VALUES (1, 'use-after-free in cache::read', 'use-after-free', 1, 1, 3, 2, 2, '2020-01-01 00:00:00+00', '2027-01-04 13:59:06.027109+00', NULL, 'resolved', 'ec938d27d427d84625fa599070a7b2a6562a6165', 0, '2027-01-04 13:59:06.297439+00', NULL);
INSERT INTO public.logs VALUES (1, 1, '586c83fc-479f-2c0c-0c93-057ce8a8ad98', 'b952713b-e38f-d5c8-c85d-419171f52916', 11, '-', '-', 'passed', 0);
INSERT INTO public.logs VALUES (2, 2, '665834e2-90f9-9111-ef3e-939e959d1d8f', '000632e9-441b-14a5-19cb-3a57c7dc11ef', 248, '-', '-', 'failed', 1);
INSERT INTO public.logs VALUES (3, 3, 'a21e25d7-044c-9514-e9a0-00b0f516a118', 'b02e8644-6886-779a-df8a-1e8148bd875d', 496, '-', '-', 'failed', 2);
INSERT INTO public.meta VALUES (1, 1, '', '', 'main', 2);
INSERT INTO public.runs VALUES (1, 'f4ff751f-940d-24a4-9ced-611ba15c40e9', '1', 1, 'linux', 'linux', 'ef6bbd0ea26d7e6632cb159c05bd10e32d0aec0f', 0, NULL, NULL, '2027-01-04 13:59:05.780917+00', NULL, 'passed');
INSERT INTO public.runs VALUES (2, 'f9cc3c88-8360-6c83-9ef4-958b7a818609', '2', 1, 'linux', 'linux', '81eade1e8e243ec669057c4fdd100f1387c874f8', 1, NULL, NULL, '2020-01-01 00:00:00+00', NULL, 'failed');
INSERT INTO public.runs VALUES (3, '7c4ce13a-f0a7-6045-27ce-11b67c1388f3', '3', 1, 'linux', 'linux', '81eade1e8e243ec669057c4fdd100f1387c874f8', 1, NULL, NULL, '2027-01-04 13:59:06.027109+00', NULL, 'failed');
INSERT INTO public.signature_keys VALUES (597361165, 1);
INSERT INTO public.signature_keys VALUES (-1, 1);
INSERT INTO public.signature_keys VALUES (1374866931, 1);
INSERT INTO public.signature_keys VALUES (597361165, 2);
INSERT INTO public.signature_keys VALUES (-1, 2);
INSERT INTO public.signature_keys VALUES (1374866931, 2);
INSERT INTO public.signature_sightings VALUES (1, 2, 1);
INSERT INTO public.signature_sightings VALUES (1, 3, 1);
INSERT INTO public.signature_sightings VALUES (2, 3, 1);
INSERT INTO public.signatures VALUES (1, '2db503f619f25be3ef91a4e70f378be0', 1, 1, 1, '\x08010101010103f49bcb8f05f08384b201f08384b2010101018e84ec9c02f08384b201f08384b201010101', true);
INSERT INTO public.signatures VALUES (2, '29ba36e5d4a23f15dca007f88aa413b1', 1, 2, 1, '\x08010101010103f49bcb8f05ea83fecc01ea83fecc010101018e84ec9c02ea83fecc01ea83fecc01010101', true);
INSERT INTO public.tests VALUES (1, 'Store.Works');
INSERT INTO public.traces VALUES (1, 'ffa2545c-45db-227f-4c30-4a8e482f10ec', '\x080a73616e6974697a65720114686561702d7573652d61667465722d6672656501030e63616368653a3a726561642829010e2f7372632f63616368652e63630b0101010e63616368653a3a6f70656e2829010e2f7372632f63616368652e63631501010101', '==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010
    #0 0x401000 in cache::read() /src/cache.cc:10
    #1 0x402000 in cache::open() /src/cache.cc:20
SUMMARY: AddressSanitizer: heap-use-after-free
');
INSERT INTO public.traces VALUES (2, '78ea23a9-c5e3-708f-5462-73ef857d5aeb', '\x080a73616e6974697a65720114686561702d7573652d61667465722d6672656501030e696e6465783a3a726561642829010e2f7372632f696e6465782e63630b0101010e696e6465783a3a6f70656e2829010e2f7372632f696e6465782e63631501010101', '==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010
    #0 0x401000 in index::read() /src/index.cc:10
    #1 0x402000 in index::open() /src/index.cc:20
SUMMARY: AddressSanitizer: heap-use-after-free
');
SELECT pg_catalog.setval('public.events_id_seq', 2, true);
ALTER TABLE ONLY public.commit_graph
    ADD CONSTRAINT commit_graph_pkey PRIMARY KEY (first_id);
ALTER TABLE ONLY public.commits
    ADD CONSTRAINT commits_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.commits
    ADD CONSTRAINT commits_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.issues
    ADD CONSTRAINT issues_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.log_starts
    ADD CONSTRAINT log_starts_pkey PRIMARY KEY (key, digest);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_key_digest_key UNIQUE (key, digest);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_key_key UNIQUE (key);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.signature_keys
    ADD CONSTRAINT signature_keys_pkey PRIMARY KEY (key, signature_id);
ALTER TABLE ONLY public.signature_sightings
    ADD CONSTRAINT signature_sightings_pkey PRIMARY KEY (signature_id, run_id);
ALTER TABLE ONLY public.signatures
    ADD CONSTRAINT signatures_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.signatures
    ADD CONSTRAINT signatures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tests
    ADD CONSTRAINT tests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.traces
    ADD CONSTRAINT traces_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.traces
    ADD CONSTRAINT traces_pkey PRIMARY KEY (id);
CREATE INDEX crashes_by_log ON public.crashes USING btree (log_id);
CREATE INDEX crashes_by_signature ON public.crashes USING btree (signature_id, log_id);
CREATE INDEX crashes_by_test ON public.crashes USING btree (test_id) WHERE (test_id IS NOT NULL);
CREATE INDEX events_by_issue ON public.events USING btree (issue_id, id);
CREATE INDEX issues_merged ON public.issues USING btree (merged_into) WHERE (merged_into IS NOT NULL);
CREATE INDEX logs_by_run ON public.logs USING btree (run_id);
CREATE INDEX logs_unread ON public.logs USING btree (run_id) WHERE (digest IS NULL);
CREATE UNIQUE INDEX meta_has_one_row ON public.meta USING btree ((true));
CREATE INDEX runs_by_name ON public.runs USING btree (name);
CREATE INDEX runs_by_place ON public.runs USING btree (place);
CREATE INDEX runs_by_time ON public.runs USING btree ("time");
CREATE INDEX runs_passed ON public.runs USING btree (pool, place) WHERE ((outcome = 'passed'::text) AND (base IS NULL));
CREATE INDEX runs_unplaced ON public.runs USING btree (commit) WHERE ((place IS NULL) AND (commit IS NOT NULL));
CREATE INDEX runs_with_short_hashes ON public.runs USING btree (id) WHERE ((length(commit) < 40) OR (length(base) < 40));
CREATE INDEX signature_sightings_by_run ON public.signature_sightings USING btree (run_id);
CREATE INDEX signatures_by_issue ON public.signatures USING btree (issue_id, id);
CREATE INDEX tests_by_name ON public.tests USING hash (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_issue_id_fkey FOREIGN KEY (issue_id) REFERENCES public.issues(id);
