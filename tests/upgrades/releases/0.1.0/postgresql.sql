SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.audit_entries (
    id integer NOT NULL,
    experiment_id integer NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    details json NOT NULL
);
CREATE SEQUENCE public.audit_entries_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_entries_id_seq OWNED BY public.audit_entries.id;
CREATE TABLE public.batch_policies (
    experiment_id integer NOT NULL,
    number integer NOT NULL,
    proposal_id integer NOT NULL,
    approved_at bigint NOT NULL,
    approved_by text NOT NULL,
    size integer NOT NULL,
    allocation bytea NOT NULL,
    parameters bytea,
    CONSTRAINT ck_batch_policies_size CHECK ((size > 0))
);
CREATE TABLE public.collections (
    experiment_id integer NOT NULL,
    read_until bigint,
    last_instance_id bigint NOT NULL,
    swept_at bigint,
    collected_at bigint,
    error text
);
CREATE TABLE public.demo_clocks (
    experiment_id integer NOT NULL,
    opened_at bigint NOT NULL,
    present bigint NOT NULL,
    tick_due_at bigint NOT NULL
);
CREATE TABLE public.engine_contacts (
    engine text NOT NULL,
    tried_at bigint NOT NULL,
    reached_at bigint,
    error text,
    release text
);
CREATE TABLE public.engine_starts (
    instance_id bigint NOT NULL,
    experiment_id integer NOT NULL,
    engine text NOT NULL,
    variables json NOT NULL,
    asked_at bigint NOT NULL,
    state text NOT NULL,
    may_exist boolean NOT NULL,
    sends integer NOT NULL,
    sent_at bigint,
    due_at bigint,
    error text,
    CONSTRAINT ck_engine_starts_state CHECK ((state = ANY (ARRAY['waiting'::text, 'unknown'::text, 'refused'::text])))
);
CREATE TABLE public.experiments (
    id integer NOT NULL,
    process_id integer NOT NULL,
    state text NOT NULL,
    created_at bigint NOT NULL,
    settings json NOT NULL,
    seed bigint NOT NULL,
    history_id integer,
    observe integer,
    quantiles json,
    batch integer NOT NULL,
    batch_in_force boolean NOT NULL,
    winners json,
    decided_values bytea,
    learning_due_at bigint,
    CONSTRAINT ck_experiments_state CHECK ((state = ANY (ARRAY['running'::text, 'cool_off'::text, 'decided'::text, 'stopped'::text])))
);
CREATE SEQUENCE public.experiments_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.experiments_id_seq OWNED BY public.experiments.id;
CREATE TABLE public.histories (
    id integer NOT NULL,
    created_at bigint NOT NULL,
    report json NOT NULL,
    cases bytea NOT NULL
);
CREATE SEQUENCE public.histories_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.histories_id_seq OWNED BY public.histories.id;
CREATE TABLE public.instances (
    id bigint NOT NULL,
    process_id integer NOT NULL,
    key text NOT NULL,
    experiment_id integer NOT NULL,
    batch integer NOT NULL,
    segment smallint,
    variant smallint NOT NULL,
    probability double precision NOT NULL,
    reason text NOT NULL,
    unknown_context json,
    parameters json,
    draws json,
    started_at bigint NOT NULL,
    ended_at bigint,
    outcome text,
    metrics json,
    engine_instance_id text,
    CONSTRAINT ck_instances_end_after_start CHECK ((ended_at >= started_at)),
    CONSTRAINT ck_instances_end_has_outcome CHECK (((ended_at IS NULL) = (outcome IS NULL)))
);
CREATE SEQUENCE public.instances_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.instances_id_seq OWNED BY public.instances.id;
CREATE TABLE public.learning_runs (
    id integer NOT NULL,
    experiment_id integer NOT NULL,
    status text NOT NULL,
    started_by text NOT NULL,
    started_at bigint NOT NULL,
    alive_at bigint NOT NULL,
    as_of bigint NOT NULL,
    seed bigint,
    activity bigint,
    proposal_id integer,
    note text
);
CREATE SEQUENCE public.learning_runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.learning_runs_id_seq OWNED BY public.learning_runs.id;
CREATE TABLE public.links (
    experiment_id integer NOT NULL,
    process_id integer NOT NULL,
    follows_id integer NOT NULL,
    unrecorded_until bigint NOT NULL
);
CREATE TABLE public.password_guesses (
    name_digest text NOT NULL,
    count integer NOT NULL,
    next_allowed_at bigint NOT NULL
);
CREATE TABLE public.people (
    id integer NOT NULL,
    name text NOT NULL,
    folded_name text NOT NULL,
    role text NOT NULL,
    password_hash text,
    signed_in_at bigint,
    CONSTRAINT ck_people_role CHECK ((role = ANY (ARRAY['viewer'::text, 'admin'::text])))
);
CREATE SEQUENCE public.people_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.people_id_seq OWNED BY public.people.id;
CREATE TABLE public.pinned_versions (
    experiment_id integer NOT NULL,
    variant smallint NOT NULL,
    version_id text NOT NULL,
    number integer NOT NULL,
    model bytea
);
CREATE TABLE public.processes (
    id integer NOT NULL,
    key text NOT NULL,
    revision integer NOT NULL,
    depth integer NOT NULL
);
CREATE SEQUENCE public.processes_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.processes_id_seq OWNED BY public.processes.id;
CREATE TABLE public.proposals (
    id integer NOT NULL,
    experiment_id integer NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    created_at bigint NOT NULL,
    as_of bigint NOT NULL,
    after_batch integer NOT NULL,
    activity bigint NOT NULL,
    batch_size integer NOT NULL,
    content bytea NOT NULL,
    CONSTRAINT ck_proposals_status CHECK ((status = ANY (ARRAY['open'::text, 'superseded'::text, 'approved'::text, 'rejected'::text])))
);
CREATE SEQUENCE public.proposals_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.proposals_id_seq OWNED BY public.proposals.id;
CREATE TABLE public.session_secret (
    id integer NOT NULL,
    value text NOT NULL,
    CONSTRAINT ck_session_secret_one_row CHECK ((id = 1))
);
CREATE TABLE public.sign_in_links (
    digest text NOT NULL,
    person_id integer,
    expires_at bigint NOT NULL
);
CREATE TABLE public.tallies (
    experiment_id integer NOT NULL,
    batch integer NOT NULL,
    variant smallint NOT NULL,
    started bigint NOT NULL,
    completed bigint NOT NULL,
    failed bigint NOT NULL,
    cancelled bigint NOT NULL,
    void bigint NOT NULL,
    deleted bigint NOT NULL,
    amended bigint DEFAULT '0'::bigint NOT NULL
);
CREATE TABLE public.tokens (
    id integer NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    digest text NOT NULL,
    created_at bigint NOT NULL,
    revoked_at bigint,
    CONSTRAINT ck_tokens_role CHECK ((role = ANY (ARRAY['engine'::text, 'viewer'::text, 'admin'::text])))
);
CREATE SEQUENCE public.tokens_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tokens_id_seq OWNED BY public.tokens.id;
CREATE TABLE public.visits (
    digest text NOT NULL,
    person_id integer NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.webhook_deliveries (
    id integer NOT NULL,
    experiment_id integer NOT NULL,
    subject text NOT NULL,
    webhook text NOT NULL,
    message json NOT NULL,
    created_at bigint NOT NULL,
    attempts integer NOT NULL,
    due_at bigint,
    delivered_at bigint,
    error text
);
CREATE SEQUENCE public.webhook_deliveries_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.webhook_deliveries_id_seq OWNED BY public.webhook_deliveries.id;
ALTER TABLE ONLY public.audit_entries ALTER COLUMN id SET DEFAULT nextval('public.audit_entries_id_seq'::regclass);
ALTER TABLE ONLY public.experiments ALTER COLUMN id SET DEFAULT nextval('public.experiments_id_seq'::regclass);
ALTER TABLE ONLY public.histories ALTER COLUMN id SET DEFAULT nextval('public.histories_id_seq'::regclass);
ALTER TABLE ONLY public.instances ALTER COLUMN id SET DEFAULT nextval('public.instances_id_seq'::regclass);
ALTER TABLE ONLY public.learning_runs ALTER COLUMN id SET DEFAULT nextval('public.learning_runs_id_seq'::regclass);
ALTER TABLE ONLY public.people ALTER COLUMN id SET DEFAULT nextval('public.people_id_seq'::regclass);
ALTER TABLE ONLY public.processes ALTER COLUMN id SET DEFAULT nextval('public.processes_id_seq'::regclass);
ALTER TABLE ONLY public.proposals ALTER COLUMN id SET DEFAULT nextval('public.proposals_id_seq'::regclass);
ALTER TABLE ONLY public.tokens ALTER COLUMN id SET DEFAULT nextval('public.tokens_id_seq'::regclass);
ALTER TABLE ONLY public.webhook_deliveries ALTER COLUMN id SET DEFAULT nextval('public.webhook_deliveries_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.audit_entries VALUES (1, 1, 1799181650298721, 'token:VARIANTRY_ADMIN_TOKEN', 'created', '{"settings": {"name": "Kredite \\N", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {"customer": {"values": ["public", "gov"]}, "amount": {"bins": [1000.0]}}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "metrics": {"Kosten in \u20ac": {"better": "lower", "weight": 0.0, "history": null, "guardrail": true, "wait": null}}, "engine": null, "follows": null}}');
INSERT INTO public.audit_entries VALUES (2, 1, 1799181650416726, 'token:VARIANTRY_ADMIN_TOKEN', 'proposal_approved', '{"proposal_id": 1, "batch": 1, "batch_size": 40, "proposed_batch_size": 100, "edits": [], "comment": null}');
INSERT INTO public.audit_entries VALUES (3, 1, 1799181651126588, 'token:VARIANTRY_ADMIN_TOKEN', 'proposal_rejected', '{"proposal_id": 2, "comment": "Not yet.\n\tAsk \u201crisk\u201d first \\."}');
INSERT INTO public.audit_entries VALUES (4, 1, 1799181651321025, 'token:VARIANTRY_ADMIN_TOKEN', 'proposal_approved', '{"proposal_id": 3, "batch": 2, "batch_size": 10, "proposed_batch_size": 100, "edits": [], "comment": null}');
INSERT INTO public.audit_entries VALUES (5, 1, 1799181651438384, 'token:VARIANTRY_ADMIN_TOKEN', 'instance_deleted', '{}');
INSERT INTO public.audit_entries VALUES (6, 2, 1799181655697899, 'token:VARIANTRY_ADMIN_TOKEN', 'created', '{"settings": {"name": "triage", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "automatic", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}}');
INSERT INTO public.audit_entries VALUES (7, 2, 1799181655764896, 'automatic approval', 'proposal_approved', '{"proposal_id": 5, "batch": 1, "batch_size": 100, "proposed_batch_size": 100, "edits": [], "comment": null}');
INSERT INTO public.audit_entries VALUES (8, 3, 1799181655829378, 'token:VARIANTRY_ADMIN_TOKEN', 'created', '{"settings": {"name": "review", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null, "parameters": {"wait": {"min": 1.0, "max": 72.0, "initial": 24.0}}}], "default_variant": "old", "context": {"previous_variant": {"values": ["old", "new"]}}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": "triage"}}');
INSERT INTO public.audit_entries VALUES (9, 3, 1799181655937159, 'token:VARIANTRY_ADMIN_TOKEN', 'proposal_approved', '{"proposal_id": 6, "batch": 1, "batch_size": 100, "proposed_batch_size": 100, "edits": [], "comment": null}');
INSERT INTO public.audit_entries VALUES (10, 4, 1799181656383923, 'token:VARIANTRY_ADMIN_TOKEN', 'created', '{"settings": {"name": "observing", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}}');
INSERT INTO public.audit_entries VALUES (11, 5, 1799181656467595, 'token:VARIANTRY_ADMIN_TOKEN', 'created', '{"settings": {"name": "cooling", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}}');
INSERT INTO public.audit_entries VALUES (12, 5, 1799181656542505, 'token:VARIANTRY_ADMIN_TOKEN', 'proposal_approved', '{"proposal_id": 8, "batch": 1, "batch_size": 100, "proposed_batch_size": 100, "edits": [], "comment": null}');
INSERT INTO public.audit_entries VALUES (13, 5, 1799181656762394, 'token:VARIANTRY_ADMIN_TOKEN', 'cool_off_started', '{"before": "running", "after": "cool_off", "comment": null}');
INSERT INTO public.audit_entries VALUES (14, 6, 1799181656956996, 'token:VARIANTRY_ADMIN_TOKEN', 'created', '{"settings": {"name": "decided", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}}');
INSERT INTO public.audit_entries VALUES (15, 6, 1799181657066003, 'token:VARIANTRY_ADMIN_TOKEN', 'proposal_approved', '{"proposal_id": 10, "batch": 1, "batch_size": 100, "proposed_batch_size": 100, "edits": [], "comment": null}');
INSERT INTO public.audit_entries VALUES (16, 6, 1799181657176962, 'token:VARIANTRY_ADMIN_TOKEN', 'cool_off_started', '{"before": "running", "after": "cool_off", "comment": null}');
INSERT INTO public.audit_entries VALUES (17, 6, 1799181657333163, 'token:VARIANTRY_ADMIN_TOKEN', 'decided', '{"before": "cool_off", "after": "decided", "proposal_id": 11, "winners": [{"segment": {}, "variant": "new", "recommended": false}], "comment": null}');
INSERT INTO public.audit_entries VALUES (18, 7, 1799181657407581, 'token:VARIANTRY_ADMIN_TOKEN', 'created', '{"settings": {"name": "stopped", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}}');
INSERT INTO public.audit_entries VALUES (19, 7, 1799181657491168, 'token:VARIANTRY_ADMIN_TOKEN', 'proposal_approved', '{"proposal_id": 12, "batch": 1, "batch_size": 100, "proposed_batch_size": 100, "edits": [], "comment": null}');
INSERT INTO public.audit_entries VALUES (20, 7, 1799181657602830, 'token:VARIANTRY_ADMIN_TOKEN', 'cool_off_started', '{"before": "running", "after": "cool_off", "comment": null}');
INSERT INTO public.audit_entries VALUES (21, 7, 1799181657817745, 'token:VARIANTRY_ADMIN_TOKEN', 'stopped', '{"before": "cool_off", "after": "stopped", "comment": null}');
INSERT INTO public.batch_policies VALUES (1, 1, 1, 1799181650416372, 'token:VARIANTRY_ADMIN_TOKEN', 40, '\x78018b8e36d033d501e2581dbcac5800c4ed0965', NULL);
INSERT INTO public.batch_policies VALUES (1, 2, 3, 1799181651320893, 'token:VARIANTRY_ADMIN_TOKEN', 10, '\x78018b8e36d033d231d0b388d5c1cb8a0500c4bd0965', NULL);
INSERT INTO public.batch_policies VALUES (2, 1, 5, 1799181655764814, 'automatic approval', 100, '\x78018b8e36d033d501e2d85800107b02c3', NULL);
INSERT INTO public.batch_policies VALUES (3, 1, 6, 1799181655936990, 'token:VARIANTRY_ADMIN_TOKEN', 100, '\x78018b8e36d033d501e2581d382b1600368504f9', '\x78018bae56ca4b2d57b2aa562a4fcc2c01d1b9a989794a5646267a063a4ac5c98939a9408e859e456d6dad0e096a6301de671b75');
INSERT INTO public.batch_policies VALUES (5, 1, 8, 1799181656542351, 'token:VARIANTRY_ADMIN_TOKEN', 100, '\x78018b8e36d033d501e2d85800107b02c3', NULL);
INSERT INTO public.batch_policies VALUES (6, 1, 10, 1799181657065901, 'token:VARIANTRY_ADMIN_TOKEN', 100, '\x78018b8e36d033d501e2d85800107b02c3', NULL);
INSERT INTO public.batch_policies VALUES (7, 1, 12, 1799181657491040, 'token:VARIANTRY_ADMIN_TOKEN', 100, '\x78018b8e36d033d501e2d85800107b02c3', NULL);
INSERT INTO public.experiments VALUES (1, 1, 'running', 1799181650295991, '{"name": "Kredite \\N", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {"customer": {"values": ["public", "gov"]}, "amount": {"bins": [1000.0]}}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "metrics": {"Kosten in \u20ac": {"better": "lower", "weight": 0.0, "history": null, "guardrail": true, "wait": null}}, "engine": null, "follows": null}', 447557286348890, 1, NULL, '[100.0, 105.0, 110.0, 115.0, 120.0, 125.0, 130.0, 135.0, 140.0, 145.0, 150.0, 155.0, 160.0, 165.0, 170.0, 175.0, 180.0, 185.0, 190.0, 195.0, 200.0]', 2, true, NULL, NULL, 1799181650296021);
INSERT INTO public.experiments VALUES (2, 2, 'running', 1799181655690620, '{"name": "triage", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "automatic", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}', 367612836025825, NULL, NULL, '[100.0, 105.0, 110.0, 115.0, 120.0, 125.0, 130.0, 135.0, 140.0, 145.0, 150.0, 155.0, 160.0, 165.0, 170.0, 175.0, 180.0, 185.0, 190.0, 195.0, 200.0]', 1, true, NULL, NULL, 1799181655690704);
INSERT INTO public.experiments VALUES (3, 3, 'running', 1799181655823272, '{"name": "review", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null, "parameters": {"wait": {"min": 1.0, "max": 72.0, "initial": 24.0}}}], "default_variant": "old", "context": {"previous_variant": {"values": ["old", "new"]}}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": "triage"}', 1280228798503518, NULL, NULL, '[100.0, 105.0, 110.0, 115.0, 120.0, 125.0, 130.0, 135.0, 140.0, 145.0, 150.0, 155.0, 160.0, 165.0, 170.0, 175.0, 180.0, 185.0, 190.0, 195.0, 200.0]', 1, true, NULL, NULL, 1799181655823289);
INSERT INTO public.experiments VALUES (4, 4, 'running', 1799181656380938, '{"name": "observing", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}', 3610039071251975, NULL, 5, NULL, 0, false, NULL, NULL, 1799181656380953);
INSERT INTO public.experiments VALUES (5, 5, 'cool_off', 1799181656464856, '{"name": "cooling", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}', 3729081321743404, NULL, NULL, '[100.0, 105.0, 110.0, 115.0, 120.0, 125.0, 130.0, 135.0, 140.0, 145.0, 150.0, 155.0, 160.0, 165.0, 170.0, 175.0, 180.0, 185.0, 190.0, 195.0, 200.0]', 1, false, NULL, NULL, 1799181656773658);
INSERT INTO public.experiments VALUES (6, 6, 'decided', 1799181656954783, '{"name": "decided", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}', 468119349706412, NULL, NULL, '[100.0, 105.0, 110.0, 115.0, 120.0, 125.0, 130.0, 135.0, 140.0, 145.0, 150.0, 155.0, 160.0, 165.0, 170.0, 175.0, 180.0, 185.0, 190.0, 195.0, 200.0]', 1, false, '[1]', NULL, NULL);
INSERT INTO public.experiments VALUES (7, 7, 'stopped', 1799181657406532, '{"name": "stopped", "variants": [{"key": "old", "definition": null}, {"key": "new", "definition": null}], "default_variant": "old", "context": {}, "batch_size": 100, "approval": "manual", "goal": "lose_least", "guardrails": true, "reward": {"steps": 20, "upper": 0.8, "lower": 0.2}, "engine": null, "follows": null}', 1740373781007825, NULL, NULL, '[100.0, 105.0, 110.0, 115.0, 120.0, 125.0, 130.0, 135.0, 140.0, 145.0, 150.0, 155.0, 160.0, 165.0, 170.0, 175.0, 180.0, 185.0, 190.0, 195.0, 200.0]', 1, false, NULL, NULL, NULL);
INSERT INTO public.histories VALUES (1, 1799181650024943, '{"cases": 101, "open_cases": 0, "durations": {"min": 100.0, "median": 150.0, "mean": 150.0, "max": 200.0}, "interarrival": null, "format": "list", "layout": "durations", "rows": 101, "columns": {"case": null, "times": [], "duration": "duration_seconds", "unit": "seconds", "status": null}, "skipped": [], "notes": [], "attributes": []}', '\x504b03042d000000000000002100dda47127ffffffffffffffff0d0014006475726174696f6e732e6e707901001000a803000000000000a803000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a20283130312c292c207d202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a0000000000005940000000000040594000000000008059400000000000c059400000000000005a400000000000405a400000000000805a400000000000c05a400000000000005b400000000000405b400000000000805b400000000000c05b400000000000005c400000000000405c400000000000805c400000000000c05c400000000000005d400000000000405d400000000000805d400000000000c05d400000000000005e400000000000405e400000000000805e400000000000c05e400000000000005f400000000000405f400000000000805f400000000000c05f40000000000000604000000000002060400000000000406040000000000060604000000000008060400000000000a060400000000000c060400000000000e06040000000000000614000000000002061400000000000406140000000000060614000000000008061400000000000a061400000000000c061400000000000e06140000000000000624000000000002062400000000000406240000000000060624000000000008062400000000000a062400000000000c062400000000000e06240000000000000634000000000002063400000000000406340000000000060634000000000008063400000000000a063400000000000c063400000000000e06340000000000000644000000000002064400000000000406440000000000060644000000000008064400000000000a064400000000000c064400000000000e06440000000000000654000000000002065400000000000406540000000000060654000000000008065400000000000a065400000000000c065400000000000e06540000000000000664000000000002066400000000000406640000000000060664000000000008066400000000000a066400000000000c066400000000000e06640000000000000674000000000002067400000000000406740000000000060674000000000008067400000000000a067400000000000c067400000000000e06740000000000000684000000000002068400000000000406840000000000060684000000000008068400000000000a068400000000000c068400000000000e068400000000000006940504b03042d0000000000000021007de15a2bffffffffffffffff0c00140066696e69736865642e6e707901001000e500000000000000e500000000000000934e554d5059010076007b276465736372273a20277c6231272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a20283130312c292c207d202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a0101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101504b01022d032d000000000000002100dda47127a8030000a80300000d00000000000000000000008001000000006475726174696f6e732e6e7079504b01022d032d0000000000000021007de15a2be5000000e50000000c00000000000000000000008001e703000066696e69736865642e6e7079504b05060000000002000200750000000a0500000000');
INSERT INTO public.instances VALUES (41, 1, 'case-40', 1, 0, 0, 0, 1, 'no_batch', NULL, NULL, NULL, 946684840000000, 946685020000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (34, 1, 'case-33', 1, 1, 2, 1, 0.5, 'batch', NULL, NULL, NULL, 946684833000000, 946684943000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (29, 1, 'case-28', 1, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684828000000, 946684938000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (37, 1, 'case-36', 1, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684836000000, 946684946000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (20, 1, 'case-19', 1, 1, 2, 0, 0.5, 'batch', NULL, NULL, NULL, 946684819000000, 946684999000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (31, 1, 'case-30', 1, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684830000000, 946684940000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (8, 1, 'case-7', 1, 1, 2, 1, 0.5, 'batch', NULL, NULL, NULL, 946684807000000, 946684917000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (15, 1, 'case-14', 1, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684814000000, 946684994000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (16, 1, 'case-15', 1, 1, 2, 1, 0.5, 'batch', NULL, NULL, NULL, 946684815000000, 946684925000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (13, 1, 'case-12', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684812000000, 946684992000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (27, 1, 'case-26', 1, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684826000000, 946685006000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (26, 1, 'case-25', 1, 1, 2, 0, 0.5, 'batch', NULL, NULL, NULL, 946684825000000, 946685005000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (11, 1, 'case-10', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684810000000, 946684990000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (30, 1, 'case-29', 1, 1, 3, 1, 0.5, 'batch', NULL, NULL, NULL, 946684829000000, 946684939000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (39, 1, 'case-38', 1, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684838000000, 946685018000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (3, 1, 'case-2', 1, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684802000000, 946684982000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (22, 1, 'case-21', 1, 1, 2, 0, 0.5, 'batch', NULL, NULL, NULL, 946684821000000, 946685001000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (40, 1, 'case-39', 1, 1, 2, 0, 0.5, 'batch', NULL, NULL, NULL, 946684839000000, 946685019000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (7, 1, 'case-6', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684806000000, 946684986000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (10, 1, 'case-9', 1, 1, 2, 1, 0.5, 'batch', NULL, NULL, NULL, 946684809000000, 946684919000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (23, 1, 'case-22', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684822000000, 946685002000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (9, 1, 'case-8', 1, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684808000000, 946684988000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (12, 1, 'case-11', 1, 1, 3, 0, 0.5, 'batch', NULL, NULL, NULL, 946684811000000, 946684991000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (33, 1, 'case-32', 1, 1, 1, 1, 0.5, 'batch', NULL, NULL, NULL, 946684832000000, 946684942000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (24, 1, 'case-23', 1, 1, 3, 1, 0.5, 'batch', NULL, NULL, NULL, 946684823000000, 946684933000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (36, 1, 'case-35', 1, 1, 3, 0, 0.5, 'batch', NULL, NULL, NULL, 946684835000000, 946685015000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (18, 1, 'case-17', 1, 1, 3, 1, 0.5, 'batch', NULL, NULL, NULL, 946684817000000, 946684927000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (6, 1, 'case-5', 1, 1, 3, 1, 0.5, 'batch', NULL, NULL, NULL, 946684805000000, 946684915000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (21, 1, 'case-20', 1, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684820000000, 946685000000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (5, 1, 'case-4', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684804000000, 946684984000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (42, 1, 'case-41', 1, 0, 3, 0, 1, 'no_batch', NULL, NULL, NULL, 946684841000000, 946685021000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (35, 1, 'case-34', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684834000000, 946685014000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (25, 1, 'case-24', 1, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684824000000, 946684934000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (28, 1, 'case-27', 1, 1, 2, 1, 0.5, 'batch', NULL, NULL, NULL, 946684827000000, 946684937000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (32, 1, 'case-31', 1, 1, 2, 0, 0.5, 'batch', NULL, NULL, NULL, 946684831000000, 946685011000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (14, 1, 'case-13', 1, 1, 2, 0, 0.5, 'batch', NULL, NULL, NULL, 946684813000000, 946684993000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (50, 1, 'stranger', 1, 0, NULL, 0, 1, 'unknown_segment', '{"customer": "alien", "amount": null}', NULL, NULL, 946684870000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (65, 3, 'claim-6', 3, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684806000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (66, 3, 'claim-7', 3, 1, 1, 1, 0.5, 'batch', NULL, '{"wait": 18.207212947973876}', '{"wait": {"value": 18.207212947973876, "mean": 24.0, "scale": 28.8, "density": 0.013574771357280756}}', 946684807000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (59, 3, 'claim-0', 3, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684800000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (61, 3, 'claim-2', 3, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684802000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (60, 3, 'claim-1', 3, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684801000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (64, 3, 'claim-5', 3, 1, 1, 1, 0.5, 'batch', NULL, '{"wait": 51.79305383697668}', '{"wait": {"value": 51.79305383697668, "mean": 24.0, "scale": 28.8, "density": 0.008695394755898733}}', 946684805000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (63, 3, 'claim-4', 3, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684804000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (62, 3, 'claim-3', 3, 1, 1, 0, 0.5, 'batch', NULL, NULL, NULL, 946684803000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (75, 5, 'case-5', 5, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684805000000, 946684955000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (72, 5, 'case-2', 5, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684802000000, 946684952000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (74, 5, 'case-4', 5, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684804000000, 946684954000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (70, 5, 'case-0', 5, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684800000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (71, 5, 'case-1', 5, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684801000000, 946684951000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (73, 5, 'case-3', 5, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684803000000, 946684953000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (81, 6, 'case-5', 6, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684805000000, 946684955000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (78, 6, 'case-2', 6, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684802000000, 946684952000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (80, 6, 'case-4', 6, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684804000000, 946684954000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (76, 6, 'case-0', 6, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684800000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (77, 6, 'case-1', 6, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684801000000, 946684951000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (79, 6, 'case-3', 6, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684803000000, 946684953000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (87, 7, 'case-5', 7, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684805000000, 946684955000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (84, 7, 'case-2', 7, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684802000000, 946684952000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (86, 7, 'case-4', 7, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684804000000, 946684954000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (82, 7, 'case-0', 7, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684800000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (19, 1, 'case-18', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684818000000, 946684998000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (38, 1, 'case-37', 1, 1, 2, 1, 0.5, 'batch', NULL, NULL, NULL, 946684837000000, 946684947000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (17, 1, 'case-16', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684816000000, 946684996000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (4, 1, 'case-3', 1, 1, 2, 0, 0.5, 'batch', NULL, NULL, NULL, 946684803000000, 946684983000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (1, 1, 'case-0', 1, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684800000000, 946684980000000, 'completed', '{"Kosten in \u20ac": 0.30000000000000004}', NULL);
INSERT INTO public.instances VALUES (44, 1, 'case-51', 1, 2, 2, 0, 0.2, 'batch', NULL, NULL, NULL, 946684851000000, 946684971000000, 'cancelled', NULL, NULL);
INSERT INTO public.instances VALUES (43, 1, 'case-50', 1, 2, 1, 1, 0.8, 'batch', NULL, NULL, NULL, 946684850000000, 946684970000000, 'failed', NULL, NULL);
INSERT INTO public.instances VALUES (45, 1, 'case-52', 1, 2, 0, 1, 0.8, 'batch', NULL, NULL, NULL, 946684852000000, 946684972000000, 'void', NULL, NULL);
INSERT INTO public.instances VALUES (46, 1, 'case-60', 1, 2, 0, 1, 0.8, 'batch', NULL, NULL, NULL, 946684860000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (47, 1, 'case-61', 1, 2, 2, 1, 0.8, 'batch', NULL, NULL, NULL, 946684861000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (48, 1, 'case-62', 1, 2, 1, 0, 0.2, 'batch', NULL, NULL, NULL, 946684862000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (49, 1, 'case-63', 1, 2, 2, 1, 0.8, 'batch', NULL, NULL, NULL, 946684863000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (57, 2, 'claim-6', 2, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684806000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (58, 2, 'claim-7', 2, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684807000000, NULL, NULL, NULL, NULL);
INSERT INTO public.instances VALUES (51, 2, 'claim-0', 2, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684800000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (53, 2, 'claim-2', 2, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684802000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (52, 2, 'claim-1', 2, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684801000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (56, 2, 'claim-5', 2, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684805000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (55, 2, 'claim-4', 2, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684804000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (54, 2, 'claim-3', 2, 1, 0, 1, 0.5, 'batch', NULL, NULL, NULL, 946684803000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (67, 4, 'case-0', 4, 0, 0, 0, 1, 'observing', NULL, NULL, NULL, 946684800000000, 946684950000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (68, 4, 'case-1', 4, 0, 0, 0, 1, 'observing', NULL, NULL, NULL, 946684801000000, 946684951000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (69, 4, 'case-2', 4, 0, 0, 0, 1, 'observing', NULL, NULL, NULL, 946684802000000, 946684952000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (83, 7, 'case-1', 7, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684801000000, 946684951000000, 'completed', NULL, NULL);
INSERT INTO public.instances VALUES (85, 7, 'case-3', 7, 1, 0, 0, 0.5, 'batch', NULL, NULL, NULL, 946684803000000, 946684953000000, 'completed', NULL, NULL);
INSERT INTO public.learning_runs VALUES (1, 1, 'succeeded', 'token:VARIANTRY_ADMIN_TOKEN', 1799181650968506, 1799181651087620, 946685800000000, 447557286348971, 81, 2, NULL);
INSERT INTO public.learning_runs VALUES (2, 1, 'succeeded', 'token:VARIANTRY_ADMIN_TOKEN', 1799181651168981, 1799181651275047, 946685800000000, 447557286348971, 81, 3, NULL);
INSERT INTO public.learning_runs VALUES (3, 1, 'succeeded', 'token:VARIANTRY_ADMIN_TOKEN', 1799181655219506, 1799181655459363, 946685800000000, 447557286348982, 92, 4, NULL);
INSERT INTO public.learning_runs VALUES (4, 3, 'succeeded', 'token:VARIANTRY_ADMIN_TOKEN', 1799181656215292, 1799181656346020, 946685800000000, 1280228798503532, 14, 7, NULL);
INSERT INTO public.learning_runs VALUES (5, 5, 'succeeded', 'token:VARIANTRY_ADMIN_TOKEN', 1799181656837869, 1799181656926090, 946685800000000, 3729081321743416, 12, 9, NULL);
INSERT INTO public.learning_runs VALUES (6, 6, 'succeeded', 'token:VARIANTRY_ADMIN_TOKEN', 1799181657229421, 1799181657303582, 946685800000000, 468119349706424, 12, 11, NULL);
INSERT INTO public.learning_runs VALUES (7, 7, 'succeeded', 'token:VARIANTRY_ADMIN_TOKEN', 1799181657668611, 1799181657778688, 946685800000000, 1740373781007837, 12, 13, NULL);
INSERT INTO public.links VALUES (3, 3, 2, 0);
INSERT INTO public.people VALUES (1, 'owner', 'owner', 'admin', 'scrypt:32768:8:1$Gx6KTQhQ5AD38QMw$fb3228645cacbf5f5e8dbc854ca71715263b5f0b5835994ea304f26e223c3da98605bb2e618ac94f0d81e9f2864cc1fe7fb217be368919a77ae15d3caec29944', 1799181663590781);
INSERT INTO public.processes VALUES (1, 'loans', 7, 0);
INSERT INTO public.processes VALUES (2, 'triage', 2, 0);
INSERT INTO public.processes VALUES (3, 'review', 4, 1);
INSERT INTO public.processes VALUES (4, 'observing', 1, 0);
INSERT INTO public.processes VALUES (5, 'cooling', 4, 0);
INSERT INTO public.processes VALUES (6, 'decided', 5, 0);
INSERT INTO public.processes VALUES (7, 'stopped', 5, 0);
INSERT INTO public.processes VALUES (8, 'deleted', 7, 0);
INSERT INTO public.proposals VALUES (1, 1, 'batch', 'approved', 1799181650331383, 1799181650329320, 0, 0, 100, '\x7801ed584b8ee33610bd8aa075a1207e45f61502e40246a3c1b6d9b6009972f47167d0f026e7c9a972921429c9a627c06436e395bd30e412abead5ab7a22e5afd2b56db77563d385f265f3550e7e7ff4612c5fbecaed348cddd1f7e54b799adedb665b42e98edd14ef9653d8f9be6055559517284f7df7eede9bb6191b3f44dfaedd952f152a2883ff4c57b4eab30921860b53db42d9fb6d77a45c3b4f4b930394db2e7c343b1fb63efa48ab28fef523a1f47f9e5a1716b4e5ef5db175831f8a833bfba29f42f1cd8f500c5de1cfbeff569c5ddfb830167b3f0e850b85ff63726d311c5cef916af1e735d58297aa1f5d3f463c15e19b4268c23e5d7fb8a65dcc47efc25bef3f5d4fcbd64ae2afb7b6a34aef2c87667f584d47bf23306fbba95fe0cf2b4fb6fa8f6d6c8efe6da09aae198e7eec9b6d62f6b76e187d289a50fcf3d7df91ea08684d9241c873f7fed4cd75c5a4176ac5d8bb1d713c63f868dd9e626f5ee9466ad79308e2e8e7b5105550747d71ec7aff2bd5702787a71ae2f03fd5f088c7c20fd4b0efce0fdf160ccff785a7109e4278d4fef8f34278cc9ea02a4147ace7a9e8b90f3ce47878b9bcd229def5f15c9c0e8ce9e4bfeffd908ea66e1f0fff9b0a2b10282a5519594b556b5e330e1a35ab98b6d232c595e4122c2e97a2e6c6309a642690f34a0863cdec6e80694ccbd7351a98c5e5ee121cb840f256565c9d816b94b2d2756df59c5603b7b8a261464bc94008fc0ea4d0781f4882b0b884589083e4b8469d4d2035528d29ea9c5381b43857be580d288ea9ca15a705a531f3219c1294a5b79e99a05431f1c6f15a44bc254093db3d939abcee8badc92b075443ad317712066a8b37c622116038c666dd40815198d15a293016f9da8b5409588ed4cecc0656e1adf33118588b59514c50172b8ecb6ccce96a32294cc3b2e6a7ee5716f3c2684418c72c17e78c4c0ab34e4bcbc964709da1d474018c739cc76c6900c5e20ad76ea4912358dce075faa227c112e4f8dd500a72bc9b6e26c82f1b420b8cc62463526b422515de3125c9647099fe1909a1a241c9d3d5844a29cc54514b42a50cd21067e49054185ee51539a2555a6114db95b1282883f75a6135c328883516b05a61a654722693c1ab98537f801986377dc5d12493c28c165a472683373d474649c00c6fcf0151536f68622a7ab47c34a1190ef1b577939e22e9f5f4f9d5c20f3978852759ff43d18dc0571ab377376e0f69ab5a7f5cffd0d99025fffb85f6b2cbe55f25b51348');
INSERT INTO public.proposals VALUES (2, 1, 'batch', 'rejected', 1799181651083597, 946685800000000, 1, 81, 100, '\x7801ed58eb6ae338147e1561987fe2a0ab25759f60d94728a5b889929871ec603bed0e43ffecf3ec53ed93ec273b173b9d61c25ca01d6a08b1e573d377cef92ce973565455b328fab2a9b39bdbcf5917d7db58f7d9cde76cb1effa661bdbec26dbed1faa7291f1acd836fbf436dbd7cbd8322984c89e79b66b9b87e2a1accabe8c5dd26daa65762348f1ac8e4fe9ce43eaa9aceb64aede5715cfdab868b6f0b58c101dc478b668ea55b98cf522269d30bf3ccfe2dfbbaaa80fd1261d5676acd8c46249eccf3e3d348f082b840fac2a3fc6ea13eb1bf61059bf89f8eb7ace9e36e5629304eba6679f62cf107ab3e2aca8976c1dfb8e79f181352b966c2f8a2e7634dc16eba2acbb9e615e374cb26d5963eeac63aba2ebe170875f92fe03fe1ab6826e1b774d0b7330f55703999a41e5bf7ffea564827d8c71d731055740b3ac5839c4bea862d122d6a29febb06513c78011217b6ada2e1272111f8f501df046f6faa2ed139e01f8eeebbaacd7009267aba2acd2306eb7b1a8efdbf854b46386fc1ce49497f4eebe6a86bc49a58273c223d1de5aaddd496053ae37294bc63a0121093bd298dc2617cb124e96fbf69029e905c1f52e8897837db98df75df1388497a4b6b16fcbc5504533e45259a5e0934f8d70a697e1d910ef58596364c72a4b79188dcb8beb1935d9b7c512c5360aafaa620dc7b7777831d4ed0451b8b80e51274f101d30d4dac8e00d82964119ab4fefc740e538eb4bcce497301b07a798e561de2748d0b7111ca77b0564628251f623758f7a3da30ba3d7334de218d6b46cdbb4f19d6b5e21d7e4d776864aac346317a103182357e80ce5b55032d91a258ef4628db0da68178277320ff808fc6a7af9aee6f83681245ab88a925f1208587186ca8f318603b14c2ff0d15b668c75f3f8be3079330b93b47eb8aa0bbe4016ce2a7005d61bca26b60015ccba429015c6812aac51ce802cde2e575c8dd24bae30618e525ab7cc19156b90294a20e5978c7ae5e2e3924ac071bf1195bcaf3c5ef92e07dbcbef26938bb6f8ca27f5e76e5c7ed1cae2b56e4d123bbc0942b8c3d944d1a6ddf2b0fb1bce33d66dec864d68b14e471ab7692e1a1b4f2b3ce8d3ba5c39a9784eb91458969a2041bb46198eedd878ab9df25e6acba526a584d63ee0a395d43d97390de247999ccb4087b707e35c6982b60dfaa4cc554ec688dcb9908f6e73ae021da3913e374672ade922489dd3dc90e13ad0c1c421726e141dad8e43dce484390e56479f969b40e3cc0fa39e5b45c32c8f71066e739ae8204ec36da02340c38c819ba2d324d22bcd73a8cd91c4cef662b20e5ad3801c77394d95b4e72ed019b10404f78a52b2ce41716f6902abb0dc0752c75c0c33e14111d23919e3c1d239f3c9180f8166a94616854ae72167770e43962603b943f645a06916512252d1c497521243962699364161c8d3b18686a46b8ee3191acbec9000d852968ed9184a0e61294fa7ea4b9a084b43f1a228351467d52d35f4264518b844994c90cc7344652ccd903218f274a8fe311244854299ba7388ca5a9a7405966c18f284229e80835691746aaf8411a4724ba9d94e88a586f234ef15e924a58638dae2d2599a742a9431e4e9d4cc437d70e9259dfb2b9526862c4d60811c863c9dfb39218a069674e601ed901b548c00b5accabaec36e908ea766091c424bfe32f7d422f7e77fcd5ccf822b2cb487fd6f31d12fe50f48bcdf0d190c7a7d3896b2a016c6d04886cba07172a294ecff540092892e7e7ff01c0f8df38');
INSERT INTO public.proposals VALUES (6, 3, 'batch', 'approved', 1799181655866600, 1799181655862240, 0, 0, 100, '\x7801ed57cb8eea3810fd152beb52297ec6e623ee6a76a885dcc140a490f42401e6aac5bf4fd949c0f44873358b595ca959a0a4e22a9f3a758e039f856fdbbef653d377c566fb598ce1780edd546c3e8b8f215c9bfe32eeae7e687c8c157dbb2fee404ffa77ffdeb4cdd484312e8df14d891a8a2edcd215adba355d178662d35dda168a21d4fd994aef032d4d0950d47d7768f6a1ab43cc51d696d9474111fefa687db7802b7ef4acf66318d9c95f031b2e1dfb19266063cfc2350c3fd902931dc33432dfb1f0e7c5b76c3cf9216041c5aeeb560b5e6a76f2c314f19484efd2754d774cd707dfb44bf81c7cb71bc2cd0fb46ced24deedda9e3a7d899c9ae3690d9dc39e38dbed2fc3027f5ef9e1ca7fc4a6e61c7623f5f4d8e1d0fa23f1ba7d231613a1bf03d4a80b3ff87398c29044b120bff926c92932596c8442227bac7d4b331716edfd4e8943183ffa8e661bc5f425ef55047ff43d3b84db57254ca7d00cacee2fc318d8d4b329b42dbb9dfcc4e80929a3bd04b6efc398847038849a2025bdbe8771ca4799eef341fee7d9534377f89591628f91b0ffc748d58b9164f5eda46f2791b17e4727bdd17bc40ff1644e0762b2cc918e8b7452f8633c31b6251d291265a94bab2aa52b232a2ec0a0e125374e39ae85564281c3e55256c25a2e3570894294525a67e7740bdc605abeae31c01d2e4f97e2202452b676f2910cc2a052a5a92a67e66d0d08872b1a6e8d521ca4c42f20a5c1d7420aa4c3a5c4821c94c0b5ea1c0265907a4c55e73d35288773e74bd4821698ba5c713ad006b31cc2a9403b5c094a1d136f021f4dc447120ca5bd326928ebb5d98ab27240155406f32469a172f8642c120156601cd61314588d19ada506eb50acb3489d801348e3cc62e0343e271f8b8173384f7d5946532c052eda98b7ab28a4318965dd9fa65f3acc1b23897081d95e42700a69cc26ad9ca090c5554369e812b81038cb6c1900d5121ad76924c911acf80ecc330996a4c42fa29494f8a26e2e292f13a1034e32c998348650298d2f4c290a595cd43f23215424947cbb8a50698d992b2a45a8b4451271460e5985e3c35e91235a653446b33d188b86b2f8ea155e718c86586b01af34664ea5640a597c9839cd07b8e5f8f4579426853466b4d03a0a597cfa39ce820cccf1790ec88a66438a29e96839345d339ee20faf6d3a45d28fb4efaf16fe958337f826eb17143d097c2399bdfba93ea557d57af3f84bb1a548fe0780de65f7fbdf2fa6273b');
INSERT INTO public.proposals VALUES (7, 3, 'batch', 'open', 1799181656344028, 946685800000000, 1, 14, 100, '\x7801ed57cb6ee33810fc1541c0dc7a09be1ff9883ded2d0802c6a66d6165299094640741fe7d8b9465d9196c9259600f0bcc2189dd225bd5d5554de6b58e6ddb6fe2d4f45d7d73fb5a8f697f4cdd54dfbcd68f437a6efaa7f1fe390e4dccb1ba6fb7f51be149ff101f9ab6999a34e6a5397ec399e752281f8251c108eb25d55d7ac90f4470de0aceb5e5da2be12d92bc345d9786faa67b6a5baa87b4e98f78f3362153c947f5a6ef76cd36759b947368a5bc90da7b29a4b59eeaf4d7631bbb13f4faf7be3ae1ac9ab1dab4290eedf72a1e52dc56dfd3c42a40c94f8cfb56b5cd9f090fa7be7a48d57448f8334e55ecb6d53e4d6325f9b7aadf950d9b38a691d578d9f382e4542da89ae23065b8a87378eabaa6db0327d5bbd8b4398c8fc714bbfb21bdc4a1f0a3bdc995e6aff76d5f98c1a253e0d0ec0ff58d6065db1684df6f9f86537542fb1c7f0cfc3268780e4ecd31dd8ff1b9bc3207766ddca32bb77720b9f07f01158fbf0275e9c98af42a32439d43c7f40eeb1cbe863ac72e91ce91156a56551ce2314d6928923a217f894d116366124ceb5ce0b8892d24213df36f6fd838a4f1b1efd0a82cc577fbae45f247df573be8a0b4b53a80b40a7464093443b5e99f86117ae8ab29b56df572885311c7736c9f52b5ed4f42d8edd20690383352f21094b4413ba50d5a9b653437762eaf7cbf246b91c2fcf852095791750bea7ba3cf5c994bcefcfd832b83b5c10568cf79139c04cec211c4a31497dc082d85e6d269af91e5e76d69045c0f477289d758fdaf8d693f35a6fa395f02ca59ece2235f2af7a92f3973816be19c10da5a2da5cdee7e27fd6c5364fa4cfbc5b6abf47f74e9e540f910786ee6a58a4ae62fcd13f3e33c99257869d2df207096b959c1fef2e97c5a95c978edd33b98270ef91828d3b718728fd954c652dce7f1749b1b242cf3da70af9d36ce4a272429c56ce002932408238d969a30dc8d2a9f9593dec361641d531ea6f5c12b8e0486bc66322f3f2dc10c121c2788cb4f97f4248463486b30aa64d91d4828cd9ce5d6c1b0389785236104b37cc683f3596bc0f4ec0a26096f980c6b1eaf4972c9844686337492c2b3904ffb738ca4320cc77ec95b5eea491ac96ca97e8e3ac21cc548156a018ae4de320c16ad17a0a4b86252cc14959a4949506a4a11330405322dbb22939451cce973b55848ca81dfb02272a4bcc31de35c073093e6e0d7cfa465ca0561543281962d1b3d690576dd89d9bc88b4d1cc8bb969a51845da815dbbb62958c2458619be4820e743cb0dbb6c392212f4869526c2cd8a71bd02f0640cb8f54b236d30649c644e15cdcc5c92f1a0765da203a1f70cb259754240c7a485ce16fec96a5cdcc4221af48fac01b366165f96978724156e7dab243541c7cce228592a93e438880de7bc2a90c3398e3d6b67c969f0eacf3246839cc195e7a20841ce81577756bf76e482604e2c76c02bc973b00ae04baf25796998e6275be10501a691ecd23496702eb272942fad26ef0c0bfa42793e80547ff6a77214301b2dcefda53b868204a92747651d490a5a3125cf5c8840c182547b32707e40c139c6c5627ce514e152c1bcc538d9355d331ef2c5eeb64c8e3c3d3efec10dd960c9af3fff190577f4c556e43efcff7ff2a5e00e527c88d3e6508e30b17c3bff6393c5a98508b0825b7ed3b2f1ea3ea10506d1dbdbdf525bdd3b');
INSERT INTO public.proposals VALUES (8, 5, 'batch', 'approved', 1799181656496925, 1799181656491039, 0, 0, 100, '\x7801ed55db6edb300cfd15c3cf0461dda57ec47e202802355112038edcd94ebba2c8bf8f92ed44e980ed7940f310d8342f878787d267edbbaedff9a9ed63fdb4f9acc7703c8738d54f9f57a85f87fec5bfb45d3bb5612453dd77fbfaa94105750ceff989bcdedb18c3503fc54bd7413d845d7fa614fb40ae3900ea5d1f0fed3ec45d4831d2e8a6f8090375f8f5daf9b8a0a87ff4d5ce8f61ac4efe2d54c325561f61826aecabf016868feacd0fad8f53750cd358f958859f17df55e3c90f016b4af6b6d65a005357931fa604a821809718db78cccf07df768bf91c7cdc0ee1dd0fe4b6b692deb65d4fad3e584eedf1b49ace614f60b6fbcbb0c09f3d5f5df3876d6acf613b524fb70a87ce1f89d8cd33d19819fd1fa05eafcf34743f241633f82c94e310c6ac117f4c5ad934d88040d1a8c64a2395d1dc300e1a356b9876d231c595e4121c2e8fc2706b9950c00472de08619d9dc32d308dd97df5d1c01c2e5f97e4c00552b472e2160c5ca3948d36c6e9b9ac06ee7045c3ac96928110f805a4d0f898488270b8a4589083e4b8669d4d2035528f39eb5c5381743877be582d288eb9cb15a703a5b188219c1294c395a0dc31f1c6f1d644fa244053d823939aa21e9b351455023260349641c2827178672c110196631ad61d14588505ad8d02eb90afb3c89d80e348e32c6ce014de279f928173384f7d71a329361c176dcce50c991466b1acf569fa8dc3b2319208e358d4e29c9149613169e938992cae1aca4317c038c75966cb00281757b84e234b8e60718b37f5a548822528f08b2805053ea89b098a2b44e880914c0a26b5265452e10353924c1617f5cf48081509a52c67089552586c8591844a59241117e4d0aa30bcad57e288bcb4c2b46c37c6d242597cdc156618a685587301330a8b4da56032593abdcb8101b30ceffb95a4492685052d34473259bcef73ca400bccf07e0e0843b321c53474b41cdad88ea774486ef229920fd4efbf0efecac1337c93f50f8aee043e93cc5efcb43be5ab6a7db95dff1bb2949735dd65d7eb6fe592a0f6');
INSERT INTO public.proposals VALUES (9, 5, 'final', 'open', 1799181656924762, 946685800000000, 1, 12, 100, '\x7801e556db8eda400cfd952852df2c6bee17fa0995fa0308a10003440dc92ac92ead56fc7b3d930486eddbaa2f55254089676c1f1f1fcff05e564dd3edabb1eeda72b57e2f8770ba84762c57ef37285ffa6e57edeaa61eeb3090a9ec9a43b9e2c8a06cc3b55c3164b4eb5ab76de8cb55fbda3450f661df5d28c421d0d6e400e5be6b8ff521b4fb107d0c135e29ae85775e700365f8f9d254ed8ca1fc16c24b4189b0f8de15dd780e7df156f575d58ec5b91a8ae1dc5ddba21e87d01c8bb12b76813ee318faafd1a9a887c2b02f4553ff08cdaf799d62d09e61c49272bd2d40e66aa8e4b1eac7885610fad7b6addb13c184f258d54d34d3e32554edb60fd7aa8fefa86cac33be6d9b6ee2e16e38d7a7f3ccd1251c08f6f6f0dacfb5714d8c11ad9efd691ceb4bd80ed55bca18771d9bea44a4af374471623b43aa3e8f940be1bcd2c64bc99c95fc51ca849ca1e39633ad2433c673615c2cffef1472bb6d482e551f294ea525899dfa30247555a7a8b275e448a2649a396595b646582ec0a0e18c1baf3c29472ba1c0e3fc28ad708e4b0d5ca2104c4ae7dde4ee801b4cdb973d06b8c779750e0e4222796b2fefce200c2ac58cb5de4c690d088f0b1aee0c0918a4c40f20a5c1e7400aa4c739c48c1c94c025ea640265906a4c51a79c1a94c7a9f2d9ea400b4c552e383d6883990fe154a03d2e04a58a893781f722e29204436ecf4c1af27a2ed692570ec88235983b4907d6e383b148043881b1590f50e03466b4320dcea3587a912a012f90da99d9c06b7c743e0603ef71eafabc8dbac804ceda98d25932694c6259f253f799c7bc3092081798e51282934963d669e505991c2e1a4a4d9740738393cce606502ca171e946921cc1120eefea8b9e044b92e307514a727c523797e49789d0032799644c1a43a894c627a614991cceea9f90102a124a9ece122aad319b0a4be717d70e49c41939342a1cefe31539a25d46631cb63b6371a01c3ecf0a1d171807628905dc6acc26959cc9e4e8d4cc1b06dc717ccc579426993466b4501fc9e4f031cf31020d30c7c739202df58614c3e86839d66d3d9ce309ba4ea7483c49feb56fbc5d3ff1ddc07f5731357c578dfb73ba34f8f276bfa6d7ebf48724fe6c68f1c3fd7abbfd06580e1ed3');
INSERT INTO public.proposals VALUES (3, 1, 'batch', 'approved', 1799181651271356, 946685800000000, 1, 81, 100, '\x7801ed58eb6ae338147e1561987fe2a0ab25759f60d94728a5b889929871ec603bed0e43ffecf3ec53ed93ec273b173b9d61c25ca01d6a08b1e573d377cef92ce973565455b328fab2a9b39bdbcf5917d7db58f7d9cde76cb1effa661bdbec26dbed1faa7291f1acd836fbf436dbd7cbd8322984c89e79b66b9b87e2a1accabe8c5dd26daa65762348f1ac8e4fe9ce43eaa9aceb64aede5715cfdab868b6f0b58c101dc478b668ea55b98cf522269d30bf3ccfe2dfbbaaa80fd1261d5676acd8c46249eccf3e3d348f082b840fac2a3fc6ea13eb1bf61059bf89f8eb7ace9e36e5629304eba6679f62cf107ab3e2aca8976c1dfb8e79f181352b966c2f8a2e7634dc16eba2acbb9e615e374cb26d5963eeac63aba2ebe170875f92fe03fe1ab6826e1b774d0b7330f55703999a41e5bf7ffea564827d8c71d731055740b3ac5839c4bea862d122d6a29febb06513c78011217b6ada2e1272111f8f501df046f6faa2ed139e01f8eeebbaacd7009267aba2acd2306eb7b1a8efdbf854b46386fc1ce49497f4eebe6a86bc49a58273c223d1de5aaddd496053ae37294bc63a0121093bd298dc2617cb124e96fbf69029e905c1f52e8897837db98df75df1388497a4b6b16fcbc5504533e45259a5e0934f8d70a697e1d910ef58596364c72a4b79188dcb8beb1935d9b7c512c5360aafaa620dc7b7777831d4ed0451b8b80e51274f101d30d4dac8e00d82964119ab4fefc740e538eb4bcce497301b07a798e561de2748d0b7111ca77b0564628251f623758f7a3da30ba3d7334de218d6b46cdbb4f19d6b5e21d7e4d776864aac346317a103182357e80ce5b55032d91a258ef4628db0da68178277320ff808fc6a7af9aee6f83681245ab88a925f1208587186ca8f318603b14c2ff0d15b668c75f3f8be3079330b93b47eb8aa0bbe4016ce2a7005d61bca26b60015ccba429015c6812aac51ce802cde2e575c8dd24bae30618e525ab7cc19156b90294a20e5978c7ae5e2e3924ac071bf1195bcaf3c5ef92e07dbcbef26938bb6f8ca27f5e76e5c7ed1cae2b56e4d123bbc0942b8c3d944d1a6ddf2b0fb1bce33d66dec864d68b14e471ab7692e1a1b4f2b3ce8d3ba5c39a9784eb91458969a2041bb46198eedd878ab9df25e6acba526a584d63ee0a395d43d97390de247999ccb4087b707e35c6982b60dfaa4cc554ec688dcb9908f6e73ae021da3913e374672ade922489dd3dc90e13ad0c1c421726e141dad8e43dce484390e56479f969b40e3cc0fa39e5b45c32c8f71066e739ae8204ec36da02340c38c819ba2d324d22bcd73a8cd91c4cef662b20e5ad3801c77394d95b4e72ed019b10404f78a52b2ce41716f6902abb0dc0752c75c0c33e14111d23919e3c1d239f3c9180f8166a94616854ae72167770e43962603b943f645a06916512252d1c497521243962699364161c8d3b18686a46b8ee3191acbec9000d852968ed9184a0e61294fa7ea4b9a084b43f1a228351467d52d35f4264518b844994c90cc7344652ccd903218f274a8fe311244854299ba7388ca5a9a7405966c18f284229e80835691746aaf8411a4724ba9d94e88a586f234ef15e924a58638dae2d2599a742a9431e4e9d4cc437d70e9259dfb2b9526862c4d60811c863c9dfb39218a069674e601ed901b548c00b5accabaec36e908ea766091c424bfe32f7d422f7e77fcd5ccf822b2cb487fd6f31d12fe50f48bcdf0d190c7a7d3896b2a016c6d04886cba07172a294ecff540092892e7e7ff01c0f8df38');
INSERT INTO public.proposals VALUES (4, 1, 'batch', 'open', 1799181655453141, 946685800000000, 2, 92, 100, '\x7801ed595b6edb3814dd0a21a07f2cc1f723b382c12c21080ac5a66da1b26448723245919f59cfac6a5632879225cbb19b060dd2660631e044a1f8b8f7dc730f2f99af595e96f522ef8abacaaeaebf666d5c6f63d565575fb3c5beedea6d6cb2ab6cb7bf2d8b4546b37c5befd3db6c5f2d634304e73c7ba0d9aea96ff3dba22cba22b6696c5d2eb32bce24cdaa789f9e3c7add175595a6abf66549b3262eea2dd65a4674edbbd16c5157ab6219ab454c6342b041bac0bdf45a1987c9e29fbb32af0ed6a631a46849be89f99291dfbbf4477d07b342f840cae2732cbf90ae26b791749b885f6d47c9fda6586c52c7aaeec897d811985eaf28c9ab2559c7ae259e7f20f58aa4b917791b5bd63fe6ebbca8da8ec0af2b22c8b6a888b2a4256d59df63c11dbea9f76f58af262b8c6de2ae6e301da6faa36ebb58110cf9e7afbf599a827c8e71d71289a580665192a2b77d51c6bc81ad79773a862ceb38180c0bc97dddb4912116f16e84ea8037a2d7e54d97f00cc0775f5545b50690345be545999af1b88d79f5a989f7793344c887934f8a4b7af7098ea51808298373dc23d0de18a5dcd46153ac37a987368ea393c034426b6bd212cb028b2cf7cd2152c27386a577819f3776c5367e6af3bbdebcd46b1bbba658f42c3a412ed12a199fd6543067fed134ebed1d98355836b22cc561985c3cfa3c80935d932f41b6a1f3aaccd758f8fa062f7adece10855f13a2e229448df5134623884119659de74e4a6e8eaf47088396da2a29c07617b440f0ce211417201cac9e23f83158360786abe7003accf30c04f90cb2ec256900fa1ec1c6a4cf179e2439a46ec8b66ee22b4a8ff7de05a7b4953ae0e939d2f3caaa237bd5311eaab3caa1286f507592388caaf3648e48ed8d135a8e3f53729dc80e17da186d9d0dd01eeb78384f1aeda5f11ed2221cb4e752ca5c529df394e9f3eafba2f34339320c3a32fd5c56b0a94d90cd841ae83d126a65ce419a501b84440cf2f9587c2f2987181ae7d2219c67434094f346716b5f4f3a5ec2e5e74ac7babefbf9054b504e3b1db40a3c24ed7d1b05cb00b7706fb86049f93d4ac79379208d72e799a08391d093209cd55624ea1ef464dc6251a504d01a6a22b117fb7e5b7c9c2897f4e250bacc13e5d70ac61c2888c7b72b3ba3e4194ed238eb9cb70ac22aa43b175594284a4aa1ac54dc3bd9cbd063982ee9c9b9ac7e14cab164c12b496bf61252ffa086fca4da037587d7467a619cd189ec6f4345867a4ff0375c807c6337ed4f15a7c79e74403aad38a6862737d3ff8446e03874494ccf617048f0531894c2f903c76dce711ad1063a7922a42f2b31dc6b4ae7e13cf263fc7c240837b8acc89b747cee8f83fd05c7ba896d7f2acdd7e98ee33af9220cc396235186a23c0b4939a912cc2bec36563a21bcd55a52ed9833fd3387fa06ec4e56310b0536d268a9d278435d6026753f74118206c30cefdf1e66a738bf322d051736e86134858a3385fd8c1bee517918e7a8d00ac23bd8c3950ab032b0132b2515ce305428c789341501c1e5698ad1742ab96560c1ac8d4a2999d712f3fa905615542a0ff792f387463419cd50bbdbc9524d25628f4ec3a0de542abd65062e1dbcf6547109f70637920d12607a7602a6a6202893f6e8af555419dc53f8c9241ea8b2380687c9118db078c970a89830c7a8e0d8cc6a0eae6ba1e0dc882d22832619183ce9c306771cd5da30eba7307184d70a66f9c800ae34463907d766e14453500cb758d38a811a1e186a91196ee00303506328e19ad102ae8dabdb60a8318e896317e9a8718ae10666648aa53816c133f0ec80bfa4966be6cdc41aa9a9959c3977601f6c4f9cb46ccec940ad9170ec486e6aad67468ed30a20062498d623197045441dc7f58c1d59cc85a74e587895787fb087a2c6600215dbc87e499df64c88a941688a420e5ef51cebe96229a660411fb20a0b6066a4c80c64e48c4786387fa4b5a21e0962c391778642dd186ac4313fb9a31e0982bbad316534f5480f3d8541e2ead1233b949df29c6b1a38ea1b3fba8092890689c4e3d3bc3650440137685093555115ed265d435df7c291c4e3f9df20e18116e34f87a1ef4d098f7724de39f1baa9900e3637f43b390bf59a7f122bdf9b1222ef488cbc7847e27f82c40d76f3dbbc5b6cfa43006addf1efe99f6a69879781a346437d22b846316aa00816f7295ca26052b8240cc64055fa5b935e6130c9fc8ae923fe0b944a615c924b54a0cafb87877f01ca232feb');
INSERT INTO public.proposals VALUES (5, 2, 'batch', 'approved', 1799181655752787, 1799181655747478, 0, 0, 100, '\x7801ed55db6edb300cfd15c3cf0461dda57ec47e200802355112038edcd94ebaa2c8bf8f962f513a607b1ed03c0436cdcbe1e1a1f459faa669f77ea8db58be6c3ecb3e9c2e210ee5cbe71dcab7ae7df5af75530f75e8c954b6cda17ca9504119c37b7a22aff73ac6d0952ff1da34507661df5e28c521906b0a8072dfc6637d08711f524ca55cf63350865f6f8d8f3388f2475bec7d1ffae2ec6fa1e8aeb1f80803147d5b845be83e8a9bef6a1f87e21486bef0b1083fafbe29fab3ef029694ecb6949af1525383ef86114f45f8ae31d6f1949e8fbe6e66f325f8b8ebc2bbefc86de9647cdb352d75fa6439d7a7f362ba840381d91daedd0c7ff27c73d51fb6a1be845d4f3dad158e8d3f11af9b2db19808fd1fa0deef5b9ab9ef461613f8a4935317fa24117f1aa5b2a9b00281a2529595462aa3b9611c346a5631eda4638a2bc925389c1f85e1d632a18009e4bc12c23a3b855b601a93fbe2a381399cbfcec9810ba468e5c41a0c5ca3949536c6e9a9ac06ee7041c3ac96928110f805a4d0f89c48827038a7989183e4b8649d4c2035528f29eb5453817438753e5b2d288ea9cb05a703a5318b219c1294c385a0d431f1c6716d62fc244053d833939aa29e9b35149503326034e641c28271f8606c24022cc771580f50601566b4560aac43becc2275028e238d33b38153f898fc980c9cc369eab31b4db1e2386b632a67c8a4308965a94fd3af1ce68d914418c7ac16e78c4c0ab3494bc7c96471d1501aba00c6394e329b0740b9b8c2651a4972048b5b5cd53746122c41815f442928f049dd4c505c2642078c649231a935a1920a9f989264b238ab7f4242a84828793943a894c26c2b8c2454ca22893823875685e1ba5e2347e4a5158ecbb632362e94c5e75d6186e1b8104b2e604661b6a9144c268beb32a7f900b30c1ffb354a934c0a335ac88f4c161ffb3c324a0bccf0710e0843b321c55474b41ceb58f7e7f190dca453241da8df7f0dfc95832d7c93f50f8a1e046e4966af7ed89fd355b5bcacd7ff862cf9654d77d9fdfe1b6e99a128');
INSERT INTO public.proposals VALUES (10, 6, 'batch', 'approved', 1799181656999921, 1799181656986300, 0, 0, 100, '\x7801ed55db8e9b3010fd15c4f36884afd8fb11fd81288abc89932011b30592ed6a957fefd84070b652fb5c69f310c130973367ced89fa56bdb6eefc6a60be5cbe6b31cfce9e2c358be7cdea17cebbb57f7dab4cdd8f8814c65d71eca970a1594c1bfa727f27a6f42f07df912ae6d0b65eff7dd85521c3cb9a60028f75d3836071ff63ec6482b55b5fe2494fed75bebc20ca2fcd1157b37f8a138bb9b2ffa6b283efc08c5d015fee6fb8fe2e6fac685b138f971285c28fccfab6b8be1ec7a8f2525bb2da566bcd4d4e8fa31e2a908df3584269cd2f3d135ed6cbe781776bd7f773db92d9dc4b75ddb51a74f9673733a2fa68b3f1098dde1dacff027cf375bfd611b9b8bdf0dd4d3a3c2b17527e275b3251613a1ff03d4fb7d4b33777d6431814f3a39f57e481271a728954d8515081495aa8caca5aa35af19078d9a554c5b6999e24a720916e7475173639850c004725e0961ac99c20d308dc97df1d1c02cce5fe7e4c00552b4b2e2110c5ca39495ae6baba7b21ab8c5050d335a4a0642e0179042e3732209c2e29c62460e92e392753281d4483da6ac534d05d2e2d4f96c35a038a62e179c1694c62c86704a509676642228754cbc717c34113f09d014f6cca4a6a8e7666b8aca01d5506bcc838481dae2ca5824020cc738ac1514188519ad950263912fb3489d80e548e3cc6c6015ae938fc9c05acc9a6282a658719cb53195abc9a4308965a94fd3af2ce68d914418c7ac16e78c4c0ab3494bcbc96470d1501aba00c6394e329b0740b9b8c2651a4972048b1b7ca82f46122c41815f442928f049dd4c505c26420b8c649231a935a1920a9f9892643238ab7f4242a8482879b99a502985d956d49250298324e28c1c5a15868ff58a1c9197561897edc1585c2883cfbbc26a867121965cc06a85d9a65230990c3e9639cd079861b8ee579426991466b4901f990caefb1c19a50566b89e03a2a6d990622a3a5a8e4d6886733c2437e9144907eaf75f0b7fe5600bdf64fd83a295c02dc9ecd58dfb73baaa9697c7f5bf214b7e59d35d76bfff0613b7a0c5');
INSERT INTO public.proposals VALUES (11, 6, 'final', 'approved', 1799181657302237, 946685800000000, 1, 12, 100, '\x7801e556ed6eab46107d1584d47fa311fbbd9b3e42a5fb025614117b6da362888024b78afcee3dbb808dd37f57fd5355b22d187666cf997366f15759b76dbfafa7a6efcaa7dd5739c6d3257653f9f475a5f26de85febd7a66da6268e08957d7b289f04575476f1b37caab8c2aacfa6ebe2503e75ef6d4be510f7fd05250e114b730295fbbe3b3687d8ed63ca315e392f9cf6d22a6f2a4f65fcf9d6d6dd02a2fc23c6b7023b71f1a32ffae91c87e2a31e9aba9b8a733d16e3b9ffec8a661a637b2ca6be788df84c531c7e4f49453316c6ff56b4cd9fb1fd6b798e1a58334e5c62af8f15c942079ca77a98125c0df8ef5dd77427e0a4f258376d0ae3f212ebee65889ff590ee59bb4434ddbdb47d6e8490d2076d6c50aaf24e89fb8273733aa71c501695d1aab236086941fb120f60f572781f16eac2a0a3687ba8fe199c9a4b7c19eb8f0c28ad3ab6f509a2ec9e214156634344fe3a11545e98cdc0b3daff16d2ebf5197ea987d4e28c3d7bec34c431dbab3e259bed521314ab0aded04e1b67a513922c5b51091b7410461a2d35055e2e9593de0b65482896b252ca073fa77b1296f3f2758d25117879ba1427a918d926a85b3249cb5a57d6b960e76d2dc9c02b1ae1add68294e26f2095e5c7429a54e0a5c4829cb4e4b5ea1c226d191c73d5794f433af0cc7c897a329233cb156720637993039c9a4ce0b5419931fa26f946223d526491f6d8498bac47b20e595b408e9ce56d92f2e402df3b961a415e7212eb0e8abce14d5b2b433eb05cb5c84c2848869c9b1805c377e553310a8167d5976550b192bc7863dece2164389b65dd1fea5781b7c460112179b397940221c31ba5759008795e3d9445578409e7d9668b00a8250daf6a64cb0196f47c735fca042c85c46fa654487c70b750c8db983090804d369db416a8b4e1874e69843c2fee9f9100158cb2ddce019531bc990a87f34b18cf30f1a6391815c1b7f14a3dc22a6b380ddbad6369a03c3fce0a0e364e03b1d622e10c6f2615c908799c9a5bc14878c1f7f94ad644c8f0a62dd01121cff7794e1530c082efe78072d0068ea970b41c9bae19cfe988dce553249d24ffb56f3a707fe1fb4cff3bc610fcb59ef6e7fcd210ebdded35bddbe57f24e9e7190fbfbd40afd7bf018f851f19');
INSERT INTO public.proposals VALUES (12, 7, 'batch', 'approved', 1799181657435663, 1799181657434127, 0, 0, 100, '\x7801ed55db8e9b3010fd15c4f368e43bf67e447f208a226fe22448c46c8164bb5ae5df3b1808ce566a9f2b6d1e2218e672e6cc19fbb3f44dd3eefd50b7b17cd97c967d385d421cca97cf3b946f5dfbea5feba61eead093a96c9b43f9c2504319c37b7a22aff73ac6d0952ff1da34507661df5e28c521906b0a8072dfc6637d08711f520c139aad3f0e65f8f5d6f83883287fb4c5def7a12fcefe168aee1a8b8f3040d1b745b885eea3b8f9aef671284e61e80b1f8bf0f3ea9ba23ffb2e6049c96e4ba9192f3535f86e18f130c2778db18ea7f47cf475339b2fc1c75d17de7d476e4b27e3dbae69a9d327cbb93e9d17d3251c08ccee70ed66f893e79b637fd886fa12763df5f4a8706cfc8978dd6c89c544e8ff00f57edfd2cc7d37b298c0279d9cbad02789f8d328950d43061225d3ccaa4ae9ca888a0b306838e3c629c7b5d04a2870383fca4a58cba5062e510826a575760ab7c00d26f7c5c70077387f9d93839048d1dac9473008834a315355ce4c650d08870b1a6e8d521ca4c42f20a5c1e7440aa4c339c58c1c94c025eb640265907a4c59a79a1a94c3a9f3d96a410b4c5d2e381d6883590ce154a01d2e04a58e8937818f26c64f120c853d336928eab9d98aa27240155406f32069a172b83236120156e038ac1514588d19ad4c8375289659a44ec009a4716636701ad7c98fc9c0399ca63ebbd11499c0591b53b98a4c1a935896fa347de6306f8c24c20566b584e064d2984d5a3941268b8b86d2d02570217092d93c00ca25342ed348922358c2e2437d6324c19214f8459492029fd4cd25c5652274c049261993c6102aa5f1892945268bb3fa2724848a849297ab0895d6986d45a50895b64822cec8a155e1f858af9123f2321ac7657b30362e94c5e75de115c77121965cc02b8dd9a65230992c3e9639cd07b8e5b8eed7284d3269cc68213f32595cf77964941698e37a0ec88a66438a6174b41ceb58f7e7f190dca453241da8df7f0dfc95832d7c93f50f8a5602b724b3573feccfe9aa5a5e1ed7ff862cf9654d77d9fdfe1ba2a4a0b8');
INSERT INTO public.proposals VALUES (13, 7, 'final', 'superseded', 1799181657777020, 946685800000000, 1, 12, 100, '\x7801e556db6ae34810fd1521d8b7a2e8fbc5fb090bf3032604c56edb621429484a324bf0bfef695d6c39fbb66fc3826da4eaaaea53754e75fbabac9aa63b5463ddb5e56eff550ee9fc9adab1dc7d5da97cebbb97eaa56eeab14e034c65d71ccb9d6441659b3ecb9d6001afcfba6d535feedaf7a6a1b24f87ee15298e09ae53009587ae3dd5c7d41e528e71416a618d5136581dbda632fd7a6baa760151fe95d25b819db8f8d115dd78497df151f575d58ec5a51a8ae1d27db6453d0ea939156357bc247cc631f57fe6a0a21e0a17fe289afa676afe5ed691033ec3c825f6fa58912ce5a0e6b1eac70c1750faf7b6addb33705279aaea269bf1f89aaaf6b94f9f559fdfd9f85c687e7b6ebab911c2cba8bc8d52f8a04514e6e671a9cf971c14b50ac22b234254d2c59cf488aa9e8feffd52bab4e828da1ec5bf8d63fd9a9e87ea630294bd4e4d750629fb275030b1f1fb1772bd3e414e559f19984a9b2478eed330a9af3a6715ee738f34434222186fac77ca4b458e9d1468ab89d22a6b94a1c8cba3f62a407396a466a584d62182a21c1e483a9edc571f4732f2b2ba2427a519d116fcadc1a41c1b239cf7d1cddb3a529157343238632469cddf406ac78f890ce9c84b8a053919c56bd6d944c6316a9cb2ce7b5a3291e7ca176b20ab78aa72c519c93adec400a7211b796dd05431faa6f856445ed2e410f6d84987a8c7623da2b6803c79c7db201dc847be772c378282e24cd61d14059bc7626dabb01422ab958ba9128a8a41e7c646d1f29df99c8c62e499f5c50d2c0ac58b36e6ed3c4c9627b1acfb837d11795b182422156ff6524ac26479c3b4890aa6c0ab8626d23549a57896d942007229cb2b1b93e4004b05bea92f47029646e037516a043ea85b6ac46d44184942269b4e3a0754c6f243a70c4c8117f5cf48800a42d96ee781ca5ade4c85c7f1266d608878d31c8c8ae4db78e51ec1cb59cec376eb581ea8c08fb322bde43c106b2e92def26652110c53c0a1ba258c64907c9faf2c4d982c6fda021e610a7c9fe79c01032cf97e0e685c30128a11385a4e755b0f977c82eea753249f24bfdb37dfbeffe1fb44ffbb8a41f84b351e2ed3a521d7b7db2dbedf4f7f58f2cf1316bfddafd7eb3ffd7f256a');
INSERT INTO public.session_secret VALUES (1, '6AaUP4pHwgp2bGsAsieqbsmmzHUbDV8N6tnDh1cBqos');
INSERT INTO public.sign_in_links VALUES ('69d16c7542fab95ca90f8777884750168dafba615902b56f698119b90dfa2b5c', NULL, 1799440846155744);
INSERT INTO public.tallies VALUES (1, 1, 0, 24, 24, 0, 0, 0, 0, 1);
INSERT INTO public.tallies VALUES (1, 2, 1, 5, 0, 1, 0, 1, 0, 0);
INSERT INTO public.tallies VALUES (1, 2, 0, 2, 0, 0, 1, 0, 0, 0);
INSERT INTO public.tallies VALUES (1, 0, 0, 3, 2, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (1, 1, 1, 15, 15, 0, 0, 0, 1, 0);
INSERT INTO public.tallies VALUES (2, 1, 0, 2, 2, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (2, 1, 1, 6, 4, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (3, 1, 0, 6, 5, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (3, 1, 1, 2, 1, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (4, 0, 0, 3, 3, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (5, 1, 0, 2, 2, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (5, 1, 1, 4, 4, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (6, 1, 1, 2, 2, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (6, 1, 0, 4, 4, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (7, 1, 1, 3, 3, 0, 0, 0, 0, 0);
INSERT INTO public.tallies VALUES (7, 1, 0, 3, 3, 0, 0, 0, 0, 0);
INSERT INTO public.tokens VALUES (1, 'engine', 'engine', '81fb0a737285eb47e25a5d321cfb961c6c9b372a5df9aa14b855dd11d6c923ae', 1799181667669070, NULL);
INSERT INTO public.tokens VALUES (2, 'revoked', 'engine', 'c9125fed8dcfeb3a0412ed53586d242ffa1718500f2484cc44b6d3c38a9f6382', 1799181672442595, 1799181676474876);
INSERT INTO public.visits VALUES ('89d69a28b1889269c8164b255453643346efc09a7bfa97e105d46cb2e6e534a9', 1, 1799224863593538);
SELECT pg_catalog.setval('public.audit_entries_id_seq', 26, true);
SELECT pg_catalog.setval('public.experiments_id_seq', 8, true);
SELECT pg_catalog.setval('public.histories_id_seq', 1, true);
SELECT pg_catalog.setval('public.instances_id_seq', 93, true);
SELECT pg_catalog.setval('public.learning_runs_id_seq', 8, true);
SELECT pg_catalog.setval('public.people_id_seq', 1, true);
SELECT pg_catalog.setval('public.processes_id_seq', 8, true);
SELECT pg_catalog.setval('public.proposals_id_seq', 15, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 2, true);
SELECT pg_catalog.setval('public.webhook_deliveries_id_seq', 1, false);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.audit_entries
    ADD CONSTRAINT pk_audit_entries PRIMARY KEY (id);
ALTER TABLE ONLY public.batch_policies
    ADD CONSTRAINT pk_batch_policies PRIMARY KEY (experiment_id, number);
ALTER TABLE ONLY public.collections
    ADD CONSTRAINT pk_collections PRIMARY KEY (experiment_id);
ALTER TABLE ONLY public.demo_clocks
    ADD CONSTRAINT pk_demo_clocks PRIMARY KEY (experiment_id);
ALTER TABLE ONLY public.engine_contacts
    ADD CONSTRAINT pk_engine_contacts PRIMARY KEY (engine);
ALTER TABLE ONLY public.engine_starts
    ADD CONSTRAINT pk_engine_starts PRIMARY KEY (instance_id);
ALTER TABLE ONLY public.experiments
    ADD CONSTRAINT pk_experiments PRIMARY KEY (id);
ALTER TABLE ONLY public.histories
    ADD CONSTRAINT pk_histories PRIMARY KEY (id);
ALTER TABLE ONLY public.instances
    ADD CONSTRAINT pk_instances PRIMARY KEY (id);
ALTER TABLE ONLY public.learning_runs
    ADD CONSTRAINT pk_learning_runs PRIMARY KEY (id);
ALTER TABLE ONLY public.links
    ADD CONSTRAINT pk_links PRIMARY KEY (experiment_id);
ALTER TABLE ONLY public.password_guesses
    ADD CONSTRAINT pk_password_guesses PRIMARY KEY (name_digest);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT pk_people PRIMARY KEY (id);
ALTER TABLE ONLY public.pinned_versions
    ADD CONSTRAINT pk_pinned_versions PRIMARY KEY (experiment_id, variant);
ALTER TABLE ONLY public.processes
    ADD CONSTRAINT pk_processes PRIMARY KEY (id);
ALTER TABLE ONLY public.proposals
    ADD CONSTRAINT pk_proposals PRIMARY KEY (id);
ALTER TABLE ONLY public.session_secret
    ADD CONSTRAINT pk_session_secret PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_in_links
    ADD CONSTRAINT pk_sign_in_links PRIMARY KEY (digest);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT pk_tallies PRIMARY KEY (experiment_id, batch, variant);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT pk_tokens PRIMARY KEY (id);
ALTER TABLE ONLY public.visits
    ADD CONSTRAINT pk_visits PRIMARY KEY (digest);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT pk_webhook_deliveries PRIMARY KEY (id);
ALTER TABLE ONLY public.batch_policies
    ADD CONSTRAINT uq_batch_policies_proposal_id UNIQUE (proposal_id);
ALTER TABLE ONLY public.instances
    ADD CONSTRAINT uq_instances_process_id_key UNIQUE (process_id, key);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT uq_people_folded_name UNIQUE (folded_name);
ALTER TABLE ONLY public.processes
    ADD CONSTRAINT uq_processes_key UNIQUE (key);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT uq_tokens_digest UNIQUE (digest);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT uq_tokens_name UNIQUE (name);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT uq_webhook_deliveries_experiment_id_subject_webhook UNIQUE (experiment_id, subject, webhook);
CREATE INDEX ix_audit_entries_experiment_id_id ON public.audit_entries USING btree (experiment_id, id);
CREATE INDEX ix_engine_starts_engine_due_at ON public.engine_starts USING btree (engine, due_at);
CREATE INDEX ix_engine_starts_experiment_id_instance_id ON public.engine_starts USING btree (experiment_id, instance_id);
CREATE INDEX ix_experiments_learning_due_at ON public.experiments USING btree (learning_due_at);
CREATE INDEX ix_experiments_process_id ON public.experiments USING btree (process_id);
CREATE INDEX ix_instances_experiment_id_id ON public.instances USING btree (experiment_id, id);
CREATE INDEX ix_learning_runs_experiment_id_id ON public.learning_runs USING btree (experiment_id, id);
CREATE INDEX ix_learning_runs_proposal_id ON public.learning_runs USING btree (proposal_id);
CREATE INDEX ix_links_follows_id ON public.links USING btree (follows_id);
CREATE INDEX ix_password_guesses_next_allowed_at ON public.password_guesses USING btree (next_allowed_at);
CREATE INDEX ix_proposals_experiment_id_id ON public.proposals USING btree (experiment_id, id);
CREATE INDEX ix_sign_in_links_person_id ON public.sign_in_links USING btree (person_id);
CREATE INDEX ix_visits_person_id ON public.visits USING btree (person_id);
CREATE INDEX ix_webhook_deliveries_due_at ON public.webhook_deliveries USING btree (due_at);
CREATE UNIQUE INDEX one_open_experiment ON public.experiments USING btree (process_id) WHERE (state = ANY (ARRAY['running'::text, 'cool_off'::text]));
CREATE UNIQUE INDEX one_open_proposal ON public.proposals USING btree (experiment_id) WHERE (status = 'open'::text);
CREATE UNIQUE INDEX one_run_at_a_time ON public.learning_runs USING btree (experiment_id) WHERE (status = 'running'::text);
CREATE INDEX running_instances ON public.instances USING btree (experiment_id, started_at) WHERE (ended_at IS NULL);
CREATE INDEX unplaced_instances ON public.instances USING btree (experiment_id, id) WHERE (unknown_context IS NOT NULL);
ALTER TABLE ONLY public.audit_entries
    ADD CONSTRAINT fk_audit_entries_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.batch_policies
    ADD CONSTRAINT fk_batch_policies_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.batch_policies
    ADD CONSTRAINT fk_batch_policies_proposal_id FOREIGN KEY (proposal_id) REFERENCES public.proposals(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.collections
    ADD CONSTRAINT fk_collections_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.demo_clocks
    ADD CONSTRAINT fk_demo_clocks_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.engine_starts
    ADD CONSTRAINT fk_engine_starts_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.engine_starts
    ADD CONSTRAINT fk_engine_starts_instance_id FOREIGN KEY (instance_id) REFERENCES public.instances(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.experiments
    ADD CONSTRAINT fk_experiments_history_id FOREIGN KEY (history_id) REFERENCES public.histories(id);
ALTER TABLE ONLY public.experiments
    ADD CONSTRAINT fk_experiments_process_id FOREIGN KEY (process_id) REFERENCES public.processes(id);
ALTER TABLE ONLY public.instances
    ADD CONSTRAINT fk_instances_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.instances
    ADD CONSTRAINT fk_instances_process_id FOREIGN KEY (process_id) REFERENCES public.processes(id);
ALTER TABLE ONLY public.learning_runs
    ADD CONSTRAINT fk_learning_runs_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.learning_runs
    ADD CONSTRAINT fk_learning_runs_proposal_id FOREIGN KEY (proposal_id) REFERENCES public.proposals(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.links
    ADD CONSTRAINT fk_links_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.links
    ADD CONSTRAINT fk_links_follows_id FOREIGN KEY (follows_id) REFERENCES public.processes(id);
ALTER TABLE ONLY public.links
    ADD CONSTRAINT fk_links_process_id FOREIGN KEY (process_id) REFERENCES public.processes(id);
ALTER TABLE ONLY public.pinned_versions
    ADD CONSTRAINT fk_pinned_versions_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.proposals
    ADD CONSTRAINT fk_proposals_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sign_in_links
    ADD CONSTRAINT fk_sign_in_links_person_id FOREIGN KEY (person_id) REFERENCES public.people(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT fk_tallies_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.visits
    ADD CONSTRAINT fk_visits_person_id FOREIGN KEY (person_id) REFERENCES public.people(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT fk_webhook_deliveries_experiment_id FOREIGN KEY (experiment_id) REFERENCES public.experiments(id) ON DELETE CASCADE;
