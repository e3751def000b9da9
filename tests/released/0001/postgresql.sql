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
CREATE TABLE public.budgets (
    provider character varying NOT NULL,
    day integer NOT NULL,
    spent integer NOT NULL
);
CREATE TABLE public.counters (
    name character varying NOT NULL,
    value bigint NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    target_id bigint NOT NULL,
    at bigint NOT NULL,
    kind character varying NOT NULL,
    summary text NOT NULL,
    before text NOT NULL,
    after text NOT NULL,
    alert boolean NOT NULL
);
CREATE SEQUENCE public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.events_id_seq OWNED BY public.events.id;
CREATE TABLE public.evidence_keys (
    address character varying NOT NULL,
    status character varying NOT NULL
);
CREATE TABLE public.mandates (
    id character varying NOT NULL,
    owner character varying NOT NULL,
    key character varying NOT NULL,
    wallet character varying NOT NULL,
    generation integer NOT NULL,
    created_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.observations (
    id bigint NOT NULL,
    target_id bigint NOT NULL,
    at bigint NOT NULL,
    kind character varying NOT NULL,
    ok boolean,
    reason character varying NOT NULL,
    status integer,
    latency_ms integer,
    prober_version integer NOT NULL
);
CREATE SEQUENCE public.observations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.observations_id_seq OWNED BY public.observations.id;
CREATE TABLE public.operations (
    id character varying NOT NULL,
    kind character varying NOT NULL,
    owner character varying NOT NULL,
    key character varying NOT NULL,
    is_open boolean NOT NULL,
    created_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.origins (
    origin character varying NOT NULL,
    sells boolean NOT NULL,
    paused_until bigint NOT NULL,
    robots text NOT NULL,
    robots_due_at bigint NOT NULL
);
CREATE TABLE public.rollups (
    target_id bigint NOT NULL,
    kind character varying NOT NULL,
    day integer NOT NULL,
    samples bytea NOT NULL
);
CREATE TABLE public.rules (
    id bigint NOT NULL,
    kind character varying NOT NULL,
    subject text NOT NULL,
    value text NOT NULL,
    seed_file text NOT NULL
);
CREATE SEQUENCE public.rules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.rules_id_seq OWNED BY public.rules.id;
CREATE TABLE public.schema_versions (
    target_id bigint NOT NULL,
    version integer NOT NULL,
    since bigint NOT NULL,
    input_schema text,
    output_schema text,
    breaking boolean NOT NULL,
    changes text NOT NULL
);
CREATE TABLE public.sources (
    key character varying NOT NULL,
    name text NOT NULL,
    report text NOT NULL,
    memory text NOT NULL,
    read_at bigint NOT NULL,
    due_at bigint NOT NULL
);
CREATE TABLE public.spends (
    operation_id character varying NOT NULL,
    agent character varying NOT NULL,
    session character varying NOT NULL,
    merchant character varying NOT NULL,
    resource text NOT NULL,
    provider character varying NOT NULL,
    tool character varying NOT NULL,
    category character varying,
    network character varying NOT NULL,
    asset character varying NOT NULL,
    reserved character varying NOT NULL,
    charged character varying,
    counted_at bigint NOT NULL
);
CREATE TABLE public.targets (
    id bigint NOT NULL,
    url_key character varying NOT NULL,
    method character varying NOT NULL,
    method_known boolean NOT NULL,
    url text NOT NULL,
    mcp_tool character varying NOT NULL,
    origin character varying NOT NULL,
    host character varying NOT NULL,
    provider character varying NOT NULL,
    shard integer NOT NULL,
    tool_id character varying NOT NULL,
    first_seen bigint NOT NULL,
    source text NOT NULL,
    trust integer NOT NULL,
    hops integer NOT NULL,
    hints text NOT NULL,
    labels text NOT NULL,
    origin_category character varying,
    state character varying NOT NULL,
    reason character varying NOT NULL,
    detail text NOT NULL,
    warnings text NOT NULL,
    worked text,
    digest character varying NOT NULL,
    misses integer NOT NULL,
    failures integer NOT NULL,
    failing_since bigint,
    probed_at bigint,
    observed_at bigint,
    due_at bigint,
    watched_until bigint NOT NULL,
    recent_probe bytea NOT NULL,
    recent_paid bytea NOT NULL,
    revision bigint NOT NULL
);
CREATE SEQUENCE public.targets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.targets_id_seq OWNED BY public.targets.id;
CREATE TABLE public.terms (
    target_id bigint NOT NULL,
    accepts text NOT NULL,
    description text NOT NULL,
    name character varying NOT NULL,
    tags text NOT NULL,
    mime_type character varying NOT NULL,
    input_schema text,
    output_schema text,
    input_example text,
    output_example text,
    schema_version integer NOT NULL,
    schema_since bigint,
    breaking_at text NOT NULL,
    search_text text NOT NULL,
    search_key character varying NOT NULL,
    search_words text NOT NULL,
    search_credit double precision NOT NULL
);
CREATE TABLE public.tollmap_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.vectors (
    key character varying NOT NULL,
    vector bytea NOT NULL
);
ALTER TABLE ONLY public.events ALTER COLUMN id SET DEFAULT nextval('public.events_id_seq'::regclass);
ALTER TABLE ONLY public.observations ALTER COLUMN id SET DEFAULT nextval('public.observations_id_seq'::regclass);
ALTER TABLE ONLY public.rules ALTER COLUMN id SET DEFAULT nextval('public.rules_id_seq'::regclass);
ALTER TABLE ONLY public.targets ALTER COLUMN id SET DEFAULT nextval('public.targets_id_seq'::regclass);
INSERT INTO public.budgets VALUES ('a.example', 20817, 1);
INSERT INTO public.budgets VALUES ('b.example', 20817, 1);
INSERT INTO public.budgets VALUES ('c.example', 20817, 1);
INSERT INTO public.budgets VALUES ('b.example', 20818, 1);
INSERT INTO public.budgets VALUES ('c.example', 20818, 1);
INSERT INTO public.budgets VALUES ('127.7.0.1', 20818, 2);
INSERT INTO public.budgets VALUES ('127.0.0.1', 20818, 3);
INSERT INTO public.counters VALUES ('rolled_up_to_day', 20817);
INSERT INTO public.counters VALUES ('outcome:covered_by_template', 1);
INSERT INTO public.counters VALUES ('outcome:not_found', 2);
INSERT INTO public.counters VALUES ('outcome:valid_402', 13);
INSERT INTO public.counters VALUES ('revision', 15);
INSERT INTO public.events VALUES (1, 1, 1798569432213, 'price', '0.001003 USDC on Base → 0.001002 USDC on Base', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1003"}', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1002"}', false);
INSERT INTO public.events VALUES (2, 1, 1798655832213, 'price', '0.001002 USDC on Base → 0.001001 USDC on Base', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1002"}', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1001"}', false);
INSERT INTO public.events VALUES (3, 1, 1798655832213, 'schema', 'compatible: input.city is no longer required', '{"input":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]},"output":{"type":"object","properties":{"t":{"type":"number"}},"required":[]}}', '{"input":{"type":"object","properties":{"city":{"type":"string"}},"required":[]},"output":{"type":"object","properties":{"t":{"type":"number"}},"required":[]}}', false);
INSERT INTO public.events VALUES (4, 2, 1798745832213, 'payee', '0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1 → 0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2', '["0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"]', '["0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"]', true);
INSERT INTO public.events VALUES (5, 3, 1798745832213, 'price', '0.005 USDC on Base → 0.9 USDC on Base', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"5000"}', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"900000"}', true);
INSERT INTO public.evidence_keys VALUES ('0x835a81D7a34A6B785fe5208C3292835707E955D5', 'active');
INSERT INTO public.mandates VALUES ('mnd_5a0c9ca0b6814d3f162070b4', 'default', 'acme-news:plan', '0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3', 0, 1798745832213, '{"id":"mnd_5a0c9ca0b6814d3f162070b4","kind":"mandate","service":"acme-news","wallet":"0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3","network":"eip155:1337","token":"0x5fbdb2315678afecb367f032d93f642f64180aa3","decimals":6,"valid_after":1798745832,"terms":{"key":"acme-news:plan","label":"News, monthly","total_okrw":118800,"per_okrw":9900,"approve_cap_okrw":9900,"calls":12,"days":360,"valid_after":null,"merchant_charges":true,"period":{"seconds":2592000,"max_runs":1,"max_spend_okrw":null},"permissions":[{"target":"0xdc64a140aa3e981100a9beca4e685f962f0cf6c9","signature":"pay(bytes32,uint256,uint256)","predicates":[{"arg":1,"op":"eq","okrw":null,"uint":"2","bytes32":null,"address":null},{"arg":2,"op":"lte","okrw":9900,"uint":null,"bytes32":null,"address":null}]}]},"total_okrw":118800,"per_okrw":9900,"calls":12,"valid_until":1829849832,"ended":null,"intents_applied":[],"used":{"runs":1,"spent":"9900000000"},"window":0,"used_in_window":{"runs":1,"spent":"9900000000"},"failures":0}');
INSERT INTO public.observations VALUES (7, 1, 1798655832213, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (8, 2, 1798655832213, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (9, 3, 1798655832213, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (10, 2, 1798745832213, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (11, 3, 1798745832213, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (12, 4, 1798745832213, 'probe', NULL, 'covered_by_template', 402, 4, 1);
INSERT INTO public.observations VALUES (13, 5, 1798745832213, 'probe', true, 'valid_402', 402, 0, 1);
INSERT INTO public.observations VALUES (14, 6, 1798745832213, 'probe', NULL, 'not_found', 404, 0, 1);
INSERT INTO public.observations VALUES (15, 7, 1798745832213, 'probe', NULL, 'not_found', 404, 4, 1);
INSERT INTO public.observations VALUES (16, 8, 1798745832213, 'probe', true, 'valid_402', 402, 0, 1);
INSERT INTO public.observations VALUES (17, 8, 1798745832213, 'paid', true, 'delivered', 200, 120, 0);
INSERT INTO public.observations VALUES (18, 8, 1798745832213, 'paid', false, 'failed', 500, NULL, 0);
INSERT INTO public.operations VALUES ('op_38c2f3bab918ec7edc0fa0bc', 'forward', 'local', 'eip155:1337/0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3/0x38e3ef3a9b572cee4de1b005e1caff133fb8a0413466a0035e9d536597082a4c', false, 1798745832213, '{"id":"op_38c2f3bab918ec7edc0fa0bc","owner":"local","key":"eip155:1337/0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3/0x38e3ef3a9b572cee4de1b005e1caff133fb8a0413466a0035e9d536597082a4c","isOpen":false,"steps":[{"step":"quoted","at":"2026-12-31T19:37:12.213000Z"},{"step":"received","at":"2026-12-31T19:37:12.213000Z"},{"step":"forwarding","at":"2026-12-31T19:37:12.213000Z"},{"step":"answered","at":"2026-12-31T19:37:12.213000Z"},{"step":"reconciled","at":"2026-12-31T19:37:12.213000Z"}],"targetId":8,"toolId":"127.0.0.1:weather-city:784fb779613d","method":"GET","url":"http://127.0.0.1:34855/weather/Oslo","headers":{},"body":null,"accepts":[{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}],"sinceBlock":4,"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x9143b7f2E0467A3A12D24C2792c2fFcc9fDaa0B3","to":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","value":"10000","validAfter":"0","validBefore":"1798746132","nonce":"0x38e3ef3a9b572cee4de1b005e1caff133fb8a0413466a0035e9d536597082a4c"},"signature":"0x5bea04410bf0210ec51d6ddf068a7d4f86706b31ddceaa9e80224319c5c4a6b110b91f5b9744ef092cc25c94e6b83109da1008ee78448a9603cf4b8c0ff0d69c1c"},"resource":{"url":"http://127.0.0.1:34855/weather/Oslo","description":"Weather forecast for a city","mimeType":""},"extensions":{"bazaar":{"info":{"input":{"type":"http","method":"GET","pathParams":{"city":"Oslo"}}},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"input":{"type":"object","properties":{"type":{"type":"string","const":"http"},"method":{"type":"string","enum":["GET","HEAD","DELETE"]},"queryParams":{"type":"object","properties":{}},"pathParams":{"type":"object"}},"required":["type","method"],"additionalProperties":false}},"required":["input"]},"routeTemplate":"/weather/:city"}}},"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3","payTo":"0x064d33032175b35c78a2ec9a9ace619f287791d7","amount":"10000","nonce":"0x38e3ef3a9b572cee4de1b005e1caff133fb8a0413466a0035e9d536597082a4c","deadline":1798746132,"byPermit2":false,"metered":false},"sendings":1,"delivery":{"state":"delivered","note":null,"status":200,"contentType":"application/json","bodyBase64":"eyJnb3QiOnsiY2l0eSI6Ik9zbG8ifX0="},"payment":{"state":"paid","charged":"10000","transaction":"0x737e71b1e1a9d33ef5dfd70b019ecf91efebda0c17f646ee1565539796cb2ad4","block":5,"settledBy":"0xa3ea8806e617c5bfd5bca3f2319cb441e1ba032f"},"latencyMs":120,"stated":{"paymentResponseHash":"0x60c4630c2b0998f48fb5cf5724d4af1338132490c0cc7611d2b2054a90bec816","receiptHash":null},"isInHealth":true,"evidence":{"body":{"version":1,"evidenceId":"op_38c2f3bab918ec7edc0fa0bc","issuedAt":1798745832,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.0.0.1:34855/weather/Oslo"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.0.0.1:weather-city:784fb779613d"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"42bce87e4421d13b4ef1bcda60791b130aaeebfebe2c4f5fca7f91b3eac194d5"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3/0x38e3ef3a9b572cee4de1b005e1caff133fb8a0413466a0035e9d536597082a4c"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x673b112fcf777a1a1d3852f23321fde3973e30c51eaf8bfdb768f9caeef02aec"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0x6ff1e3dc5ef19e5c13757471abe5e24e53570add9af4998ea36256e476331539"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":200},"delivery":{"source":"TOLLMAP_OBSERVED","value":"delivered"},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2026-12-31T19:37:12.213000+00:00","forwardedAt":"2026-12-31T19:37:12.213000+00:00","latencyMs":120}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"paid"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":"0x737e71b1e1a9d33ef5dfd70b019ecf91efebda0c17f646ee1565539796cb2ad4"},"block":{"source":"ONCHAIN_VERIFIABLE","value":5},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":"0xa3ea8806e617c5bfd5bca3f2319cb441e1ba032f"},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":"10000"},"paymentResponseHash":{"source":"MERCHANT_STATED","value":"0x60c4630c2b0998f48fb5cf5724d4af1338132490c0cc7611d2b2054a90bec816"},"receiptHash":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x4ac06c7cfce478dff7c32b750877fae6bf54e4b50bd4c5282b2eb3a513181753","signature":"0x9d873f9d8ff29f57acb63d47a0f550d4516d0e750cee28515da7fcf3f0613cf26cb2baa7cbd774f3498127a0eb96bef5e853409228402309a3d553f460a265fc1c","signer":"0x835a81D7a34A6B785fe5208C3292835707E955D5"}}');
INSERT INTO public.operations VALUES ('op_17fe1c4328803c40b000c573', 'purchase', 'default', 'paid', false, 1798745832659, '{"id":"op_17fe1c4328803c40b000c573","owner":"default","key":"paid","isOpen":false,"steps":[{"step":"reserved","at":"2026-12-31T19:37:12.659000Z"},{"step":"signed","at":"2026-12-31T19:37:12.679000Z"},{"step":"answered","at":"2026-12-31T19:37:12.881000Z"},{"step":"settled","at":"2026-12-31T19:37:12.896000Z"}],"toolId":"127.0.0.1:weather-city:784fb779613d","url":"http://127.0.0.1:34855/weather/:city","origin":"EXTERNAL_X402","external":{"merchant":"127.0.0.1"},"route":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxCost":"10000","price":"10000 units of 0x5fbdb2315678afecb367f032d93f642f64180aa3 on a local chain","requirementsHash":"42bce87e4421d13b4ef1bcda60791b130aaeebfebe2c4f5fca7f91b3eac194d5","preconditions":[]},"payment":{"state":"paid","charged":"10000","transaction":"0x737e71b1e1a9d33ef5dfd70b019ecf91efebda0c17f646ee1565539796cb2ad4","block":5,"settledBy":"0xa3ea8806e617c5bfd5bca3f2319cb441e1ba032f"},"delivery":{"state":"delivered","note":null,"status":200,"contentType":"application/json","bodyBase64":"eyJnb3QiOnsiY2l0eSI6Ik9zbG8ifX0="},"evidence":{"body":{"version":1,"evidenceId":"op_38c2f3bab918ec7edc0fa0bc","issuedAt":1798745832,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.0.0.1:34855/weather/Oslo"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.0.0.1:weather-city:784fb779613d"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"42bce87e4421d13b4ef1bcda60791b130aaeebfebe2c4f5fca7f91b3eac194d5"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3/0x38e3ef3a9b572cee4de1b005e1caff133fb8a0413466a0035e9d536597082a4c"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x673b112fcf777a1a1d3852f23321fde3973e30c51eaf8bfdb768f9caeef02aec"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0x6ff1e3dc5ef19e5c13757471abe5e24e53570add9af4998ea36256e476331539"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":200},"delivery":{"source":"TOLLMAP_OBSERVED","value":"delivered"},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2026-12-31T19:37:12.213000+00:00","forwardedAt":"2026-12-31T19:37:12.213000+00:00","latencyMs":120}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"paid"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":"0x737e71b1e1a9d33ef5dfd70b019ecf91efebda0c17f646ee1565539796cb2ad4"},"block":{"source":"ONCHAIN_VERIFIABLE","value":5},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":"0xa3ea8806e617c5bfd5bca3f2319cb441e1ba032f"},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":"10000"},"paymentResponseHash":{"source":"MERCHANT_STATED","value":"0x60c4630c2b0998f48fb5cf5724d4af1338132490c0cc7611d2b2054a90bec816"},"receiptHash":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x4ac06c7cfce478dff7c32b750877fae6bf54e4b50bd4c5282b2eb3a513181753","signature":"0x9d873f9d8ff29f57acb63d47a0f550d4516d0e750cee28515da7fcf3f0613cf26cb2baa7cbd774f3498127a0eb96bef5e853409228402309a3d553f460a265fc1c","signer":"0x835a81D7a34A6B785fe5208C3292835707E955D5"},"abandoned":null,"requestHash":"dc7b3c9b5d249b55c7dc3d69b0f48e37c104a44b77c4ff342e77e32d9925293d","callHash":"f2f585b3603c21d3ca1dac0f3a86f7d8afc38e17a53b17bdbb7bd1aa1babb723","quoteId":"op_38c2f3bab918ec7edc0fa0bc","sinceBlock":4,"allowance":null,"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3","payTo":"0x064d33032175b35c78a2ec9a9ace619f287791d7","amount":"10000","nonce":"0x38e3ef3a9b572cee4de1b005e1caff133fb8a0413466a0035e9d536597082a4c","deadline":1798746132,"byPermit2":false,"metered":false},"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x9143b7f2E0467A3A12D24C2792c2fFcc9fDaa0B3","to":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","value":"10000","validAfter":"0","validBefore":"1798746132","nonce":"0x38e3ef3a9b572cee4de1b005e1caff133fb8a0413466a0035e9d536597082a4c"},"signature":"0x5bea04410bf0210ec51d6ddf068a7d4f86706b31ddceaa9e80224319c5c4a6b110b91f5b9744ef092cc25c94e6b83109da1008ee78448a9603cf4b8c0ff0d69c1c"},"resource":{"url":"http://127.0.0.1:34855/weather/Oslo","description":"Weather forecast for a city","mimeType":""},"extensions":{"bazaar":{"info":{"input":{"type":"http","method":"GET","pathParams":{"city":"Oslo"}}},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"input":{"type":"object","properties":{"type":{"type":"string","const":"http"},"method":{"type":"string","enum":["GET","HEAD","DELETE"]},"queryParams":{"type":"object","properties":{}},"pathParams":{"type":"object"}},"required":["type","method"],"additionalProperties":false}},"required":["input"]},"routeTemplate":"/weather/:city"}}},"error":null}');
INSERT INTO public.operations VALUES ('op_8c68a6e8aacf7d6dd7e1c866', 'purchase', 'default', 'open', true, 1798745832937, '{"id":"op_8c68a6e8aacf7d6dd7e1c866","owner":"default","key":"open","isOpen":true,"steps":[{"step":"reserved","at":"2026-12-31T19:37:12.937000Z"},{"step":"signed","at":"2026-12-31T19:37:12.958000Z"},{"step":"answered","at":"2026-12-31T19:37:13.052000Z"}],"toolId":"127.0.0.1:weather-city:784fb779613d","url":"http://127.0.0.1:34855/weather/:city","origin":"EXTERNAL_X402","external":{"merchant":"127.0.0.1"},"route":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxCost":"10000","price":"10000 units of 0x5fbdb2315678afecb367f032d93f642f64180aa3 on a local chain","requirementsHash":"42bce87e4421d13b4ef1bcda60791b130aaeebfebe2c4f5fca7f91b3eac194d5","preconditions":[]},"payment":{"state":"pending","charged":"0","transaction":null,"block":null,"settledBy":null},"delivery":{"state":"failed","note":"it answered 500","status":500,"contentType":"application/json","bodyBase64":"eyJnb3QiOnsic3RhdHVzIjoiNTAwIiwiY2l0eSI6Ik9zbG8ifX0="},"evidence":{"body":{"version":1,"evidenceId":"op_0707c3c0ff4316a586609161","issuedAt":1798745832,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.0.0.1:34855/weather/Oslo?status=500"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.0.0.1:weather-city:784fb779613d"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"42bce87e4421d13b4ef1bcda60791b130aaeebfebe2c4f5fca7f91b3eac194d5"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3/0xa676803b3fb28ef8a5eed32d343d539dcece1b7828cf9ba321f2226c517514e0"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x969e6d5bd0ae4727a5a56e61dc15e03305ddeca4f7e06e741970fd300abf94c4"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xbf209c06582b143cde8ca7be1fb9f822b7e4ed2e15d06e149917f11ad5679125"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":500},"delivery":{"source":"TOLLMAP_OBSERVED","value":"failed"},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2026-12-31T19:37:12.213000+00:00","forwardedAt":"2026-12-31T19:37:12.213000+00:00","latencyMs":32}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"pending"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":null},"block":{"source":"ONCHAIN_VERIFIABLE","value":null},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":null},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":null},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0xd7229021a95bf3f6d6e1e3564efea0990a87345182456f435d5b364e17ba76fe","signature":"0x1e6abbbff79cc6ec1c604b497e5807e04069cc74b5321813de4f1f30f27b756f55db40b1ce6795ae9ca663b4abac41081005255833a8df6b709da15289a3b6de1c","signer":"0x835a81D7a34A6B785fe5208C3292835707E955D5"},"abandoned":null,"requestHash":"51bce15e988d3ddc14fd25baad84274fe639e4b68bc6cb53ae32ef09f2956a45","callHash":"be34c32584f70cd164a0a0fd8da148aa326c7907dfb771e3942aea1476109172","quoteId":"op_0707c3c0ff4316a586609161","sinceBlock":5,"allowance":null,"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3","payTo":"0x064d33032175b35c78a2ec9a9ace619f287791d7","amount":"10000","nonce":"0xa676803b3fb28ef8a5eed32d343d539dcece1b7828cf9ba321f2226c517514e0","deadline":1798746132,"byPermit2":false,"metered":false},"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x9143b7f2E0467A3A12D24C2792c2fFcc9fDaa0B3","to":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","value":"10000","validAfter":"0","validBefore":"1798746132","nonce":"0xa676803b3fb28ef8a5eed32d343d539dcece1b7828cf9ba321f2226c517514e0"},"signature":"0x4563d76263928e744b8067f568dd66a34a1536843ecc89aef48a2bd308ee251e16f14186124f75184ab187987e7faad6e72a7af5f8ea28b71fa973093a66b5cf1c"},"resource":{"url":"http://127.0.0.1:34855/weather/Oslo?status=500","description":"Weather forecast for a city","mimeType":""},"extensions":{"bazaar":{"info":{"input":{"type":"http","method":"GET","pathParams":{"city":"Oslo"}}},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"input":{"type":"object","properties":{"type":{"type":"string","const":"http"},"method":{"type":"string","enum":["GET","HEAD","DELETE"]},"queryParams":{"type":"object","properties":{}},"pathParams":{"type":"object"}},"required":["type","method"],"additionalProperties":false}},"required":["input"]},"routeTemplate":"/weather/:city"}}},"error":"SETTLEMENT_PENDING"}');
INSERT INTO public.operations VALUES ('op_6a281de1bc40697c3ba6f0c4', 'run', 'mnd_5a0c9ca0b6814d3f162070b4', 'int_00000001', false, 1798745832213, '{"id":"op_6a281de1bc40697c3ba6f0c4","owner":"mnd_5a0c9ca0b6814d3f162070b4","key":"int_00000001","isOpen":false,"steps":[{"step":"reserved","at":"2026-12-31T19:37:12.213000Z"},{"step":"signed","at":"2026-12-31T19:37:12.213000Z"},{"step":"signed","at":"2026-12-31T19:37:12.213000Z"},{"step":"settled","at":"2026-12-31T19:37:12.213000Z"}],"summary":"The first month","contentHash":"f5b2c660083a509fb3f7ad5433e2ac586c8da925eb17c885305b9ccec46b248d","network":"eip155:1337","wallet":"0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3","calls":[{"target":"0x5fbdb2315678afecb367f032d93f642f64180aa3","value":"0","data":"0x095ea7b3000000000000000000000000dc64a140aa3e981100a9beca4e685f962f0cf6c9000000000000000000000000000000000000000000000000000000024e160300"},{"target":"0xdc64a140aa3e981100a9beca4e685f962f0cf6c9","value":"0","data":"0x7a95d83700000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000024e160300"}],"declared":"9900000000","deadline":1798746732,"window":0,"sent":[{"raw":"0x02f8b182053980843b9aca00847994f4e682e255945fbdb2315678afecb367f032d93f642f64180aa380b844095ea7b3000000000000000000000000dc64a140aa3e981100a9beca4e685f962f0cf6c9000000000000000000000000000000000000000000000000000000024e160300c001a08b4bb8780340377ff68eeca3397a08f9b19bc5604576d7a332895311c567802fa05259f407d5d828eb2601d51c6001cb485dea9f26b3214c808cf4be15a7bae427","hash":"0xae2a520c7495cbf58be42eea9a395ce93bfc7361f8fa2345c5a3b4f8b238cb4a","nonce":0,"state":"succeeded"},{"raw":"0x02f8d282053901843b9aca008471fca6de8301290b94dc64a140aa3e981100a9beca4e685f962f0cf6c980b8647a95d83700000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000024e160300c080a059093999013d829460774b332be6606ca6409d972a180201b70b13014fee4e83a04f39eb07591bea7469dddd796b38804046386b5c9e40b341a3c88b76a13e6b99","hash":"0x78a5a956b3c440b616731729222ea80bb1622f631d712407b0bbb4cef84e3fbb","nonce":1,"state":"succeeded"}],"clearing":[],"stopped":null,"charged":"9900000000"}');
INSERT INTO public.operations VALUES ('op_0707c3c0ff4316a586609161', 'forward', 'local', 'eip155:1337/0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3/0xa676803b3fb28ef8a5eed32d343d539dcece1b7828cf9ba321f2226c517514e0', true, 1798745832213, '{"id":"op_0707c3c0ff4316a586609161","owner":"local","key":"eip155:1337/0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3/0xa676803b3fb28ef8a5eed32d343d539dcece1b7828cf9ba321f2226c517514e0","isOpen":true,"steps":[{"step":"quoted","at":"2026-12-31T19:37:12.213000Z"},{"step":"received","at":"2026-12-31T19:37:12.213000Z"},{"step":"forwarding","at":"2026-12-31T19:37:12.213000Z"},{"step":"answered","at":"2026-12-31T19:37:12.213000Z"},{"step":"reconciled","at":"2026-12-31T19:37:12.213000Z"}],"targetId":8,"toolId":"127.0.0.1:weather-city:784fb779613d","method":"GET","url":"http://127.0.0.1:34855/weather/Oslo?status=500","headers":{},"body":null,"accepts":[{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}],"sinceBlock":5,"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x9143b7f2E0467A3A12D24C2792c2fFcc9fDaa0B3","to":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","value":"10000","validAfter":"0","validBefore":"1798746132","nonce":"0xa676803b3fb28ef8a5eed32d343d539dcece1b7828cf9ba321f2226c517514e0"},"signature":"0x4563d76263928e744b8067f568dd66a34a1536843ecc89aef48a2bd308ee251e16f14186124f75184ab187987e7faad6e72a7af5f8ea28b71fa973093a66b5cf1c"},"resource":{"url":"http://127.0.0.1:34855/weather/Oslo?status=500","description":"Weather forecast for a city","mimeType":""},"extensions":{"bazaar":{"info":{"input":{"type":"http","method":"GET","pathParams":{"city":"Oslo"}}},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"input":{"type":"object","properties":{"type":{"type":"string","const":"http"},"method":{"type":"string","enum":["GET","HEAD","DELETE"]},"queryParams":{"type":"object","properties":{}},"pathParams":{"type":"object"}},"required":["type","method"],"additionalProperties":false}},"required":["input"]},"routeTemplate":"/weather/:city"}}},"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3","payTo":"0x064d33032175b35c78a2ec9a9ace619f287791d7","amount":"10000","nonce":"0xa676803b3fb28ef8a5eed32d343d539dcece1b7828cf9ba321f2226c517514e0","deadline":1798746132,"byPermit2":false,"metered":false},"sendings":1,"delivery":{"state":"failed","note":"it answered 500","status":500,"contentType":"application/json","bodyBase64":"eyJnb3QiOnsic3RhdHVzIjoiNTAwIiwiY2l0eSI6Ik9zbG8ifX0="},"payment":{"state":"pending","charged":"0","transaction":null,"block":null,"settledBy":null},"latencyMs":32,"stated":{"paymentResponseHash":null,"receiptHash":null},"isInHealth":true,"evidence":{"body":{"version":1,"evidenceId":"op_0707c3c0ff4316a586609161","issuedAt":1798745832,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.0.0.1:34855/weather/Oslo?status=500"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.0.0.1:weather-city:784fb779613d"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"42bce87e4421d13b4ef1bcda60791b130aaeebfebe2c4f5fca7f91b3eac194d5"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x9143b7f2e0467a3a12d24c2792c2ffcc9fdaa0b3/0xa676803b3fb28ef8a5eed32d343d539dcece1b7828cf9ba321f2226c517514e0"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x969e6d5bd0ae4727a5a56e61dc15e03305ddeca4f7e06e741970fd300abf94c4"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xbf209c06582b143cde8ca7be1fb9f822b7e4ed2e15d06e149917f11ad5679125"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":500},"delivery":{"source":"TOLLMAP_OBSERVED","value":"failed"},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2026-12-31T19:37:12.213000+00:00","forwardedAt":"2026-12-31T19:37:12.213000+00:00","latencyMs":32}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"pending"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":null},"block":{"source":"ONCHAIN_VERIFIABLE","value":null},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":null},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":null},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0xd7229021a95bf3f6d6e1e3564efea0990a87345182456f435d5b364e17ba76fe","signature":"0x1e6abbbff79cc6ec1c604b497e5807e04069cc74b5321813de4f1f30f27b756f55db40b1ce6795ae9ca663b4abac41081005255833a8df6b709da15289a3b6de1c","signer":"0x835a81D7a34A6B785fe5208C3292835707E955D5"}}');
INSERT INTO public.origins VALUES ('http://127.7.0.1:35305', false, 0, '', 1798832232213);
INSERT INTO public.origins VALUES ('http://127.0.0.1:34855', true, 0, '', 1798832232213);
INSERT INTO public.rollups VALUES (1, 'probe', 20815, '\x3200508913df2b1a');
INSERT INTO public.rollups VALUES (2, 'probe', 20815, '\x3200508913df2b1a');
INSERT INTO public.rollups VALUES (3, 'probe', 20815, '\x3200508913df2b1a');
INSERT INTO public.rollups VALUES (1, 'probe', 20816, '\x3200504979312c1a');
INSERT INTO public.rollups VALUES (2, 'probe', 20816, '\x3200504979312c1a');
INSERT INTO public.rollups VALUES (3, 'probe', 20816, '\x3200504979312c1a');
INSERT INTO public.rules VALUES (1, 'block', 'bad.example', '', '/srv/tollmap/seeds/seeds.toml');
INSERT INTO public.schema_versions VALUES (1, 1, 1798483032213, '{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}', '{"type":"object","properties":{"t":{"type":"number"}},"required":[]}', false, '[]');
INSERT INTO public.schema_versions VALUES (1, 2, 1798655832213, '{"type":"object","properties":{"city":{"type":"string"}},"required":[]}', '{"type":"object","properties":{"t":{"type":"number"}},"required":[]}', false, '[{"text":"input.city is no longer required","breaking":false}]');
INSERT INTO public.sources VALUES ('89c1f82d503c273b12f7e4ab88fddbd3f4e7970f5b787cd5eab27647daa7fff5', 'http://127.7.0.1:35305/discovery/resources', '{"source":"http://127.7.0.1:35305/discovery/resources","kind":"listing","status":"complete","readAt":"2026-12-31T19:37:12.213000Z","fetched":1,"total":1,"duplicates":0,"new":1,"known":0,"overCap":0,"skipped":{},"reason":null,"message":null,"alarm":null}', '{"yield":[1,1798745832213]}', 1798745832213, 1798749432213);
INSERT INTO public.spends VALUES ('op_17fe1c4328803c40b000c573', 'default', 'default', '127.0.0.1', 'http://127.0.0.1:34855/weather/:city', '127.0.0.1', '127.0.0.1:weather-city:784fb779613d', NULL, 'eip155:1337', '0x5fbdb2315678afecb367f032d93f642f64180aa3', '10000', '10000', 1798745832899);
INSERT INTO public.spends VALUES ('op_8c68a6e8aacf7d6dd7e1c866', 'default', 'default', '127.0.0.1', 'http://127.0.0.1:34855/weather/:city', '127.0.0.1', '127.0.0.1:weather-city:784fb779613d', NULL, 'eip155:1337', '0x5fbdb2315678afecb367f032d93f642f64180aa3', '10000', NULL, 1798745832941);
INSERT INTO public.spends VALUES ('op_6a281de1bc40697c3ba6f0c4', 'default', 'default', '127.7.0.2', 'http://127.7.0.2:35069/', '127.7.0.2', 'acme-news:plan', NULL, 'eip155:1337', '0x5fbdb2315678afecb367f032d93f642f64180aa3', '9900000000', '9900000000', 1798745832213);
INSERT INTO public.targets VALUES (1, '6cb65d50d473a369a14b1fa230d90e02', 'GET', true, 'https://a.example/forecast', '', 'https://a.example', 'a.example', 'a.example', 12, 'a.example:forecast:476f6b017140', 1798483032213, 'test', 1, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"https://a.example/forecast"}]}', '[]', NULL, '', 0, 0, NULL, 1798655832213, 1798655832213, 1798832232213, 1798659432213, '\x3200508913df2b1a3200504979312c1a32005009df832c1a', '\x', 7);
INSERT INTO public.targets VALUES (2, 'c94369b979aa4161c083caf22d4a8712', 'GET', true, 'https://b.example/rates', '', 'https://b.example', 'b.example', 'b.example', 9, 'b.example:rates:900bd6cccdfa', 1798483032213, 'test', 1, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"https://b.example/rates"}]}', '[{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]', NULL, '', 0, 0, NULL, 1798745832213, 1798745832213, 1798832232213, 1798749432213, '\x3200508913df2b1a3200504979312c1a32005009df832c1a320050b1b3d92c1a', '\x', 10);
INSERT INTO public.targets VALUES (3, 'fa0d99d66ce21b2f6b07acefc64e20ad', 'GET', true, 'https://c.example/quotes', '', 'https://c.example', 'c.example', 'c.example', 10, 'c.example:quotes:d6e664073231', 1798483032213, 'test', 1, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"https://c.example/quotes"}]}', '[{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]', NULL, '', 0, 0, NULL, 1798745832213, 1798745832213, 1798832232213, 1798749432213, '\x3200508913df2b1a3200504979312c1a32005009df832c1a320050b1b3d92c1a', '\x', 11);
INSERT INTO public.targets VALUES (4, '507b37bcb13a22fd60b70b8448c34c07', 'GET', true, 'http://127.0.0.1:34855/weather/oslo', '', 'http://127.0.0.1:34855', '127.0.0.1', '127.0.0.1', 40, '127.0.0.1:weather-oslo:a042901d8154', 1798745832213, '/srv/tollmap/seeds/seeds.txt', 3, 0, '{}', '{}', NULL, 'retired', 'covered_by_template', '{"message":"it is one case of http://127.0.0.1:34855/weather/:city","steps":[{"method":"GET","url":"http://127.0.0.1:34855/weather/oslo","status":402}],"moved_to":"http://127.0.0.1:34855/weather/:city"}', '[]', NULL, '', 1, 0, NULL, 1798745832213, NULL, 1801796812205, 0, '\x', '\x', 12);
INSERT INTO public.targets VALUES (5, 'ac103cd283b9366dc1f0da7ad9290e1a', 'POST', true, 'http://127.0.0.1:34855/translate', '', 'http://127.0.0.1:34855', '127.0.0.1', '127.0.0.1', 40, '127.0.0.1:translate:336580454e40', 1798745832213, '/srv/tollmap/seeds/seeds.txt', 3, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"POST","url":"http://127.0.0.1:34855/translate","body":{},"status":402}]}', '[{"code":"unknown_asset","message":"no option is in a known dollar stablecoin","field":"accepts"},{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]', NULL, 'ea25ec0aa6a879b3aacf36e3aad958e3', 0, 0, NULL, 1798745832213, 1798745832213, 1798749360213, 0, '\x000050b1b3d92c1a', '\x', 12);
INSERT INTO public.targets VALUES (6, '043762b9cf2c3703a46d96540ff47c03', 'GET', false, 'http://127.7.0.1:35305/gone', '', 'http://127.7.0.1:35305', '127.7.0.1', '127.7.0.1', 56, '127.7.0.1:gone:48b5e0170d94', 1798745832213, '/srv/tollmap/seeds/seeds.txt', 3, 0, '{}', '{}', NULL, 'rejected', 'not_found', '{"message":"GET was answered 404","steps":[{"method":"GET","url":"http://127.7.0.1:35305/gone","status":404,"excerpt":"{}"},{"method":"POST","url":"http://127.7.0.1:35305/gone","body":{},"status":404,"excerpt":"{}"}]}', '[]', NULL, '', 1, 1, 1798745832213, 1798745832213, NULL, 1798750030125, 0, '\x', '\x', 12);
INSERT INTO public.targets VALUES (7, 'd59103818444e51a45109bd1932ade3c', 'GET', false, 'http://127.7.0.1:35305/x', '', 'http://127.7.0.1:35305', '127.7.0.1', '127.7.0.1', 56, '127.7.0.1:x:69639ca632e6', 1798745832213, 'http://127.7.0.1:35305/discovery/resources', 1, 0, '{}', '{}', NULL, 'rejected', 'not_found', '{"message":"GET was answered 404","steps":[{"method":"GET","url":"http://127.7.0.1:35305/x","status":404,"excerpt":"{}"},{"method":"POST","url":"http://127.7.0.1:35305/x","body":{},"status":404,"excerpt":"{}"}]}', '[]', NULL, '', 1, 1, 1798745832213, 1798745832213, NULL, 1798749200906, 0, '\x', '\x', 12);
INSERT INTO public.targets VALUES (8, '172a6b0b35e371204dc7066726bd4725', 'GET', true, 'http://127.0.0.1:34855/weather/:city', '', 'http://127.0.0.1:34855', '127.0.0.1', '127.0.0.1', 40, '127.0.0.1:weather-city:784fb779613d', 1798745832213, 'http://127.0.0.1:34855/weather/oslo', 2, 1, '{"sample":{"path":{"city":"oslo"}}}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"http://127.0.0.1:34855/weather/oslo","status":402}]}', '[{"code":"unknown_asset","message":"no option is in a known dollar stablecoin","field":"accepts"},{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]', '{"path":{"city":"oslo"}}', '9a30883589ef80ce4f59962bcf23110b', 0, 0, NULL, 1798745832213, 1798745832213, 1798749360213, 0, '\x000050b1b3d92c1a', '\x780050b1b3d92c1affff5fb1b3d92c1a', 15);
INSERT INTO public.terms VALUES (1, '[{"scheme":"exact","network":"eip155:8453","amount":"1001","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]', 'Weather forecast for a city', '', '[]', '', '{"type":"object","properties":{"city":{"type":"string"}},"required":[]}', '{"type":"object","properties":{"t":{"type":"number"}},"required":[]}', '{"city":"S\u00e3o Paulo"}', NULL, 2, 1798655832213, '[]', 'forecast. Weather forecast for a city. city, t', 'a3d4e53035345de00fc87dffc9968c17', 'weather forecast city', 1);
INSERT INTO public.terms VALUES (2, '[{"scheme":"exact","network":"eip155:8453","amount":"5000","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]', 'Currency exchange rates', '', '[]', '', NULL, NULL, NULL, NULL, 0, NULL, '[]', 'rates. Currency exchange rates', '66c738cb7a564771ae562028200c5dcd', 'currency exchange rates', 1);
INSERT INTO public.terms VALUES (3, '[{"scheme":"exact","network":"eip155:8453","amount":"900000","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]', 'Stock quotes', '', '[]', '', NULL, NULL, NULL, NULL, 0, NULL, '[]', 'quotes. Stock quotes', '92a2901763eabe69b296729548bbc1d2', 'stock quotes', 1);
INSERT INTO public.terms VALUES (5, '[{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1","assetTransferMethod":"permit2"}}]', 'Translate text into another language', '', '[]', '', NULL, NULL, NULL, NULL, 0, NULL, '[]', 'translate. Translate text into another language', 'dd99a848fbc5f5a6878083715829548f', 'translate text another language', 1);
INSERT INTO public.terms VALUES (8, '[{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x064D33032175B35C78a2eC9a9aCE619f287791d7","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}]', 'Weather forecast for a city', '', '[]', '', NULL, NULL, NULL, NULL, 0, NULL, '[]', 'weather city. Weather forecast for a city', '4bfd23b66126f1bb82d8c9ce7116d658', 'weather forecast city', 1);
INSERT INTO public.tollmap_version VALUES ('0001');
INSERT INTO public.vectors VALUES ('a3d4e53035345de00fc87dffc9968c17', '\xfb16211ef4fef80ff20305dcf100eff7f1ed0cefedfef20e0f16f414e71adb120df8fcebee10040a10dbf6fb02000817fe01f207f203f81df71204fdf70cd934300fe22803d704020b0517f61ffa09000cf6eff3ff1d0b1b0c080aecedf7f51dedf9e904f4e7151608eaf9f4f4fff902f3e3feffe411fcfef5f5fa0d16ff160014fa081e08f2fff3fe00e4f7030409002309f008ed19f0e8f3effef90903021a01f8200ffa0bf4fafc03ebff07f409e313f60f04cc0f0f1410f11904f1fd15d40301f51305fd10ee281c17210501fc0fe1fff7021f050ef60801dd09f21105000809edf6e2f0e7f10f0bfcde14e00b020ff0d409dedbdf0de8fb0911e4f9d2d4f820fe3720d311f7f8fb2001f300f1fe11ee2605e0fe020f09f5fdf915eff90ff0030afc1f03010300fe08dd0c1a140af910fafeff062efe0c08fb1de20bff00fae9ee1709010bf309100bfed70210cfe5f5f2e8f503ef053000de0dfd1cf700fffa12f21203ff0f15fae90a03ee1302f2fc0b11080d12e9faf4f4f4ff09d909e9ecef19bd01f12f1bfb35f3de02f4091714151902fafd0319093202fbe2e610f92228f40700f9e83ef2fc164a0201f3110f2cf0f809fb0e111010f621eefaff1323f9ebe7e50aea05d6df0ee22cf9eb14f514dd03e5181002e8120d09fde00b10f2e02913d9edb5eaf2f5fe0c00fa000f2508e40ee0e71bd212ffdf0317fefc0b1ff7060509211f0a05082d10eaf11d00f201da19ea14160ff60f0700d401f802ebdde215f018fefe050a1b0706eff8f90908180e32061a0be4f40706ffda0ef7f41929e3f1fb150b0ee50a0cf5ed21e501f731f90106f0f6f00ee4f60c23cf12db150d24f31ff2efe8e81afc1a0818ec06040ffdee06050c0707fefefe01e4');
INSERT INTO public.vectors VALUES ('66c738cb7a564771ae562028200c5dcd', '\x1107f0130ae6f2120cf00fdfed1d11fff50ddd12eeeaedf422fd0102f802ebfbeff3eff6040a0c06fcf00be9000fff1fef1a220ae7050d1401fb10f1ecfede1607f31403d9ffefe8fcf8f0cd20ff060603f309e219f22ff4fa0213fb0e0f0a0cf61f01051808eb17eaf9f1190811e8f8e4f0ebf4e7d822051b07fcfef4f62000e1f3fad5f820e62402f7d90c0c100101101d230dfa111412f3f3f0f01bfbfc03f9fff12532fa07e7f408e419ef1510d002fbf1ffdfec2900f7fce20afd100dfaeefc0ef1e6fce2f9220f0903220302fed5f305fd020105fb390cffea01f60200031ce72deafef8092001f005160308e3020af509f7040800fa0704e1f201f9f3190edb11fadefe11080dfa12faf9002200e803fef7eadb050cf0fefa0a19ff1e060c0af413080d08faf2020dfcfe1705fc130b07deef0df103e3e6fd1206f100fae3080bef0b1413ed150903dbf303fe0b13fdf8052620f608150f35fdf9f5040efd09000d0202f6f2dee2ed000cfdf408d7030a0e1102ffe0fee31cff0006f22ed4f0ff0b0efd14083e1120f8ffedf94dca04f812f80928f5fa2ae1090df2f6fb28e009f0e9ecee0d01e1180fe50df0ec02f2e71bd1c11f052ada111ee80a0b150ae6f2f4dcfb0a2112f5ec0503f8ddf4e2fa0c10f4fa1bdfe917f0faf00af5def10d1516f1ee080cf9c9f6ff0c01e01902e4161c07fa3010051b1bead101f6e3dff10deced21e90be3f3e6cfd8f507ffef01c50cfa1100f2fa1a01e9e30705f5191300f0f90cefe3e9f0d80803f82609ee1b2202f815f9001b11ee0c300b0e04de0be811f505f804eaf3e618ef08ee0c060df111f421f7ee0327ef2103fff1ed11f218eb24130a1006151d2a090804f3200601f709d0eff4000d13f71603f9');
INSERT INTO public.vectors VALUES ('92a2901763eabe69b296729548bbc1d2', '\xef01f91efa0c240d1601fd0ae3eaf7010d10fdfbe9fefa172bffe913fbfae9f21e0002ff07001c0409e4f7071300fb0b2721eaeb04f20408091c261709edec3c2308040fccf4f106e2f7e91017f61109dcd5f0fa0401131906f6f1f00616ee24e7fcfc0e1c0fe906e9effcfb0502dd0dedede4fef7e417f8ff15ebfcd8eaff00f80017fded0bfd03ec06ecedf4d400f6f61325e5fb17f6141bf00ff4fc180efff4fe0dfce6060b0be808f5f7ed11f7df08fcd710f1e921e30beaeff6fd0e0ef7f02c040feb2a10ff0cfbf709ef020105fbe3ff211b01e9e80e0505f6dc0af700020ffe09edfb0b05131fe909090beefe0febf3e6ef05fd160c08f3e8f707f3e9d92ae1040f0d0bfe1ffa1d0b09eb02f2220ce009f814ecfefc17faf1f819f30fe5f3f2fe01e722e013ffe72a03ffef201c0c0b360402fbf7fd02edfafd11f300f8f91e0013030905fa230e05e20ee7f3ecfb18f7f7061508fef7ff100617021a08e201040017fbf8e4f80508050cf30f07dd18ed140f060400f0f1ef18f0090bda01dd241bf6f3e5f91dc918fefb0b050c12022510040dfe1630f0f00ae8f131edf91e060019e3ed1f0bff2411e4f616c8f5031af8fe1db01512dbdfdae3ece312e80eebf1fe17e511f637fbeef600f806efef02100ce303d71520e0e6f9ccf7f4fef6ce2907effaeceee40f0bfbdbf119dd0ef908e9012bfff012e000030a14db12f6ef07fa03fd07131ddc03e70a2b331b07061217fd02fd21fd19fdfa00ddfce211f2ecdf2fd5ff1417effd0303f1f9f706f5f5f0fd03fb0b10f0f90416e40ff62ef003eaf22d1eca0508f90bf5ee020cf4fe04fc2010f405f9010506dbf4073815fa0820f0fcf70d1ef4f5ead9ec07240c1a120b0a050bea05db050b1cf0');
INSERT INTO public.vectors VALUES ('dd99a848fbc5f5a6878083715829548f', '\xf613e309f7f3251111e415f2020f10fb0326feec14001319280df504ff09e411f506ff19e7f1fbf9eaf317f81e0ffd161104c5f3f204011220e805ebef2d0c2e02f4131bd009f3f81a1002d2eaf7040004060e0ef704140b0907f6fa1d16e10af80aff0cfb0d05f5dafb0afe0ee10cfeeffc02ec10ed050ae5050807ea08150016fe040bf3f803ecede2eefaf101fafa1e1123031512f70007160fdd0901faf00b1006f010fa03fb0ee7f9ef140bf200fef3f7fee60e1a220c0909fc03f6171531f807e007f1d9e6fe1bfdfce9faf8f2e9e308f40e2502e41214ebfff1ed0500fdfafe0ae7ee161b1d0be5ee17ef08f13616f101e00eea0dfff90e20e3fbfee7fa13ea0605f9e90b1a0feeeff20ce6eaf4fe0af0ebdd09f009ebfbce10f512f90e04fe0c0ff621e7090cf6ea030e05eef8f000f702e0fa101204f61a0b000700ebfde505f30eeef0f6edecf302faeb0f1d1c1718090b0607e609ebf71ccdec010d0801ef01011a0e3113e6fe03f1fdd516ec1a020301ee020efaee19fa061ce9e02fd8e20fd413dffc27203c1d0d04093d1afb0310d6292afdfaddf4fee2e4ff0cf71f22e5fd1ef11b0feefbf7fb0616f5d81ff92708050fe907f510e1e5f3fcf30e0df90ee70cf704f4ff03f428ed051c12e5f5f1f3f5edff22fae312ea0cef1bfffdf9fb00f6d62e0a14ea0ae420f01ae6e712fedef711e8eb20f5cb11220815eef812011c0806e1e5effff91404fc3af3d8fcfc1ee810e9171de916fd101108f4fef8eaf2e6daf0fdf00ee4e01500120b2af8e010f301eff6130218ff0cf7d4d6f702e4ca0bebe6e0fceafbf6f602330c29f907061a1ce50b2f190006fc02fefbebd60cfbeff21f00f3e8fb0addf30504fc09f5f5ddefe70408d5f30feffc');
INSERT INTO public.vectors VALUES ('4bfd23b66126f1bb82d8c9ce7116d658', '\xfb12252bf9f2fbf5da0302d2f5faf4fbecfc0cfedcf5ea0f1a16fa1aec1bf6141bf207f2fe03f3150beefff8fff9041e0ffbf209f7faf414f707fff8f70cd0262dfff02205dc01fb130020000af70b031cfc01f6f81c1419100103e4f5f0f22901f6e604f7e6140c12eff7f2e2fef606f6e50801e917eaf7eaf6fd1511fc0f000ce9041209f107eb00f901fa0c081b071f0cf311ec09f8dcefed09070d00161e12f51d13fc03fcf5f3f3e90012f9f6e002e8100acc1a091712e60a04e00812d405fdfa19fcfe12f0261d0f1a07faf419e30df1fa17fc09fdff0aeafbf809fe0008fdf2f4dcfcecf90e09f8ed15df0e1105f9df13e6e7e003eeed0207ebf6daedea2204281acf0cf8e60426f20902ef0a0eea1702d90e070f00fdfcf513e8fd0bed020ff41d020207040e07e90f210310f50cee100cfb2afd1a130b24e301fe00f2e6f00d09fb07eefe0b1c07d70804d7f2fcf7f6fe00ec0c2ceee70bf021f8f408f714f61608010718f8eb0309ed19fef704000f1c0c10efebfefdfbe506d413f9edf321c809072c2bf232f7e613eb0c20100c22eb0ef1f718073014f2ede005f82d2cf0f402fcf336e3fb1a45fd03f21e0424f5e1000b05161a20ea20e906e10419fefdfce917f709def306e117fee411fefeda08e521f9f8eb12080401f00107edea310de8e6a9f2fafd040e00f8050f2211e811ebf119df2bfde3fcfcfcf20d30f80a150d1c21fb0b0b2212e6f41e05f1f4d821fc221805fb04190fdd04f90feed6e41805090709f6111e02f5f5f3011b061411290d130ef6fe100402db0ef5f20d2de4f6fd17100ee70209e0fb14ee10eb33f206fee7f6ee14e7fd131fc50de4191226f923fbefe5fb17041a0f17f914fd08ecf101030efb100dfbfcffeb');
SELECT pg_catalog.setval('public.events_id_seq', 5, true);
SELECT pg_catalog.setval('public.observations_id_seq', 18, true);
SELECT pg_catalog.setval('public.rules_id_seq', 1, true);
SELECT pg_catalog.setval('public.targets_id_seq', 8, true);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (provider, day);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.evidence_keys
    ADD CONSTRAINT evidence_keys_pkey PRIMARY KEY (address);
ALTER TABLE ONLY public.mandates
    ADD CONSTRAINT mandates_once UNIQUE (owner, key, wallet, generation);
ALTER TABLE ONLY public.mandates
    ADD CONSTRAINT mandates_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.observations
    ADD CONSTRAINT observations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_once UNIQUE (kind, owner, key);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.origins
    ADD CONSTRAINT origins_pkey PRIMARY KEY (origin);
ALTER TABLE ONLY public.rollups
    ADD CONSTRAINT rollups_pkey PRIMARY KEY (target_id, kind, day);
ALTER TABLE ONLY public.rules
    ADD CONSTRAINT rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (target_id, version);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.spends
    ADD CONSTRAINT spends_pkey PRIMARY KEY (operation_id);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_identity UNIQUE (url_key, method, mcp_tool);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.terms
    ADD CONSTRAINT terms_pkey PRIMARY KEY (target_id);
ALTER TABLE ONLY public.tollmap_version
    ADD CONSTRAINT tollmap_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.vectors
    ADD CONSTRAINT vectors_pkey PRIMARY KEY (key);
CREATE INDEX ix_events_at ON public.events USING btree (at);
CREATE INDEX ix_events_target_id ON public.events USING btree (target_id);
CREATE INDEX ix_targets_due_at ON public.targets USING btree (due_at);
CREATE INDEX ix_targets_host ON public.targets USING btree (host);
CREATE INDEX ix_targets_provider ON public.targets USING btree (provider);
CREATE INDEX ix_targets_revision ON public.targets USING btree (revision);
CREATE INDEX ix_targets_tool_id ON public.targets USING btree (tool_id);
CREATE INDEX ix_terms_search_key ON public.terms USING btree (search_key);
CREATE INDEX observations_by_target ON public.observations USING btree (target_id, at);
CREATE INDEX operations_open ON public.operations USING btree (kind, is_open);
CREATE INDEX spends_by_agent ON public.spends USING btree (agent, counted_at);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id);
ALTER TABLE ONLY public.observations
    ADD CONSTRAINT observations_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id);
ALTER TABLE ONLY public.rollups
    ADD CONSTRAINT rollups_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id);
ALTER TABLE ONLY public.spends
    ADD CONSTRAINT spends_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES public.operations(id);
ALTER TABLE ONLY public.terms
    ADD CONSTRAINT terms_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id);
