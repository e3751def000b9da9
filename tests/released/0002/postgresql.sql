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
CREATE TABLE public.audits (
    target_id bigint NOT NULL,
    plans bigint NOT NULL,
    tried_at bigint,
    bought_at bigint,
    open_key character varying
);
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
    record text NOT NULL,
    awaited character varying
);
CREATE TABLE public.origin_health (
    origin character varying NOT NULL,
    host character varying NOT NULL,
    provider character varying NOT NULL,
    shard integer NOT NULL,
    probed_at bigint NOT NULL,
    answered_at bigint,
    failures integer NOT NULL,
    failing_since bigint,
    is_down boolean NOT NULL,
    check_at bigint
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
    due_at bigint NOT NULL,
    is_unseeded boolean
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
    revision bigint NOT NULL,
    deliveries text,
    successors text,
    facilitator_support text,
    valid_answers integer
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
    search_credit double precision NOT NULL,
    earlier_offers text,
    search_judged text,
    input_layout text,
    extensions text,
    first_accepts text,
    per_request text,
    schema_source character varying,
    named_provider character varying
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
INSERT INTO public.budgets VALUES ('a.example', 20818, 1);
INSERT INTO public.budgets VALUES ('b.example', 20818, 1);
INSERT INTO public.budgets VALUES ('c.example', 20818, 1);
INSERT INTO public.budgets VALUES ('a.example', 20819, 1);
INSERT INTO public.budgets VALUES ('b.example', 20819, 1);
INSERT INTO public.budgets VALUES ('c.example', 20819, 1);
INSERT INTO public.budgets VALUES ('127.7.0.1', 20819, 3);
INSERT INTO public.counters VALUES ('crawler_seen_at', 1798790013001);
INSERT INTO public.counters VALUES ('outcome:valid_402', 11);
INSERT INTO public.counters VALUES ('outcome:not_found', 1);
INSERT INTO public.counters VALUES ('rolled_up_to_day', 20818);
INSERT INTO public.counters VALUES ('revision', 16);
INSERT INTO public.events VALUES (1798790013419001, 1, 1798703613001, 'price', '0.001003 USDC on Base → 0.001002 USDC on Base', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1003"}', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1002"}', false);
INSERT INTO public.events VALUES (1798790013419002, 1, 1798703613001, 'schema', 'compatible: input.city is no longer required', '{"input":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]},"output":{"type":"object","properties":{"t":{"type":"number"}},"required":[]}}', '{"input":{"type":"object","properties":{"city":{"type":"string"}},"required":[]},"output":{"type":"object","properties":{"t":{"type":"number"}},"required":[]}}', false);
INSERT INTO public.events VALUES (1798790013555001, 2, 1798790013001, 'payee', '0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1 → 0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2', '["0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"]', '["0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"]', true);
INSERT INTO public.events VALUES (1798790013582001, 3, 1798790013001, 'price', '0.005 USDC on Base → 0.9 USDC on Base', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"5000"}', '{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"900000"}', true);
INSERT INTO public.evidence_keys VALUES ('0x493127C136163651aC82522A4b204A0cF372Ff26', 'active');
INSERT INTO public.mandates VALUES ('mnd_722cdf28c4ba0c8cff7a7556', 'default', 'acme-news:plan', '0x4c6a9423e467b75a05fafce9dc27805432df18a3', 0, 1798790013001, '{"id":"mnd_722cdf28c4ba0c8cff7a7556","kind":"mandate","service":"acme-news","wallet":"0x4c6a9423e467b75a05fafce9dc27805432df18a3","network":"eip155:1337","token":"0x5fbdb2315678afecb367f032d93f642f64180aa3","decimals":6,"valid_after":1798790013,"terms":{"key":"acme-news:plan","label":"News, monthly","total_okrw":118800,"per_okrw":9900,"approve_cap_okrw":9900,"calls":12,"days":360,"valid_after":null,"merchant_charges":true,"period":{"seconds":2592000,"max_runs":1,"max_spend_okrw":null},"permissions":[{"target":"0x2279b7a0a67db372996a5fab50d91eaa73d2ebe6","signature":"pay(bytes32,uint256,uint256)","predicates":[{"arg":1,"op":"eq","okrw":null,"uint":"2","bytes32":null,"address":null},{"arg":2,"op":"lte","okrw":9900,"uint":null,"bytes32":null,"address":null}]}]},"total_okrw":118800,"per_okrw":9900,"calls":12,"valid_until":1829894013,"ended":null,"intents_applied":[],"used":{"runs":1,"spent":"9900000000"},"window":0,"used_in_window":{"runs":1,"spent":"9900000000"},"failures":0,"unreported":{}}');
INSERT INTO public.observations VALUES (4, 1, 1798703613001, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (5, 2, 1798703613001, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (6, 3, 1798703613001, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (7, 1, 1798790013001, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (8, 2, 1798790013001, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (9, 3, 1798790013001, 'probe', true, 'valid_402', NULL, 50, 1);
INSERT INTO public.observations VALUES (10, 4, 1798790013001, 'probe', true, 'valid_402', 402, 0, 2);
INSERT INTO public.observations VALUES (11, 5, 1798790013001, 'probe', true, 'valid_402', 402, 4, 2);
INSERT INTO public.observations VALUES (12, 6, 1798790013001, 'probe', NULL, 'not_found', 404, 4, 2);
INSERT INTO public.observations VALUES (13, 4, 1798790013001, 'paid', true, 'delivered', 200, 56, 0);
INSERT INTO public.observations VALUES (14, 4, 1798790013001, 'paid', true, 'delivered', 200, 144, 0);
INSERT INTO public.observations VALUES (15, 4, 1798790013001, 'paid', false, 'failed', 500, NULL, 0);
INSERT INTO public.operations VALUES ('op_751ebe275de92d1c9bc1f3a9', 'purchase', 'default', 'collected', false, 1798790016216, '{"id":"op_751ebe275de92d1c9bc1f3a9","owner":"default","key":"collected","isOpen":false,"steps":[{"step":"reserved","at":"2027-01-01T07:53:36.216000Z"},{"step":"signed","at":"2027-01-01T07:53:36.327000Z"},{"step":"answered","at":"2027-01-01T07:53:36.806000Z"},{"step":"settled","at":"2027-01-01T07:53:36.905000Z"},{"step":"collected","at":"2027-01-01T07:53:36.965000Z"}],"toolId":"127.7.0.1:forecast:ddbea4ae4825","url":"http://127.7.0.1:34547/forecast","origin":"EXTERNAL_X402","external":{"merchant":"127.7.0.1"},"route":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxCost":"10000","price":"10000 units of 0x5fbdb2315678afecb367f032d93f642f64180aa3 on a local chain","requirementsHash":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb","preconditions":[]},"payment":{"state":"paid","charged":"10000","transaction":"0xbb74d399b748366305995f0bbc23c111a9248ea4a20a977d96399ce5be228bcd","block":10,"settledBy":"0x7d9e3c58f34a3c292b17876a9ca3399d6641d7a5"},"delivery":{"state":"delivered","note":null,"status":200,"contentType":"application/json","headers":{},"bodyBase64":"eyJ0ZW1wZXJhdHVyZSI6IDR9"},"evidence":{"body":{"version":1,"evidenceId":"op_08dd48319ed737f371cf48ff","issuedAt":1798790013,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.7.0.1:34547/forecast?n=collected"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.7.0.1:forecast:ddbea4ae4825"},"listedUrl":{"source":"TOLLMAP_OBSERVED","value":"http://127.7.0.1:34547/forecast"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0x20b8398ce1d6949b823b9d45bda0f96698d39c6d0965cfb0f41d13f34c938134"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x6e2549ed7b38973da71246f21a7d15b4a3a74555c598e9ee2498fee214c2d75f"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xcd27dbf997eec91c569ea2376f14361fca5c30cfca800c61c9279602fcdc574b"},"responseHeadersHash":{"source":"TOLLMAP_OBSERVED","value":"0x84399baa701a3cbf4545eeda4d544a0a856ad58881c661510480fa49e2192b43"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":200},"delivery":{"source":"TOLLMAP_OBSERVED","value":"delivered"},"resultUrl":{"source":"TOLLMAP_OBSERVED","value":null},"receiptCheck":{"source":"TOLLMAP_OBSERVED","value":null},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2027-01-01T07:53:33.001000+00:00","forwardedAt":"2027-01-01T07:53:33.001000+00:00","latencyMs":56}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"paid"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":"0xbb74d399b748366305995f0bbc23c111a9248ea4a20a977d96399ce5be228bcd"},"block":{"source":"ONCHAIN_VERIFIABLE","value":10},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":"0x7d9e3c58f34a3c292b17876a9ca3399d6641d7a5"},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":"10000"},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null},"receipt":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x786fe333b1ca29516194a853eed73d3d829029cf7a4e9cfe369604f2db7a4dd7","signature":"0xa3045c55f581c7ebe9a0d7897435ec3f6dee269a6c511fed6f62498d4656bce75f60208592d495f5027eaba7254f7d544ff666b2f660781416d9f91c7438d91f1b","signer":"0x493127C136163651aC82522A4b204A0cF372Ff26"},"receipt":null,"requiredReceiptVersion":null,"passedOver":[],"cautions":[{"code":"LIKELY_COPY","message":"Its 402 gives a URL of a.example, another listed provider, as its own. It may be a copy."}],"abandoned":null,"isCollected":true,"isRepeat":false,"serviceIsAway":false,"requestHash":"1f2a7245fb16e68d522820fe4689b9dff288ecbeca61eabe496b6b596cb85efa","callHash":"8aa9fe70ea7f5b3dd3212cec5d3df79aeb1cc091a7515b87a9362b6b4a06488d","quoteId":"op_08dd48319ed737f371cf48ff","sinceBlock":9,"allowance":null,"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x4c6a9423e467b75a05fafce9dc27805432df18a3","payTo":"0x18c44ab9a438a0481aba14c4de20ae7f98d8abcb","amount":"10000","nonce":"0x20b8398ce1d6949b823b9d45bda0f96698d39c6d0965cfb0f41d13f34c938134","deadline":1798790076,"byPermit2":false,"metered":false},"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x4C6a9423E467b75a05fAfCE9dc27805432dF18A3","to":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","value":"10000","validAfter":"0","validBefore":"1798790076","nonce":"0x20b8398ce1d6949b823b9d45bda0f96698d39c6d0965cfb0f41d13f34c938134"},"signature":"0x68ed01ce2f3d4e832dd3cbd31bc35d194c8987405144b44e4767eb2187f989ff041748dc49bfad15728dbbcac1d323e152365cdb5797de55f7dae6b27184c2141c"},"resource":{"url":"https://a.example/x","description":"Weather forecast for a city","mimeType":"application/json"},"extensions":{}},"error":null}', NULL);
INSERT INTO public.operations VALUES ('op_b44de3a7bc979f745602933d', 'forward', 'local', 'eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0xa3dc2022bc567c48c77dcaa7b54fb3a11c86c5d502fd79b970b34c4aa7c919f6', false, 1798790013001, '{"id":"op_b44de3a7bc979f745602933d","owner":"local","key":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0xa3dc2022bc567c48c77dcaa7b54fb3a11c86c5d502fd79b970b34c4aa7c919f6","isOpen":false,"steps":[{"step":"quoted","at":"2027-01-01T07:53:33.001000Z"},{"step":"received","at":"2027-01-01T07:53:33.001000Z"},{"step":"forwarding","at":"2027-01-01T07:53:33.001000Z"},{"step":"answered","at":"2027-01-01T07:53:33.001000Z"},{"step":"reconciled","at":"2027-01-01T07:53:33.001000Z"}],"targetId":4,"toolId":"127.7.0.1:forecast:ddbea4ae4825","method":"GET","url":"http://127.7.0.1:34547/forecast?n=uncollected","headers":{},"body":null,"accepts":[{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}],"isBodyInBase64":false,"listedUrl":"http://127.7.0.1:34547/forecast","publicUrl":"http://127.7.0.1:34547/forecast?n=uncollected","declared":{"mediaType":"application/json","outputSchema":null,"outputExample":null},"sinceBlock":10,"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x4C6a9423E467b75a05fAfCE9dc27805432dF18A3","to":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","value":"10000","validAfter":"0","validBefore":"1798790077","nonce":"0xa3dc2022bc567c48c77dcaa7b54fb3a11c86c5d502fd79b970b34c4aa7c919f6"},"signature":"0x1348fbc3f7e849416f6b82d27bcc41ab6a9e58095de77ea42c18ab3668a175ff3effcfb2b8cfa9f70b6cbbbb13c05302e3ce7172b930af0ec3ee3d15c50388951c"},"resource":{"url":"https://a.example/x","description":"Weather forecast for a city","mimeType":"application/json"},"extensions":{}},"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x4c6a9423e467b75a05fafce9dc27805432df18a3","payTo":"0x18c44ab9a438a0481aba14c4de20ae7f98d8abcb","amount":"10000","nonce":"0xa3dc2022bc567c48c77dcaa7b54fb3a11c86c5d502fd79b970b34c4aa7c919f6","deadline":1798790077,"byPermit2":false,"metered":false},"sendings":1,"delivery":{"state":"delivered","note":null,"status":200,"contentType":"application/json","headers":{},"bodyBase64":"eyJ0ZW1wZXJhdHVyZSI6IDR9"},"job":null,"payment":{"state":"paid","charged":"10000","transaction":"0x3b5a32f385135fea869a980f7b4a2fbab39225ffecc32e2193885d49913ebe81","block":11,"settledBy":"0x7d9e3c58f34a3c292b17876a9ca3399d6641d7a5"},"latencyMs":144,"stated":{},"promise":null,"receiptJson":null,"receipt":null,"isOwnExample":false,"isInHealth":true,"isInDeliveries":true,"evidence":{"body":{"version":1,"evidenceId":"op_b44de3a7bc979f745602933d","issuedAt":1798790013,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.7.0.1:34547/forecast?n=uncollected"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.7.0.1:forecast:ddbea4ae4825"},"listedUrl":{"source":"TOLLMAP_OBSERVED","value":"http://127.7.0.1:34547/forecast"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0xa3dc2022bc567c48c77dcaa7b54fb3a11c86c5d502fd79b970b34c4aa7c919f6"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0xd99461dd741ad38eb2e2b8aba03e68358b2d08204d3979a540f341a98a2c2b20"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xcd27dbf997eec91c569ea2376f14361fca5c30cfca800c61c9279602fcdc574b"},"responseHeadersHash":{"source":"TOLLMAP_OBSERVED","value":"0x84399baa701a3cbf4545eeda4d544a0a856ad58881c661510480fa49e2192b43"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":200},"delivery":{"source":"TOLLMAP_OBSERVED","value":"delivered"},"resultUrl":{"source":"TOLLMAP_OBSERVED","value":null},"receiptCheck":{"source":"TOLLMAP_OBSERVED","value":null},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2027-01-01T07:53:33.001000+00:00","forwardedAt":"2027-01-01T07:53:33.001000+00:00","latencyMs":144}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"paid"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":"0x3b5a32f385135fea869a980f7b4a2fbab39225ffecc32e2193885d49913ebe81"},"block":{"source":"ONCHAIN_VERIFIABLE","value":11},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":"0x7d9e3c58f34a3c292b17876a9ca3399d6641d7a5"},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":"10000"},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null},"receipt":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x43368998bba07a9093bf8844c2dddd48dc74b75a9137a255e34e9ab34ea24f1e","signature":"0x167a87a02a4b9e36b0ac36deba9f924f131fd550c32f0bbfa81abab672d2e80268786470026dcf07ec657a224ddb7463be5b707d23fd5086ccc6df38e5c76f591c","signer":"0x493127C136163651aC82522A4b204A0cF372Ff26"}}', NULL);
INSERT INTO public.operations VALUES ('op_48ddfdd5ff611ee4ff164d0f', 'purchase', 'default', 'uncollected', false, 1798790017413, '{"id":"op_48ddfdd5ff611ee4ff164d0f","owner":"default","key":"uncollected","isOpen":false,"steps":[{"step":"reserved","at":"2027-01-01T07:53:37.413000Z"},{"step":"signed","at":"2027-01-01T07:53:37.535000Z"},{"step":"answered","at":"2027-01-01T07:53:38.305000Z"},{"step":"settled","at":"2027-01-01T07:53:38.531000Z"}],"toolId":"127.7.0.1:forecast:ddbea4ae4825","url":"http://127.7.0.1:34547/forecast","origin":"EXTERNAL_X402","external":{"merchant":"127.7.0.1"},"route":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxCost":"10000","price":"10000 units of 0x5fbdb2315678afecb367f032d93f642f64180aa3 on a local chain","requirementsHash":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb","preconditions":[]},"payment":{"state":"paid","charged":"10000","transaction":"0x3b5a32f385135fea869a980f7b4a2fbab39225ffecc32e2193885d49913ebe81","block":11,"settledBy":"0x7d9e3c58f34a3c292b17876a9ca3399d6641d7a5"},"delivery":{"state":"delivered","note":null,"status":200,"contentType":"application/json","headers":{},"bodyBase64":"eyJ0ZW1wZXJhdHVyZSI6IDR9"},"evidence":{"body":{"version":1,"evidenceId":"op_b44de3a7bc979f745602933d","issuedAt":1798790013,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.7.0.1:34547/forecast?n=uncollected"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.7.0.1:forecast:ddbea4ae4825"},"listedUrl":{"source":"TOLLMAP_OBSERVED","value":"http://127.7.0.1:34547/forecast"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0xa3dc2022bc567c48c77dcaa7b54fb3a11c86c5d502fd79b970b34c4aa7c919f6"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0xd99461dd741ad38eb2e2b8aba03e68358b2d08204d3979a540f341a98a2c2b20"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xcd27dbf997eec91c569ea2376f14361fca5c30cfca800c61c9279602fcdc574b"},"responseHeadersHash":{"source":"TOLLMAP_OBSERVED","value":"0x84399baa701a3cbf4545eeda4d544a0a856ad58881c661510480fa49e2192b43"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":200},"delivery":{"source":"TOLLMAP_OBSERVED","value":"delivered"},"resultUrl":{"source":"TOLLMAP_OBSERVED","value":null},"receiptCheck":{"source":"TOLLMAP_OBSERVED","value":null},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2027-01-01T07:53:33.001000+00:00","forwardedAt":"2027-01-01T07:53:33.001000+00:00","latencyMs":144}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"paid"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":"0x3b5a32f385135fea869a980f7b4a2fbab39225ffecc32e2193885d49913ebe81"},"block":{"source":"ONCHAIN_VERIFIABLE","value":11},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":"0x7d9e3c58f34a3c292b17876a9ca3399d6641d7a5"},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":"10000"},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null},"receipt":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x43368998bba07a9093bf8844c2dddd48dc74b75a9137a255e34e9ab34ea24f1e","signature":"0x167a87a02a4b9e36b0ac36deba9f924f131fd550c32f0bbfa81abab672d2e80268786470026dcf07ec657a224ddb7463be5b707d23fd5086ccc6df38e5c76f591c","signer":"0x493127C136163651aC82522A4b204A0cF372Ff26"},"receipt":null,"requiredReceiptVersion":null,"passedOver":[],"cautions":[{"code":"LIKELY_COPY","message":"Its 402 gives a URL of a.example, another listed provider, as its own. It may be a copy."}],"abandoned":null,"isCollected":false,"isRepeat":false,"serviceIsAway":false,"requestHash":"164fa2f6af7da27f99b2a6aa67d37824294ac78c3e36f45d79439cff81613731","callHash":"39b06762e52b2ab3769820dc0bee6547733e69fd0433d7ef0a6aebe4c241b9f8","quoteId":"op_b44de3a7bc979f745602933d","sinceBlock":10,"allowance":null,"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x4c6a9423e467b75a05fafce9dc27805432df18a3","payTo":"0x18c44ab9a438a0481aba14c4de20ae7f98d8abcb","amount":"10000","nonce":"0xa3dc2022bc567c48c77dcaa7b54fb3a11c86c5d502fd79b970b34c4aa7c919f6","deadline":1798790077,"byPermit2":false,"metered":false},"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x4C6a9423E467b75a05fAfCE9dc27805432dF18A3","to":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","value":"10000","validAfter":"0","validBefore":"1798790077","nonce":"0xa3dc2022bc567c48c77dcaa7b54fb3a11c86c5d502fd79b970b34c4aa7c919f6"},"signature":"0x1348fbc3f7e849416f6b82d27bcc41ab6a9e58095de77ea42c18ab3668a175ff3effcfb2b8cfa9f70b6cbbbb13c05302e3ce7172b930af0ec3ee3d15c50388951c"},"resource":{"url":"https://a.example/x","description":"Weather forecast for a city","mimeType":"application/json"},"extensions":{}},"error":null}', '164fa2f6af7da27f99b2a6aa67d37824294ac78c3e36f45d79439cff81613731');
INSERT INTO public.operations VALUES ('op_d9928b4f6244ef30209e3b12', 'purchase', 'default', 'open-and-failed', true, 1798790020817, '{"id":"op_d9928b4f6244ef30209e3b12","owner":"default","key":"open-and-failed","isOpen":true,"steps":[{"step":"reserved","at":"2027-01-01T07:53:40.817000Z"},{"step":"signed","at":"2027-01-01T07:53:40.973000Z"},{"step":"answered","at":"2027-01-01T07:53:41.710000Z"},{"step":"collected","at":"2027-01-01T07:53:41.760000Z"}],"toolId":"127.7.0.1:forecast:ddbea4ae4825","url":"http://127.7.0.1:34547/forecast","origin":"EXTERNAL_X402","external":{"merchant":"127.7.0.1"},"route":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxCost":"10000","price":"10000 units of 0x5fbdb2315678afecb367f032d93f642f64180aa3 on a local chain","requirementsHash":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb","preconditions":[]},"payment":{"state":"pending","charged":"0","transaction":null,"block":null,"settledBy":null},"delivery":{"state":"failed","note":"it answered 500: {}","status":500,"contentType":null,"headers":{},"bodyBase64":"e30="},"evidence":{"body":{"version":1,"evidenceId":"op_4aaad820dd29ba7b58f75fd3","issuedAt":1798790013,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.7.0.1:34547/forecast?n=open-and-failed"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.7.0.1:forecast:ddbea4ae4825"},"listedUrl":{"source":"TOLLMAP_OBSERVED","value":"http://127.7.0.1:34547/forecast"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0xb9af3ebec05e21ab216cd1bca13b646428879a716999a5e9a8c4745a241bebda"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x709e685f47f87ea6f3f5017718b748df6952a7a673c9ffb50610af4a5bb2e1f3"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xb48d38f93eaa084033fc5970bf96e559c33c4cdc07d889ab00b4d63f9590739d"},"responseHeadersHash":{"source":"TOLLMAP_OBSERVED","value":"0xa201fd47bb0c7db917bbbbf711987ccf2f03b5df263ebc63c8c51da5a9c5a814"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":500},"delivery":{"source":"TOLLMAP_OBSERVED","value":"failed"},"resultUrl":{"source":"TOLLMAP_OBSERVED","value":null},"receiptCheck":{"source":"TOLLMAP_OBSERVED","value":null},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2027-01-01T07:53:33.001000+00:00","forwardedAt":"2027-01-01T07:53:33.001000+00:00","latencyMs":8}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"pending"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":null},"block":{"source":"ONCHAIN_VERIFIABLE","value":null},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":null},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":null},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null},"receipt":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x486d1207355119ea04d90a424f52e0f1847c2b21b5db411162d4bae4ecec53d3","signature":"0x9a134ed76c364722a483c2c1c3a1be1d01a0df2381b3f5939febf3d7c0810da96cb1fd0efd20f3f2bfe4df3dd0e94c080b8744225182ab44fe03c9b38eab249c1c","signer":"0x493127C136163651aC82522A4b204A0cF372Ff26"},"receipt":null,"requiredReceiptVersion":null,"passedOver":[],"cautions":[{"code":"LIKELY_COPY","message":"Its 402 gives a URL of a.example, another listed provider, as its own. It may be a copy."}],"abandoned":null,"isCollected":true,"isRepeat":false,"serviceIsAway":false,"requestHash":"857e5c465142789137cd8bf95b53b91fc99d7caa92d27439a0b47cbcfd30767f","callHash":"a2829ec08444cb45aee947248e6c44232c97ea75aab7e6efbd7930fe462fef5f","quoteId":"op_4aaad820dd29ba7b58f75fd3","sinceBlock":13,"allowance":null,"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x4c6a9423e467b75a05fafce9dc27805432df18a3","payTo":"0x18c44ab9a438a0481aba14c4de20ae7f98d8abcb","amount":"10000","nonce":"0xb9af3ebec05e21ab216cd1bca13b646428879a716999a5e9a8c4745a241bebda","deadline":1798790080,"byPermit2":false,"metered":false},"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x4C6a9423E467b75a05fAfCE9dc27805432dF18A3","to":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","value":"10000","validAfter":"0","validBefore":"1798790080","nonce":"0xb9af3ebec05e21ab216cd1bca13b646428879a716999a5e9a8c4745a241bebda"},"signature":"0x0a99191195f94533151139d4617fb665dfdfed35892c535942c29de47fbc29ce277c0d85355e37e10920ab9c941b724e01cf8cd522b47b36c775c677749b81aa1b"},"resource":{"url":"https://a.example/x","description":"Weather forecast for a city","mimeType":"application/json"},"extensions":{}},"error":"SETTLEMENT_PENDING"}', NULL);
INSERT INTO public.operations VALUES ('op_08dd48319ed737f371cf48ff', 'forward', 'local', 'eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0x20b8398ce1d6949b823b9d45bda0f96698d39c6d0965cfb0f41d13f34c938134', false, 1798790013001, '{"id":"op_08dd48319ed737f371cf48ff","owner":"local","key":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0x20b8398ce1d6949b823b9d45bda0f96698d39c6d0965cfb0f41d13f34c938134","isOpen":false,"steps":[{"step":"quoted","at":"2027-01-01T07:53:33.001000Z"},{"step":"received","at":"2027-01-01T07:53:33.001000Z"},{"step":"forwarding","at":"2027-01-01T07:53:33.001000Z"},{"step":"answered","at":"2027-01-01T07:53:33.001000Z"},{"step":"reconciled","at":"2027-01-01T07:53:33.001000Z"}],"targetId":4,"toolId":"127.7.0.1:forecast:ddbea4ae4825","method":"GET","url":"http://127.7.0.1:34547/forecast?n=collected","headers":{},"body":null,"accepts":[{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}],"isBodyInBase64":false,"listedUrl":"http://127.7.0.1:34547/forecast","publicUrl":"http://127.7.0.1:34547/forecast?n=collected","declared":{"mediaType":"application/json","outputSchema":null,"outputExample":null},"sinceBlock":9,"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x4C6a9423E467b75a05fAfCE9dc27805432dF18A3","to":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","value":"10000","validAfter":"0","validBefore":"1798790076","nonce":"0x20b8398ce1d6949b823b9d45bda0f96698d39c6d0965cfb0f41d13f34c938134"},"signature":"0x68ed01ce2f3d4e832dd3cbd31bc35d194c8987405144b44e4767eb2187f989ff041748dc49bfad15728dbbcac1d323e152365cdb5797de55f7dae6b27184c2141c"},"resource":{"url":"https://a.example/x","description":"Weather forecast for a city","mimeType":"application/json"},"extensions":{}},"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x4c6a9423e467b75a05fafce9dc27805432df18a3","payTo":"0x18c44ab9a438a0481aba14c4de20ae7f98d8abcb","amount":"10000","nonce":"0x20b8398ce1d6949b823b9d45bda0f96698d39c6d0965cfb0f41d13f34c938134","deadline":1798790076,"byPermit2":false,"metered":false},"sendings":1,"delivery":{"state":"delivered","note":null,"status":200,"contentType":"application/json","headers":{},"bodyBase64":"eyJ0ZW1wZXJhdHVyZSI6IDR9"},"job":null,"payment":{"state":"paid","charged":"10000","transaction":"0xbb74d399b748366305995f0bbc23c111a9248ea4a20a977d96399ce5be228bcd","block":10,"settledBy":"0x7d9e3c58f34a3c292b17876a9ca3399d6641d7a5"},"latencyMs":56,"stated":{},"promise":null,"receiptJson":null,"receipt":null,"isOwnExample":false,"isInHealth":true,"isInDeliveries":true,"evidence":{"body":{"version":1,"evidenceId":"op_08dd48319ed737f371cf48ff","issuedAt":1798790013,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.7.0.1:34547/forecast?n=collected"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.7.0.1:forecast:ddbea4ae4825"},"listedUrl":{"source":"TOLLMAP_OBSERVED","value":"http://127.7.0.1:34547/forecast"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0x20b8398ce1d6949b823b9d45bda0f96698d39c6d0965cfb0f41d13f34c938134"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x6e2549ed7b38973da71246f21a7d15b4a3a74555c598e9ee2498fee214c2d75f"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xcd27dbf997eec91c569ea2376f14361fca5c30cfca800c61c9279602fcdc574b"},"responseHeadersHash":{"source":"TOLLMAP_OBSERVED","value":"0x84399baa701a3cbf4545eeda4d544a0a856ad58881c661510480fa49e2192b43"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":200},"delivery":{"source":"TOLLMAP_OBSERVED","value":"delivered"},"resultUrl":{"source":"TOLLMAP_OBSERVED","value":null},"receiptCheck":{"source":"TOLLMAP_OBSERVED","value":null},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2027-01-01T07:53:33.001000+00:00","forwardedAt":"2027-01-01T07:53:33.001000+00:00","latencyMs":56}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"paid"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":"0xbb74d399b748366305995f0bbc23c111a9248ea4a20a977d96399ce5be228bcd"},"block":{"source":"ONCHAIN_VERIFIABLE","value":10},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":"0x7d9e3c58f34a3c292b17876a9ca3399d6641d7a5"},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":"10000"},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null},"receipt":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x786fe333b1ca29516194a853eed73d3d829029cf7a4e9cfe369604f2db7a4dd7","signature":"0xa3045c55f581c7ebe9a0d7897435ec3f6dee269a6c511fed6f62498d4656bce75f60208592d495f5027eaba7254f7d544ff666b2f660781416d9f91c7438d91f1b","signer":"0x493127C136163651aC82522A4b204A0cF372Ff26"}}', NULL);
INSERT INTO public.operations VALUES ('op_07b28c239ab5c5f0701b1790', 'run', 'mnd_722cdf28c4ba0c8cff7a7556', 'int_00000001', false, 1798790013001, '{"id":"op_07b28c239ab5c5f0701b1790","owner":"mnd_722cdf28c4ba0c8cff7a7556","key":"int_00000001","isOpen":false,"steps":[{"step":"reserved","at":"2027-01-01T07:53:33.001000Z"},{"step":"signed","at":"2027-01-01T07:53:33.001000Z"},{"step":"signed","at":"2027-01-01T07:53:33.001000Z"},{"step":"settled","at":"2027-01-01T07:53:33.001000Z"}],"summary":"The first month","contentHash":"e3fa6ce1ee1d86ae93853a4b24977d8485454c9590babfc6023431d68c7443c4","network":"eip155:1337","wallet":"0x4c6a9423e467b75a05fafce9dc27805432df18a3","calls":[{"target":"0x5fbdb2315678afecb367f032d93f642f64180aa3","value":"0","data":"0x095ea7b30000000000000000000000002279b7a0a67db372996a5fab50d91eaa73d2ebe6000000000000000000000000000000000000000000000000000000024e160300"},{"target":"0x2279b7a0a67db372996a5fab50d91eaa73d2ebe6","value":"0","data":"0x7a95d83700000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000024e160300"}],"declared":"9900000000","deadline":1798790913,"window":0,"sent":[{"raw":"0x02f8b182053980843b9aca00845b846db082e264945fbdb2315678afecb367f032d93f642f64180aa380b844095ea7b30000000000000000000000002279b7a0a67db372996a5fab50d91eaa73d2ebe6000000000000000000000000000000000000000000000000000000024e160300c001a02b3068c27d798a7b59f7866ccd132352cae42724f113229452dd9a286b4bfe41a07c4f8f62d925600256f3b1dedf0d3082dbeea69fd889dee761240c1ec7e9c234","hash":"0xa540572580f05adb2d78d7c3f180008924420313eca4a8f81cb1f3493ab0e029","nonce":0,"state":"succeeded"},{"raw":"0x02f8d282053901843b9aca0084578bb52a8301290b942279b7a0a67db372996a5fab50d91eaa73d2ebe680b8647a95d83700000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000024e160300c001a0fe86634a4ada1b290f0d9383b6adc627ed6acf25842176eaecd887cc51c06117a0774b4c74bc82c77a678e6680947a8ad4efddd80b19c71078c14b784a0f2cec7d","hash":"0xfd0559c5ee3dc4ffaebbab549aecb779803633c8da7763fda90471cedc11df9c","nonce":1,"state":"succeeded"}],"clearing":[],"stopped":null,"charged":"9900000000"}', NULL);
INSERT INTO public.operations VALUES ('op_4aaad820dd29ba7b58f75fd3', 'forward', 'local', 'eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0xb9af3ebec05e21ab216cd1bca13b646428879a716999a5e9a8c4745a241bebda', true, 1798790013001, '{"id":"op_4aaad820dd29ba7b58f75fd3","owner":"local","key":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0xb9af3ebec05e21ab216cd1bca13b646428879a716999a5e9a8c4745a241bebda","isOpen":true,"steps":[{"step":"quoted","at":"2027-01-01T07:53:33.001000Z"},{"step":"received","at":"2027-01-01T07:53:33.001000Z"},{"step":"forwarding","at":"2027-01-01T07:53:33.001000Z"},{"step":"answered","at":"2027-01-01T07:53:33.001000Z"},{"step":"reconciled","at":"2027-01-01T07:53:33.001000Z"}],"targetId":4,"toolId":"127.7.0.1:forecast:ddbea4ae4825","method":"GET","url":"http://127.7.0.1:34547/forecast?n=open-and-failed","headers":{},"body":null,"accepts":[{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}],"isBodyInBase64":false,"listedUrl":"http://127.7.0.1:34547/forecast","publicUrl":"http://127.7.0.1:34547/forecast?n=open-and-failed","declared":{"mediaType":"application/json","outputSchema":null,"outputExample":null},"sinceBlock":13,"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x4C6a9423E467b75a05fAfCE9dc27805432dF18A3","to":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","value":"10000","validAfter":"0","validBefore":"1798790080","nonce":"0xb9af3ebec05e21ab216cd1bca13b646428879a716999a5e9a8c4745a241bebda"},"signature":"0x0a99191195f94533151139d4617fb665dfdfed35892c535942c29de47fbc29ce277c0d85355e37e10920ab9c941b724e01cf8cd522b47b36c775c677749b81aa1b"},"resource":{"url":"https://a.example/x","description":"Weather forecast for a city","mimeType":"application/json"},"extensions":{}},"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x4c6a9423e467b75a05fafce9dc27805432df18a3","payTo":"0x18c44ab9a438a0481aba14c4de20ae7f98d8abcb","amount":"10000","nonce":"0xb9af3ebec05e21ab216cd1bca13b646428879a716999a5e9a8c4745a241bebda","deadline":1798790080,"byPermit2":false,"metered":false},"sendings":1,"delivery":{"state":"failed","note":"it answered 500: {}","status":500,"contentType":null,"headers":{},"bodyBase64":"e30="},"job":null,"payment":{"state":"pending","charged":"0","transaction":null,"block":null,"settledBy":null},"latencyMs":8,"stated":{},"promise":null,"receiptJson":null,"receipt":null,"isOwnExample":false,"isInHealth":true,"isInDeliveries":false,"evidence":{"body":{"version":1,"evidenceId":"op_4aaad820dd29ba7b58f75fd3","issuedAt":1798790013,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.7.0.1:34547/forecast?n=open-and-failed"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.7.0.1:forecast:ddbea4ae4825"},"listedUrl":{"source":"TOLLMAP_OBSERVED","value":"http://127.7.0.1:34547/forecast"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"54c72ad504bb2493c93ef30eae26e397d9c2c08846ebeb6112fa39326c830edb"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x4c6a9423e467b75a05fafce9dc27805432df18a3/0xb9af3ebec05e21ab216cd1bca13b646428879a716999a5e9a8c4745a241bebda"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x709e685f47f87ea6f3f5017718b748df6952a7a673c9ffb50610af4a5bb2e1f3"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xb48d38f93eaa084033fc5970bf96e559c33c4cdc07d889ab00b4d63f9590739d"},"responseHeadersHash":{"source":"TOLLMAP_OBSERVED","value":"0xa201fd47bb0c7db917bbbbf711987ccf2f03b5df263ebc63c8c51da5a9c5a814"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":500},"delivery":{"source":"TOLLMAP_OBSERVED","value":"failed"},"resultUrl":{"source":"TOLLMAP_OBSERVED","value":null},"receiptCheck":{"source":"TOLLMAP_OBSERVED","value":null},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2027-01-01T07:53:33.001000+00:00","forwardedAt":"2027-01-01T07:53:33.001000+00:00","latencyMs":8}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"pending"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":null},"block":{"source":"ONCHAIN_VERIFIABLE","value":null},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":null},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":null},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null},"receipt":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x486d1207355119ea04d90a424f52e0f1847c2b21b5db411162d4bae4ecec53d3","signature":"0x9a134ed76c364722a483c2c1c3a1be1d01a0df2381b3f5939febf3d7c0810da96cb1fd0efd20f3f2bfe4df3dd0e94c080b8744225182ab44fe03c9b38eab249c1c","signer":"0x493127C136163651aC82522A4b204A0cF372Ff26"}}', NULL);
INSERT INTO public.origin_health VALUES ('http://127.7.0.1:34547', '127.7.0.1', '127.7.0.1', 56, 1798790013001, 1798790013001, 0, NULL, false, 1798797213001);
INSERT INTO public.origins VALUES ('https://a.example', false, 0, '', 1798793613001);
INSERT INTO public.origins VALUES ('https://b.example', false, 0, '', 1798793613001);
INSERT INTO public.origins VALUES ('https://c.example', false, 0, '', 1798793613001);
INSERT INTO public.origins VALUES ('http://127.7.0.1:34547', true, 0, '', 1798876413001);
INSERT INTO public.rollups VALUES (1, 'probe', 20816, '\x320090c4a40c2c1a');
INSERT INTO public.rollups VALUES (2, 'probe', 20816, '\x320090c4a40c2c1a');
INSERT INTO public.rollups VALUES (3, 'probe', 20816, '\x320090c4a40c2c1a');
INSERT INTO public.schema_versions VALUES (1, 1, 1798530813001, '{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}', '{"type":"object","properties":{"t":{"type":"number"}},"required":[]}', false, '[]');
INSERT INTO public.schema_versions VALUES (1, 2, 1798703613001, '{"type":"object","properties":{"city":{"type":"string"}},"required":[]}', '{"type":"object","properties":{"t":{"type":"number"}},"required":[]}', false, '[{"text":"input.city is no longer required","breaking":false}]');
INSERT INTO public.sources VALUES ('befde498a45b6c82084a07709548fe6ff7cad85ae6f76a971ad9afaa83f20595', 'https://a.example/', '{"source":"https://a.example/","kind":"origin","status":"failed","readAt":"2027-01-01T07:53:33.001000Z","fetched":0,"total":null,"duplicates":0,"new":0,"known":0,"overCap":0,"skipped":{},"reason":"dns_failure","message":"''/openapi.json'': the host name does not resolve","alarm":null,"waitsUntil":null}', '{"missing":{},"yield":[0,1798790013001],"failures":1}', 1798790013001, 1798876413001, true);
INSERT INTO public.sources VALUES ('5d1dd98498cb9c1e0fa2a79db2aa6f6c0cc5a03947fa0a540431ca510a131058', 'https://b.example/', '{"source":"https://b.example/","kind":"origin","status":"failed","readAt":"2027-01-01T07:53:33.001000Z","fetched":0,"total":null,"duplicates":0,"new":0,"known":0,"overCap":0,"skipped":{},"reason":"dns_failure","message":"''/openapi.json'': the host name does not resolve","alarm":null,"waitsUntil":null}', '{"missing":{},"yield":[0,1798790013001],"failures":1}', 1798790013001, 1798876413001, true);
INSERT INTO public.sources VALUES ('db2b59bf0a1fbba430a7bb42aabdea1248396bfbbd89e5548f0edb6a24452ff5', 'https://c.example/', '{"source":"https://c.example/","kind":"origin","status":"failed","readAt":"2027-01-01T07:53:33.001000Z","fetched":0,"total":null,"duplicates":0,"new":0,"known":0,"overCap":0,"skipped":{},"reason":"dns_failure","message":"''/openapi.json'': the host name does not resolve","alarm":null,"waitsUntil":null}', '{"missing":{},"yield":[0,1798790013001],"failures":1}', 1798790013001, 1798876413001, true);
INSERT INTO public.spends VALUES ('op_751ebe275de92d1c9bc1f3a9', 'default', 'default', '127.7.0.1', 'http://127.7.0.1:34547/forecast', '127.7.0.1', '127.7.0.1:forecast:ddbea4ae4825', NULL, 'eip155:1337', '0x5fbdb2315678afecb367f032d93f642f64180aa3', '10000', '10000', 1798790016948);
INSERT INTO public.spends VALUES ('op_48ddfdd5ff611ee4ff164d0f', 'default', 'default', '127.7.0.1', 'http://127.7.0.1:34547/forecast', '127.7.0.1', '127.7.0.1:forecast:ddbea4ae4825', NULL, 'eip155:1337', '0x5fbdb2315678afecb367f032d93f642f64180aa3', '10000', '10000', 1798790018582);
INSERT INTO public.spends VALUES ('op_07b28c239ab5c5f0701b1790', 'default', 'default', '127.7.0.2', 'http://127.7.0.2:43747/', '127.7.0.2', 'acme-news:plan', NULL, 'eip155:1337', '0x5fbdb2315678afecb367f032d93f642f64180aa3', '9900000000', '9900000000', 1798790013001);
INSERT INTO public.spends VALUES ('op_d9928b4f6244ef30209e3b12', 'default', 'default', '127.7.0.1', 'http://127.7.0.1:34547/forecast', '127.7.0.1', '127.7.0.1:forecast:ddbea4ae4825', NULL, 'eip155:1337', '0x5fbdb2315678afecb367f032d93f642f64180aa3', '10000', NULL, 1798790020882);
INSERT INTO public.targets VALUES (1, '6cb65d50d473a369a14b1fa230d90e02', 'GET', true, 'https://a.example/forecast', '', 'https://a.example', 'a.example', 'a.example', 12, 'a.example:forecast:476f6b017140', 1798530813001, 'test', 1, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"https://a.example/forecast"}]}', '[]', NULL, '', 0, 0, NULL, 1798790013001, 1798790013001, 1798793541001, 1798707213001, '\x320090c4a40c2c1a3200904470b12c1a32009004d6032d1a', '\x', 7, NULL, NULL, NULL, 3);
INSERT INTO public.targets VALUES (2, 'c94369b979aa4161c083caf22d4a8712', 'GET', true, 'https://b.example/rates', '', 'https://b.example', 'b.example', 'b.example', 9, 'b.example:rates:900bd6cccdfa', 1798530813001, 'test', 1, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"https://b.example/rates"}]}', '[{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]', NULL, '', 0, 0, NULL, 1798790013001, 1798790013001, 1798790307001, 1798793613001, '\x320090c4a40c2c1a3200904470b12c1a32009004d6032d1a', '\x', 8, NULL, NULL, NULL, 3);
INSERT INTO public.targets VALUES (3, 'fa0d99d66ce21b2f6b07acefc64e20ad', 'GET', true, 'https://c.example/quotes', '', 'https://c.example', 'c.example', 'c.example', 10, 'c.example:quotes:d6e664073231', 1798530813001, 'test', 1, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"https://c.example/quotes"}]}', '[{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]', NULL, '', 0, 0, NULL, 1798790013001, 1798790013001, 1798790307001, 1798793613001, '\x320090c4a40c2c1a3200904470b12c1a32009004d6032d1a', '\x', 9, NULL, NULL, NULL, 3);
INSERT INTO public.targets VALUES (5, '65646e36b5a1d3695e4b4b14415e3e0b', 'GET', true, 'http://127.7.0.1:34547/metered', '', 'http://127.7.0.1:34547', '127.7.0.1', '127.7.0.1', 56, '127.7.0.1:metered:073ce8bc2009', 1798790013001, '/srv/tollmap/seeds/seeds.txt', 3, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"http://127.7.0.1:34547/metered","status":402}]}', '[{"code":"resource_url_differs","message":"resource.url is \"https://a.example/x\", not the URL that was asked","field":"resource.url"},{"code":"unknown_asset","message":"no option is in a known dollar stablecoin","field":"accepts"},{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]', NULL, '71989506b6e01fd4a60d4fc2b4fc23a5', 0, 0, NULL, 1798790013001, 1798790013001, 1798793541001, 0, '\x04009004d6032d1a', '\x', 10, NULL, NULL, NULL, 1);
INSERT INTO public.targets VALUES (6, '489902632ac49d5b62fd4d1e222bac5b', 'GET', false, 'http://127.7.0.1:34547/gone', '', 'http://127.7.0.1:34547', '127.7.0.1', '127.7.0.1', 56, '127.7.0.1:gone:bd0a5bd17aef', 1798790013001, '/srv/tollmap/seeds/seeds.txt', 3, 0, '{}', '{}', NULL, 'rejected', 'not_found', '{"message":"GET was answered 404","steps":[{"method":"GET","url":"http://127.7.0.1:34547/gone","status":404,"excerpt":"{}"},{"method":"POST","url":"http://127.7.0.1:34547/gone","body":{},"status":404,"excerpt":"{}"}]}', '[]', NULL, '', 1, 1, 1798790013001, 1798790013001, NULL, 1798793013785, 0, '\x', '\x', 10, NULL, NULL, NULL, NULL);
INSERT INTO public.targets VALUES (4, '1ccd25b8449841028005030a86ce90d9', 'GET', true, 'http://127.7.0.1:34547/forecast', '', 'http://127.7.0.1:34547', '127.7.0.1', '127.7.0.1', 56, '127.7.0.1:forecast:ddbea4ae4825', 1798790013001, '/srv/tollmap/seeds/seeds.txt', 3, 0, '{}', '{}', NULL, 'admitted', 'valid_402', '{"steps":[{"method":"GET","url":"http://127.7.0.1:34547/forecast","status":402}]}', '[{"code":"resource_url_differs","message":"resource.url is \"https://a.example/x\", not the URL that was asked","field":"resource.url"},{"code":"unknown_asset","message":"no option is in a known dollar stablecoin","field":"accepts"},{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]', NULL, '81114f6bbff72efe97b495db7a2f91ea', 0, 0, NULL, 1798790013001, 1798790013001, 1798793541001, 0, '\x00009004d6032d1a', '\x38009004d6032d1a90009004d6032d1affff9f04d6032d1a', 16, NULL, NULL, NULL, 3);
INSERT INTO public.terms VALUES (1, '[{"scheme":"exact","network":"eip155:8453","amount":"1002","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]', 'Weather forecast for a city', '', '[]', '', '{"type":"object","properties":{"city":{"type":"string"}},"required":[]}', '{"type":"object","properties":{"t":{"type":"number"}},"required":[]}', NULL, NULL, 2, 1798703613001, '[]', 'forecast. Weather forecast for a city. city, t', 'a3d4e53035345de00fc87dffc9968c17', 'weather forecast city', 1, '[[1798703613001,[{"scheme":"exact","network":"eip155:8453","asset":"0x833589fcd6edb6e08f4c7c32d4f71b54bda02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","amount":"1003","maxTimeoutSeconds":60,"extra":{}}]]]', 'GET forecast. Weather forecast for a city. input: city. output: t', NULL, '["bazaar"]', NULL, NULL, NULL, NULL);
INSERT INTO public.terms VALUES (2, '[{"scheme":"exact","network":"eip155:8453","amount":"5000","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]', 'Currency exchange rates', '', '[]', '', NULL, NULL, NULL, NULL, 0, NULL, '[]', 'rates. Currency exchange rates', '66c738cb7a564771ae562028200c5dcd', 'currency exchange rates', 1, '[[1798790013001,[{"scheme":"exact","network":"eip155:8453","asset":"0x833589fcd6edb6e08f4c7c32d4f71b54bda02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","amount":"5000","maxTimeoutSeconds":60,"extra":{}}]]]', 'GET rates. Currency exchange rates', NULL, '[]', NULL, NULL, NULL, NULL);
INSERT INTO public.terms VALUES (3, '[{"scheme":"exact","network":"eip155:8453","amount":"900000","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]', 'Stock quotes', '', '[]', '', NULL, NULL, NULL, NULL, 0, NULL, '[]', 'quotes. Stock quotes', '92a2901763eabe69b296729548bbc1d2', 'stock quotes', 1, '[[1798790013001,[{"scheme":"exact","network":"eip155:8453","asset":"0x833589fcd6edb6e08f4c7c32d4f71b54bda02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","amount":"5000","maxTimeoutSeconds":60,"extra":{}}]]]', 'GET quotes. Stock quotes', NULL, '[]', NULL, NULL, NULL, NULL);
INSERT INTO public.terms VALUES (5, '[{"scheme":"upto","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x316Fc2a3EFbcB25429Cb13208F0Ecf498969b29D","maxTimeoutSeconds":60,"extra":{"facilitatorAddress":"0xBDe8f03CE1A1dC95B8D3F9e8b1EB7dEeE28114B3","assetTransferMethod":"permit2"}}]', 'Weather forecast for a city', '', '[]', '', NULL, NULL, NULL, NULL, 0, NULL, '[]', 'metered. Weather forecast for a city', '4f5abbd1f1bf896e0bbc7d75aacfdb46', 'weather forecast city metered', 1, NULL, 'GET metered. Weather forecast for a city', NULL, '[]', NULL, NULL, NULL, 'a.example');
INSERT INTO public.terms VALUES (4, '[{"scheme":"exact","network":"eip155:1337","amount":"10000","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x18c44AB9a438A0481abA14c4De20Ae7F98D8abCb","maxTimeoutSeconds":60,"extra":{"name":"Test Dollar","version":"1"}}]', 'Weather forecast for a city', '', '[]', 'application/json', NULL, NULL, NULL, NULL, 0, NULL, '[]', 'forecast. Weather forecast for a city', 'a5720cdefffc9e67bd8d0a099a2b30ea', 'weather forecast city', 1, NULL, 'GET forecast. Weather forecast for a city', NULL, '[]', NULL, NULL, NULL, 'a.example');
INSERT INTO public.tollmap_version VALUES ('0002');
INSERT INTO public.vectors VALUES ('a3d4e53035345de00fc87dffc9968c17', '\xfe082924e901fa05e9f7f0e4fff1f6f4f0e603fcfc04020cfb03fb0cfb16f908f0f6000311fc001800f4e7f3080b1213f9000604f9171129050afa0aeb0cd31f28f8f32ef9ddfdf7fa101306fbfdf70420f300f6e91a0a161dff0ee9e5e7f92ef7ede80effe41a0a18ea00e1dff0fe0003f609faf915e9f6f007e21b1ef30aff1303f7220cf907ef020506f505161c022211ee0df115f1f3ec010ffdfafc072d120002ff050b0ffa04f6f8f416f01ce5f3e01fffdc24051b14e80701e4fb0bde10f8f61a04ee0ff90b160123fc01f914ea13f7fe2dff1cf7eafe0806010702000e050200ec0cdffe05f1f2ed20e40ff80df7f6f8ede4eb10e9ebff03f00cd9e0fa26022133d011fcf1f925f5f7feea0a12ed2110dffb0107f6e1f80512fb0606e608edf51a0a0605f4fb13dd1913f814e70dedf402eb1a08200df625f802fd01f5ecf504fbf2faf1fc0d1007e91202eef7edfbec0cf8e20f28f4ea07f03beaf6eff805f70e0c12f810f8e600f5d31313f905fa1e0f050ef6fb0106f0e906d6f9e9ecef19bd01f12f1bfb35f3de02f4091714151902fafd0319093202fbe2e610f92228f40700f9e83ef2fc164a0201f3110f2cf0f809fb0e111010f621eefaff1323f9ebe7e50aea05d6df0ee22cf9eb14f514dd03e5181002e8120d09fde00b10f2e02913d9edb5eaf2f5fe0c00fa000f2508e40ee0e71bd212ffdf0317fefc0b1ff7060509211f0a05082d10eaf11d00f201da19ea14160ff60f0700d401f802ebdde215f018fefe050a1b0706eff8f90908180e32061a0be4f40706ffda0ef7f41929e3f1fb150b0ee50a0cf5ed21e501f731f90106f0f6f00ee4f60c23cf12db150d24f31ff2efe8e81afc1a0818ec06040ffdee06050c0707fefefe01e4');
INSERT INTO public.vectors VALUES ('66c738cb7a564771ae562028200c5dcd', '\x1b03e81104e9f82014eef8d4f00d1a050103d91602d6f1ee26effaee0507e5f5effaf0f40901ffff070508eafb060a23fb042b16e90a142618f8170be7fbf012f8e80df5df0be7f6fcf8f4d12aed11fdffeeffdc2eec300902fb14f7060e09110c23fe0d0afff809e5fb0a1afd0ff1fdf101e40defd21a001501f91b01e51600e4fbf8d8f219ec1a090fd1160c0a0cff0a0c2102f112111df006edf709fbe304fa05fa053afdf9fbe609e7fee41112d8fc07f5f6e7e11f06fdf6fa15f30210f9fa1004f2f6ead3f71cff0dff22f00e10eaf7fbf80503f7ff2a070ae816e0fd010c1cf738f7f1f62212fbf70a11000ff7090ff1f308fd0e0bf9fef9dded07f8000affe30ef6f3010bf604f612f604f11a06e013fef7e4eff411edf8ea091afb100512f9f215140708f2f8010502eb271af4071ae8defc080318f3dd0612fb0401f0e4f708f510fb0af70b110ff8f6fc090e080901051f18fc18060425e8f8fffbfe082312fe0afffef6d3f2eef10cfefe00db0b12fbf80703edeeee18ebf4fde62ed4f0ff0b0efd14083e1120f8ffedf94dca04f812f80928f5fa2ae1090df2f6fb28e009f0e9ecee0d01e1180fe50df0ec02f2e71bd1c11f052ada111ee80a0b150ae6f2f4dcfb0a2112f5ec0503f8ddf4e2fa0c10f4fa1bdfe917f0faf00af5def10d1516f1ee080cf9c9f6ff0c01e01902e4161c07fa3010051b1bead101f6e3dff10deced21e90be3f3e6cfd8f507ffef01c50cfa1100f2fa1a01e9e30705f5191300f0f90cefe3e9f0d80803f82609ee1b2202f815f9001b11ee0c300b0e04de0be811f505f804eaf3e618ef08ee0c060df111f421f7ee0327ef2103fff1ed11f218eb24130a1006151d2a090804f3200601f709d0eff4000d13f71603f9');
INSERT INTO public.vectors VALUES ('92a2901763eabe69b296729548bbc1d2', '\x1b0cfc24eb0421fb1af7e9f2d8ddfa01190ef5f5eaeefb150fffeffb0601e5e310ff07f903f7021605feef0302eefb0f2019fd02f4f81f1e0c0c1317eff3e72f09f5fe09ebf7eb0bf6e706ff1cfb1403eecde41208f8ff2c03f4f8d6f304ee2709fef6041e0d12fae3e203fc0012f5f5e2ece5f209e21dfdf701fc16eee2e900030b00f3eb1bf3f8090ee3fefadc17f0ff0ff9feeb1de32a0ff50309f314040802e7fded0303070decfff6f9f7f2f6e40b00e013eeea0ede08e10e16e10e1af4ff28041dee16eeea0afd080efdeffb0af803080101fdebf8200d1005e7f7ec00ff160e04f5f1210e0816e819110be11310fb0cd6e7160c0a0213ebe1eef7e6dbe60df60a0229000a1dee1c1d0f03f3f51d10f209ef1af4f7e40df8eb0a0a0312ed10f904e7fcfeec1effdb20fbee07300dfd1012f2edfd00e81be3fe09070b01010019ec1eecfb0b04270108d811f70cf0f123dff806fe1a060ef70a0220030204e90004e808fef204e4050d0cf6e42cfcfb0c0afbfafcf104eae5fe0af40400da01dd241bf6f3e5f91dc918fefb0b050c12022510040dfe1630f0f00ae8f131edf91e060019e3ed1f0bff2411e4f616c8f5031af8fe1db01512dbdfdae3ece312e80eebf1fe17e511f637fbeef600f806efef02100ce303d71520e0e6f9ccf7f4fef6ce2907effaeceee40f0bfbdbf119dd0ef908e9012bfff012e000030a14db12f6ef07fa03fd07131ddc03e70a2b331b07061217fd02fd21fd19fdfa00ddfce211f2ecdf2fd5ff1417effd0303f1f9f706f5f5f0fd03fb0b10f0f90416e40ff62ef003eaf22d1eca0508f90bf5ee020cf4fe04fc2010f405f9010506dbf4073815fa0820f0fcf70d1ef4f5ead9ec07240c1a120b0a050bea05db050b1cf0');
INSERT INTO public.vectors VALUES ('a5720cdefffc9e67bd8d0a099a2b30ea', '\x04042e25effdfaf5e4f5f1e9fdeff3fde4eeff08f403fb080003fb0cfc140709f8f6fe0b15f3f72300f5e8f1000f0c16050102fcf313131f0802010be70fd21b29ebf227f3e6fdf8010a1508f8fffdfb23fa02f1f21b070e1ef409dce5f4f23704e4eb13fee51cfd14e7fee5d4f0fffe06ff0cfc071de4faee06e91b18f605ff12f8f61e0bf20fea03fd1101081d1a012019f20ced0ff8eee9001bfd00fe0f3014fcfb0107090dfb01f1f6ea1bf719edecdd15fcdb27041510e7fa01e9ff04e50af3041800ed0b000414fc1ffc040121e81fedfb26f91cfeeafb05fa0c0001000d050507ec09e30307f1eff42aec10fb08f8fefcf3efec0ae9e70200ea0cdbe8f521011c34d00bfef1fe2af0fff7f2170eec160edcfcfe06ebebf2030efc0402ec0beaf0180c0800f4000ee41a12f017e507ec0107e51c042612fc20f302fd01f2effbfdfbebfdf0fd0a1909f41005f504eff6f10cfced0e27edf70de53cecf7f5f202f4120a14f112f5e8fcf6dc1a0ff708f310170511f8f2fd0eeee60bd8fdf4edeb19c605f82524fe31ede9f5f304120b181afa00f60214052402fcd9ee19f9261ff808fd05ef39eefa0e5006f9e8152031eaf210fe0019190cf41fe3ee01101ef2f0e9e906f10ee5ef17e532f1ed0cfa0fd2fde5110df4e01a031309dd0811f5e52318d9f0b9e2f9fefc0604fc01112503eb0cd9e822cf09f9dd051106f80a22fd0c080622160507062a13f1f818feecf5e011ec08160af31301eecff9f6f7eddcee1cf21408fe08f61d0b08f9f6f80608260d2a051f06e0f115fffbd41bf1ec212ce7e8fa17060febfe0aece51dec01f429fefefbf1fbf610e0f30b1fcc0de71fff18fd19e7eae1e91ffe140817e4060b0afaec130d0c0600030b0310d8');
INSERT INTO public.vectors VALUES ('4f5abbd1f1bf896e0bbc7d75aacfdb46', '\x0211272edf00fdf4edf0f3df04eaebfa01fb0512fd0a010a04f9f5120b13fa0bf6ff091118f9ed1a09f2faf1fe0e1b14f00e11fefd14051a16070a0edc0fc9152be8f426f1ed01fe0005160ae8f3fefa1ff1fbf3f117161823ed09e8d702f932fae5e113fcee171213eeffeee5f907f60cfa15de0812f506f2f9e619270516ff16f6071c0efb0f0408fc110f04251bf61500ff0df00800f7f1fa0c0d08fb0e260efef8060d0612fafce409eb0bf716e3e7e512fcdd1b041903edf700df0c19fb12f4fc19f7e203e90310fa1006010123ec0cf5f82bf20fe9f1fa0b090105f100ff0e041df60ee515f2f8fbf419f106030cfefff4f0fde908ededf4f0e202e3f7f41ff41544d80110f30d2cfa00fdf5030beb0a0adc02f7f7f7f0e9ff09f9fffcebffecf1071005fff1f908eb100feb05f007e6040ddb1bfd1a19fb1af3fffc01f1eff8eafdf0fbf6fa0a2201ef22fbf40be7f0f70c09e60633f7f907e934eef4f5ecf90d041311ed0c00e6f6fdd6060df401ee1813011deff0fdfff1edfec7fcf906da1ad1f1fc2138162bfd09fbf8000c000f20fa0803ef13fe260cf6dafd09da321ce814e819fd39e6f71643edfae4100e2ff0ecf80cfe131218f02bf90de81a2ceef0f1e215f200dfee18d10d02eafff00fd0fbfb0e06f2f01504ee0006f017e90524fedef3bee7f6e40c0612faf90d3510f314ecef26f00c05e2fb0e0202ff2b05140d01290a0efb0b080efa0017fdeafce92af80c17f9e51d05eed4fdf8f2f5e1ef1a010ef4fc090d291006ef06e31d12190b1bfd1f0bf20e060e09cf16e2f2233cf3e20a0c0914f504fee7ee18eb12002ff5fa03e8ebfd0beafe161cc909ea1f0305fe1ae0f0d8ea0e0a0a021af80313fd07ee13010d0e080eee15f8d2');
SELECT pg_catalog.setval('public.events_id_seq', 1, false);
SELECT pg_catalog.setval('public.observations_id_seq', 15, true);
SELECT pg_catalog.setval('public.rules_id_seq', 1, false);
SELECT pg_catalog.setval('public.targets_id_seq', 6, true);
ALTER TABLE ONLY public.audits
    ADD CONSTRAINT audits_pkey PRIMARY KEY (target_id);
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
ALTER TABLE ONLY public.origin_health
    ADD CONSTRAINT origin_health_pkey PRIMARY KEY (origin);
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
CREATE INDEX ix_operations_awaited ON public.operations USING btree (awaited);
CREATE INDEX ix_origin_health_answered_at ON public.origin_health USING btree (answered_at);
CREATE INDEX ix_origin_health_check_at ON public.origin_health USING btree (check_at);
CREATE INDEX ix_targets_due_at ON public.targets USING btree (due_at);
CREATE INDEX ix_targets_host ON public.targets USING btree (host);
CREATE INDEX ix_targets_provider ON public.targets USING btree (provider);
CREATE INDEX ix_targets_revision ON public.targets USING btree (revision);
CREATE INDEX ix_targets_tool_id ON public.targets USING btree (tool_id);
CREATE INDEX ix_targets_watched_until ON public.targets USING btree (watched_until);
CREATE INDEX ix_terms_named_provider ON public.terms USING btree (named_provider);
CREATE INDEX ix_terms_search_key ON public.terms USING btree (search_key);
CREATE INDEX observations_by_target ON public.observations USING btree (target_id, at);
CREATE INDEX operations_open ON public.operations USING btree (kind, is_open);
CREATE INDEX spends_by_agent ON public.spends USING btree (agent, counted_at);
ALTER TABLE ONLY public.audits
    ADD CONSTRAINT audits_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id);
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
