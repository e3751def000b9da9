BEGIN TRANSACTION;
CREATE TABLE budgets (
	provider VARCHAR NOT NULL, 
	day INTEGER NOT NULL, 
	spent INTEGER NOT NULL, 
	PRIMARY KEY (provider, day)
);
INSERT INTO "budgets" VALUES('a.example',20817,1);
INSERT INTO "budgets" VALUES('b.example',20817,1);
INSERT INTO "budgets" VALUES('c.example',20817,1);
INSERT INTO "budgets" VALUES('b.example',20818,1);
INSERT INTO "budgets" VALUES('c.example',20818,1);
INSERT INTO "budgets" VALUES('127.0.0.1',20818,3);
INSERT INTO "budgets" VALUES('127.7.0.1',20818,2);
CREATE TABLE counters (
	name VARCHAR NOT NULL, 
	value BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "counters" VALUES('revision',15);
INSERT INTO "counters" VALUES('outcome:valid_402',13);
INSERT INTO "counters" VALUES('rolled_up_to_day',20817);
INSERT INTO "counters" VALUES('outcome:covered_by_template',1);
INSERT INTO "counters" VALUES('outcome:not_found',2);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	target_id BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	kind VARCHAR NOT NULL, 
	summary TEXT NOT NULL, 
	"before" TEXT NOT NULL, 
	"after" TEXT NOT NULL, 
	alert BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(target_id) REFERENCES targets (id)
);
INSERT INTO "events" VALUES(1,1,1798569424227,'price','0.001003 USDC on Base → 0.001002 USDC on Base','{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1003"}','{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1002"}',0);
INSERT INTO "events" VALUES(2,1,1798655824227,'price','0.001002 USDC on Base → 0.001001 USDC on Base','{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1002"}','{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"1001"}',0);
INSERT INTO "events" VALUES(3,1,1798655824227,'schema','compatible: input.city is no longer required','{"input":{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]},"output":{"type":"object","properties":{"t":{"type":"number"}},"required":[]}}','{"input":{"type":"object","properties":{"city":{"type":"string"}},"required":[]},"output":{"type":"object","properties":{"t":{"type":"number"}},"required":[]}}',0);
INSERT INTO "events" VALUES(4,2,1798745824227,'payee','0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1 → 0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2','["0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1"]','["0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2"]',1);
INSERT INTO "events" VALUES(5,3,1798745824227,'price','0.005 USDC on Base → 0.9 USDC on Base','{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"5000"}','{"scheme":"exact","network":"eip155:8453","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","amount":"900000"}',1);
CREATE TABLE evidence_keys (
	address VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	PRIMARY KEY (address)
);
INSERT INTO "evidence_keys" VALUES('0x835a81D7a34A6B785fe5208C3292835707E955D5','active');
CREATE TABLE mandates (
	id VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	wallet VARCHAR NOT NULL, 
	generation INTEGER NOT NULL, 
	created_at BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT mandates_once UNIQUE (owner, "key", wallet, generation)
);
INSERT INTO "mandates" VALUES('mnd_85bb5355ec829f6b2c65845a','default','acme-news:plan','0x3412b5cfc06187d58c0f0ec24ff781432c68c64b',0,1798745824227,'{"id":"mnd_85bb5355ec829f6b2c65845a","kind":"mandate","service":"acme-news","wallet":"0x3412b5cfc06187d58c0f0ec24ff781432c68c64b","network":"eip155:1337","token":"0x5fbdb2315678afecb367f032d93f642f64180aa3","decimals":6,"valid_after":1798745824,"terms":{"key":"acme-news:plan","label":"News, monthly","total_okrw":118800,"per_okrw":9900,"approve_cap_okrw":9900,"calls":12,"days":360,"valid_after":null,"merchant_charges":true,"period":{"seconds":2592000,"max_runs":1,"max_spend_okrw":null},"permissions":[{"target":"0xdc64a140aa3e981100a9beca4e685f962f0cf6c9","signature":"pay(bytes32,uint256,uint256)","predicates":[{"arg":1,"op":"eq","okrw":null,"uint":"2","bytes32":null,"address":null},{"arg":2,"op":"lte","okrw":9900,"uint":null,"bytes32":null,"address":null}]}]},"total_okrw":118800,"per_okrw":9900,"calls":12,"valid_until":1829849824,"ended":null,"intents_applied":[],"used":{"runs":1,"spent":"9900000000"},"window":0,"used_in_window":{"runs":1,"spent":"9900000000"},"failures":0}');
CREATE TABLE observations (
	id INTEGER NOT NULL, 
	target_id BIGINT NOT NULL, 
	at BIGINT NOT NULL, 
	kind VARCHAR NOT NULL, 
	ok BOOLEAN, 
	reason VARCHAR NOT NULL, 
	status INTEGER, 
	latency_ms INTEGER, 
	prober_version INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(target_id) REFERENCES targets (id)
);
INSERT INTO "observations" VALUES(7,1,1798655824227,'probe',1,'valid_402',NULL,50,1);
INSERT INTO "observations" VALUES(8,2,1798655824227,'probe',1,'valid_402',NULL,50,1);
INSERT INTO "observations" VALUES(9,3,1798655824227,'probe',1,'valid_402',NULL,50,1);
INSERT INTO "observations" VALUES(10,2,1798745824227,'probe',1,'valid_402',NULL,50,1);
INSERT INTO "observations" VALUES(11,3,1798745824227,'probe',1,'valid_402',NULL,50,1);
INSERT INTO "observations" VALUES(12,4,1798745824227,'probe',NULL,'covered_by_template',402,4,1);
INSERT INTO "observations" VALUES(13,6,1798745824227,'probe',NULL,'not_found',404,0,1);
INSERT INTO "observations" VALUES(14,5,1798745824227,'probe',1,'valid_402',402,4,1);
INSERT INTO "observations" VALUES(15,7,1798745824227,'probe',NULL,'not_found',404,4,1);
INSERT INTO "observations" VALUES(16,8,1798745824227,'probe',1,'valid_402',402,4,1);
INSERT INTO "observations" VALUES(17,8,1798745824227,'paid',1,'delivered',200,120,0);
INSERT INTO "observations" VALUES(18,8,1798745824227,'paid',0,'failed',500,NULL,0);
CREATE TABLE operations (
	id VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	owner VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	is_open BOOLEAN NOT NULL, 
	created_at BIGINT NOT NULL, 
	record TEXT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT operations_once UNIQUE (kind, owner, "key")
);
INSERT INTO "operations" VALUES('op_0e9bdf6e49589ffd9c0fe378','forward','local','eip155:1337/0x3412b5cfc06187d58c0f0ec24ff781432c68c64b/0x133a21f67e7ff69d623aafd550c22543440cfadf206a5bd52fb1b28db538de23',0,1798745824227,'{"id":"op_0e9bdf6e49589ffd9c0fe378","owner":"local","key":"eip155:1337/0x3412b5cfc06187d58c0f0ec24ff781432c68c64b/0x133a21f67e7ff69d623aafd550c22543440cfadf206a5bd52fb1b28db538de23","isOpen":false,"steps":[{"step":"quoted","at":"2026-12-31T19:37:04.227000Z"},{"step":"received","at":"2026-12-31T19:37:04.227000Z"},{"step":"forwarding","at":"2026-12-31T19:37:04.227000Z"},{"step":"answered","at":"2026-12-31T19:37:04.227000Z"},{"step":"reconciled","at":"2026-12-31T19:37:04.227000Z"}],"targetId":8,"toolId":"127.0.0.1:weather-city:d32fe387ff9d","method":"GET","url":"http://127.0.0.1:44255/weather/Oslo","headers":{},"body":null,"accepts":[{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}],"sinceBlock":4,"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x3412b5Cfc06187D58c0F0eC24FF781432C68c64B","to":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","value":"10000","validAfter":"0","validBefore":"1798746125","nonce":"0x133a21f67e7ff69d623aafd550c22543440cfadf206a5bd52fb1b28db538de23"},"signature":"0x956a3b47933840548556b96373c4de87165b4a6ab65ad3ae5f4798f0a50c85ed49708c266000912bfbc741c943d950f249b0241ed005d1e2299cb56b9e5bc1371b"},"resource":{"url":"http://127.0.0.1:44255/weather/Oslo","description":"Weather forecast for a city","mimeType":""},"extensions":{"bazaar":{"info":{"input":{"type":"http","method":"GET","pathParams":{"city":"Oslo"}}},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"input":{"type":"object","properties":{"type":{"type":"string","const":"http"},"method":{"type":"string","enum":["GET","HEAD","DELETE"]},"queryParams":{"type":"object","properties":{}},"pathParams":{"type":"object"}},"required":["type","method"],"additionalProperties":false}},"required":["input"]},"routeTemplate":"/weather/:city"}}},"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x3412b5cfc06187d58c0f0ec24ff781432c68c64b","payTo":"0x7fc89b517c34c65527c2292d3387329b4f9c5937","amount":"10000","nonce":"0x133a21f67e7ff69d623aafd550c22543440cfadf206a5bd52fb1b28db538de23","deadline":1798746125,"byPermit2":false,"metered":false},"sendings":1,"delivery":{"state":"delivered","note":null,"status":200,"contentType":"application/json","bodyBase64":"eyJnb3QiOnsiY2l0eSI6Ik9zbG8ifX0="},"payment":{"state":"paid","charged":"10000","transaction":"0x4f1e5934c624ecd20a645173e5964be7b2b13bec7d82d2bb0a9dc5de8b1e7e12","block":5,"settledBy":"0xd09d8457908cb8e7295e286a2a2d71d4d82d2723"},"latencyMs":120,"stated":{"paymentResponseHash":"0x6865a34249e72efdd050b850870aab6163c4e2ce14eb1d53a77ab2d408d5229a","receiptHash":null},"isInHealth":true,"evidence":{"body":{"version":1,"evidenceId":"op_0e9bdf6e49589ffd9c0fe378","issuedAt":1798745824,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.0.0.1:44255/weather/Oslo"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.0.0.1:weather-city:d32fe387ff9d"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"5c6f12c5d344ce2815c6f9bb78cd91b3cc364dfc3f5acff90a970a33bff3bc27"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x3412b5cfc06187d58c0f0ec24ff781432c68c64b/0x133a21f67e7ff69d623aafd550c22543440cfadf206a5bd52fb1b28db538de23"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x65035b71cb93bf10b8387d2ac84c7c9c103b3f7e3f7c2178a3dd122354a72d81"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0x6ff1e3dc5ef19e5c13757471abe5e24e53570add9af4998ea36256e476331539"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":200},"delivery":{"source":"TOLLMAP_OBSERVED","value":"delivered"},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2026-12-31T19:37:04.227000+00:00","forwardedAt":"2026-12-31T19:37:04.227000+00:00","latencyMs":120}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"paid"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":"0x4f1e5934c624ecd20a645173e5964be7b2b13bec7d82d2bb0a9dc5de8b1e7e12"},"block":{"source":"ONCHAIN_VERIFIABLE","value":5},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":"0xd09d8457908cb8e7295e286a2a2d71d4d82d2723"},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":"10000"},"paymentResponseHash":{"source":"MERCHANT_STATED","value":"0x6865a34249e72efdd050b850870aab6163c4e2ce14eb1d53a77ab2d408d5229a"},"receiptHash":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x275f9d713516b042cb5263f05d98a89110e33f35b1068d840179e9efcae5e787","signature":"0xcb1719bf3d187e2d154f757b8bbdc442695b3f33ef9ca09da3202a9f2ad9f7a43de82f81e534ad9522afb0e7f525f852cb8089e9c28529d5114d1a787d35c9351c","signer":"0x835a81D7a34A6B785fe5208C3292835707E955D5"}}');
INSERT INTO "operations" VALUES('op_0ab7b48803035dbf62ff860a','purchase','default','paid',0,1798745825516,'{"id":"op_0ab7b48803035dbf62ff860a","owner":"default","key":"paid","isOpen":false,"steps":[{"step":"reserved","at":"2026-12-31T19:37:05.516000Z"},{"step":"signed","at":"2026-12-31T19:37:05.539000Z"},{"step":"answered","at":"2026-12-31T19:37:05.726000Z"},{"step":"settled","at":"2026-12-31T19:37:05.739000Z"}],"toolId":"127.0.0.1:weather-city:d32fe387ff9d","url":"http://127.0.0.1:44255/weather/:city","origin":"EXTERNAL_X402","external":{"merchant":"127.0.0.1"},"route":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxCost":"10000","price":"10000 units of 0x5fbdb2315678afecb367f032d93f642f64180aa3 on a local chain","requirementsHash":"5c6f12c5d344ce2815c6f9bb78cd91b3cc364dfc3f5acff90a970a33bff3bc27","preconditions":[]},"payment":{"state":"paid","charged":"10000","transaction":"0x4f1e5934c624ecd20a645173e5964be7b2b13bec7d82d2bb0a9dc5de8b1e7e12","block":5,"settledBy":"0xd09d8457908cb8e7295e286a2a2d71d4d82d2723"},"delivery":{"state":"delivered","note":null,"status":200,"contentType":"application/json","bodyBase64":"eyJnb3QiOnsiY2l0eSI6Ik9zbG8ifX0="},"evidence":{"body":{"version":1,"evidenceId":"op_0e9bdf6e49589ffd9c0fe378","issuedAt":1798745824,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.0.0.1:44255/weather/Oslo"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.0.0.1:weather-city:d32fe387ff9d"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"5c6f12c5d344ce2815c6f9bb78cd91b3cc364dfc3f5acff90a970a33bff3bc27"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x3412b5cfc06187d58c0f0ec24ff781432c68c64b/0x133a21f67e7ff69d623aafd550c22543440cfadf206a5bd52fb1b28db538de23"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x65035b71cb93bf10b8387d2ac84c7c9c103b3f7e3f7c2178a3dd122354a72d81"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0x6ff1e3dc5ef19e5c13757471abe5e24e53570add9af4998ea36256e476331539"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":200},"delivery":{"source":"TOLLMAP_OBSERVED","value":"delivered"},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2026-12-31T19:37:04.227000+00:00","forwardedAt":"2026-12-31T19:37:04.227000+00:00","latencyMs":120}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"paid"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":"0x4f1e5934c624ecd20a645173e5964be7b2b13bec7d82d2bb0a9dc5de8b1e7e12"},"block":{"source":"ONCHAIN_VERIFIABLE","value":5},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":"0xd09d8457908cb8e7295e286a2a2d71d4d82d2723"},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":"10000"},"paymentResponseHash":{"source":"MERCHANT_STATED","value":"0x6865a34249e72efdd050b850870aab6163c4e2ce14eb1d53a77ab2d408d5229a"},"receiptHash":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x275f9d713516b042cb5263f05d98a89110e33f35b1068d840179e9efcae5e787","signature":"0xcb1719bf3d187e2d154f757b8bbdc442695b3f33ef9ca09da3202a9f2ad9f7a43de82f81e534ad9522afb0e7f525f852cb8089e9c28529d5114d1a787d35c9351c","signer":"0x835a81D7a34A6B785fe5208C3292835707E955D5"},"abandoned":null,"requestHash":"32648f311208ebe00bbb6818852f031e175450c15c171b0daf153d5de2984721","callHash":"1af8ecdc51c7814dcf687e4b084843df683b830b488d1acb28a8641e1fd08728","quoteId":"op_0e9bdf6e49589ffd9c0fe378","sinceBlock":4,"allowance":null,"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x3412b5cfc06187d58c0f0ec24ff781432c68c64b","payTo":"0x7fc89b517c34c65527c2292d3387329b4f9c5937","amount":"10000","nonce":"0x133a21f67e7ff69d623aafd550c22543440cfadf206a5bd52fb1b28db538de23","deadline":1798746125,"byPermit2":false,"metered":false},"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x3412b5Cfc06187D58c0F0eC24FF781432C68c64B","to":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","value":"10000","validAfter":"0","validBefore":"1798746125","nonce":"0x133a21f67e7ff69d623aafd550c22543440cfadf206a5bd52fb1b28db538de23"},"signature":"0x956a3b47933840548556b96373c4de87165b4a6ab65ad3ae5f4798f0a50c85ed49708c266000912bfbc741c943d950f249b0241ed005d1e2299cb56b9e5bc1371b"},"resource":{"url":"http://127.0.0.1:44255/weather/Oslo","description":"Weather forecast for a city","mimeType":""},"extensions":{"bazaar":{"info":{"input":{"type":"http","method":"GET","pathParams":{"city":"Oslo"}}},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"input":{"type":"object","properties":{"type":{"type":"string","const":"http"},"method":{"type":"string","enum":["GET","HEAD","DELETE"]},"queryParams":{"type":"object","properties":{}},"pathParams":{"type":"object"}},"required":["type","method"],"additionalProperties":false}},"required":["input"]},"routeTemplate":"/weather/:city"}}},"error":null}');
INSERT INTO "operations" VALUES('op_41c4c82e802006d1a88bb086','forward','local','eip155:1337/0x3412b5cfc06187d58c0f0ec24ff781432c68c64b/0x44e9019a2a5cd9783e58f39b2ba79d89085e31d84396525ef107f28d91ca72a6',1,1798745824227,'{"id":"op_41c4c82e802006d1a88bb086","owner":"local","key":"eip155:1337/0x3412b5cfc06187d58c0f0ec24ff781432c68c64b/0x44e9019a2a5cd9783e58f39b2ba79d89085e31d84396525ef107f28d91ca72a6","isOpen":true,"steps":[{"step":"quoted","at":"2026-12-31T19:37:04.227000Z"},{"step":"received","at":"2026-12-31T19:37:04.227000Z"},{"step":"forwarding","at":"2026-12-31T19:37:04.227000Z"},{"step":"answered","at":"2026-12-31T19:37:04.227000Z"},{"step":"reconciled","at":"2026-12-31T19:37:04.227000Z"}],"targetId":8,"toolId":"127.0.0.1:weather-city:d32fe387ff9d","method":"GET","url":"http://127.0.0.1:44255/weather/Oslo?status=500","headers":{},"body":null,"accepts":[{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}],"sinceBlock":5,"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x3412b5Cfc06187D58c0F0eC24FF781432C68c64B","to":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","value":"10000","validAfter":"0","validBefore":"1798746125","nonce":"0x44e9019a2a5cd9783e58f39b2ba79d89085e31d84396525ef107f28d91ca72a6"},"signature":"0x1ddfaae4edeb8918b263cc8d0fe77511675cefd8b002dc9d64990bb78e09f3943defbd64740d016f081ced0b243914529e6014b12881d0118b352bd3dbf6ec211c"},"resource":{"url":"http://127.0.0.1:44255/weather/Oslo?status=500","description":"Weather forecast for a city","mimeType":""},"extensions":{"bazaar":{"info":{"input":{"type":"http","method":"GET","pathParams":{"city":"Oslo"}}},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"input":{"type":"object","properties":{"type":{"type":"string","const":"http"},"method":{"type":"string","enum":["GET","HEAD","DELETE"]},"queryParams":{"type":"object","properties":{}},"pathParams":{"type":"object"}},"required":["type","method"],"additionalProperties":false}},"required":["input"]},"routeTemplate":"/weather/:city"}}},"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x3412b5cfc06187d58c0f0ec24ff781432c68c64b","payTo":"0x7fc89b517c34c65527c2292d3387329b4f9c5937","amount":"10000","nonce":"0x44e9019a2a5cd9783e58f39b2ba79d89085e31d84396525ef107f28d91ca72a6","deadline":1798746125,"byPermit2":false,"metered":false},"sendings":1,"delivery":{"state":"failed","note":"it answered 500","status":500,"contentType":"application/json","bodyBase64":"eyJnb3QiOnsic3RhdHVzIjoiNTAwIiwiY2l0eSI6Ik9zbG8ifX0="},"payment":{"state":"pending","charged":"0","transaction":null,"block":null,"settledBy":null},"latencyMs":32,"stated":{"paymentResponseHash":null,"receiptHash":null},"isInHealth":true,"evidence":{"body":{"version":1,"evidenceId":"op_41c4c82e802006d1a88bb086","issuedAt":1798745824,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.0.0.1:44255/weather/Oslo?status=500"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.0.0.1:weather-city:d32fe387ff9d"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"5c6f12c5d344ce2815c6f9bb78cd91b3cc364dfc3f5acff90a970a33bff3bc27"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x3412b5cfc06187d58c0f0ec24ff781432c68c64b/0x44e9019a2a5cd9783e58f39b2ba79d89085e31d84396525ef107f28d91ca72a6"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x6fc4fb4f95744afcd69d4d1ba53506fc29340a22940b9b2253d57c8a993edb71"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xbf209c06582b143cde8ca7be1fb9f822b7e4ed2e15d06e149917f11ad5679125"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":500},"delivery":{"source":"TOLLMAP_OBSERVED","value":"failed"},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2026-12-31T19:37:04.227000+00:00","forwardedAt":"2026-12-31T19:37:04.227000+00:00","latencyMs":32}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"pending"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":null},"block":{"source":"ONCHAIN_VERIFIABLE","value":null},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":null},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":null},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x06403f01d54fa84fb21782c3982f12b898b6031d12f5dbf006410ff80ebfe4a5","signature":"0xaea201a45c2da1a7561e4b4d0e63acc7fedab8157137718a154c7df97c00fea8544efc6224171af6b0df0dc5f3ce98ad39dccce2921821fd30cd9f98bb0538461b","signer":"0x835a81D7a34A6B785fe5208C3292835707E955D5"}}');
INSERT INTO "operations" VALUES('op_3bf487cfa184947cb551af93','purchase','default','open',1,1798745825761,'{"id":"op_3bf487cfa184947cb551af93","owner":"default","key":"open","isOpen":true,"steps":[{"step":"reserved","at":"2026-12-31T19:37:05.761000Z"},{"step":"signed","at":"2026-12-31T19:37:05.781000Z"},{"step":"answered","at":"2026-12-31T19:37:05.862000Z"}],"toolId":"127.0.0.1:weather-city:d32fe387ff9d","url":"http://127.0.0.1:44255/weather/:city","origin":"EXTERNAL_X402","external":{"merchant":"127.0.0.1"},"route":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxCost":"10000","price":"10000 units of 0x5fbdb2315678afecb367f032d93f642f64180aa3 on a local chain","requirementsHash":"5c6f12c5d344ce2815c6f9bb78cd91b3cc364dfc3f5acff90a970a33bff3bc27","preconditions":[]},"payment":{"state":"pending","charged":"0","transaction":null,"block":null,"settledBy":null},"delivery":{"state":"failed","note":"it answered 500","status":500,"contentType":"application/json","bodyBase64":"eyJnb3QiOnsic3RhdHVzIjoiNTAwIiwiY2l0eSI6Ik9zbG8ifX0="},"evidence":{"body":{"version":1,"evidenceId":"op_41c4c82e802006d1a88bb086","issuedAt":1798745824,"fields":{"resource":{"source":"TOLLMAP_OBSERVED","value":"GET http://127.0.0.1:44255/weather/Oslo?status=500"},"toolId":{"source":"TOLLMAP_OBSERVED","value":"127.0.0.1:weather-city:d32fe387ff9d"},"requirements":{"source":"TOLLMAP_OBSERVED","value":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}},"requirementsHash":{"source":"TOLLMAP_OBSERVED","value":"5c6f12c5d344ce2815c6f9bb78cd91b3cc364dfc3f5acff90a970a33bff3bc27"},"authorizationId":{"source":"TOLLMAP_OBSERVED","value":"eip155:1337/0x3412b5cfc06187d58c0f0ec24ff781432c68c64b/0x44e9019a2a5cd9783e58f39b2ba79d89085e31d84396525ef107f28d91ca72a6"},"authorizedAmount":{"source":"TOLLMAP_OBSERVED","value":"10000"},"platformFee":{"source":"TOLLMAP_OBSERVED","value":"0"},"requestHash":{"source":"TOLLMAP_OBSERVED","value":"0x6fc4fb4f95744afcd69d4d1ba53506fc29340a22940b9b2253d57c8a993edb71"},"responseHash":{"source":"TOLLMAP_OBSERVED","value":"0xbf209c06582b143cde8ca7be1fb9f822b7e4ed2e15d06e149917f11ad5679125"},"httpStatus":{"source":"TOLLMAP_OBSERVED","value":500},"delivery":{"source":"TOLLMAP_OBSERVED","value":"failed"},"timings":{"source":"TOLLMAP_OBSERVED","value":{"quotedAt":"2026-12-31T19:37:04.227000+00:00","forwardedAt":"2026-12-31T19:37:04.227000+00:00","latencyMs":32}},"payment":{"source":"ONCHAIN_VERIFIABLE","value":"pending"},"settlementTransaction":{"source":"ONCHAIN_VERIFIABLE","value":null},"block":{"source":"ONCHAIN_VERIFIABLE","value":null},"settledBy":{"source":"ONCHAIN_VERIFIABLE","value":null},"amountTransferred":{"source":"ONCHAIN_VERIFIABLE","value":null},"paymentResponseHash":{"source":"MERCHANT_STATED","value":null},"receiptHash":{"source":"MERCHANT_STATED","value":null}}},"contentHash":"0x06403f01d54fa84fb21782c3982f12b898b6031d12f5dbf006410ff80ebfe4a5","signature":"0xaea201a45c2da1a7561e4b4d0e63acc7fedab8157137718a154c7df97c00fea8544efc6224171af6b0df0dc5f3ce98ad39dccce2921821fd30cd9f98bb0538461b","signer":"0x835a81D7a34A6B785fe5208C3292835707E955D5"},"abandoned":null,"requestHash":"196755af193c631840b3b83f787de380faee909458b90fd9b7985d15e781ab27","callHash":"c0e86ad6534fa62a51fcd2987d7a599b1e30255d52c4a6374e171ec58d7c8ad8","quoteId":"op_41c4c82e802006d1a88bb086","sinceBlock":5,"allowance":null,"authorization":{"network":"eip155:1337","asset":"0x5fbdb2315678afecb367f032d93f642f64180aa3","payer":"0x3412b5cfc06187d58c0f0ec24ff781432c68c64b","payTo":"0x7fc89b517c34c65527c2292d3387329b4f9c5937","amount":"10000","nonce":"0x44e9019a2a5cd9783e58f39b2ba79d89085e31d84396525ef107f28d91ca72a6","deadline":1798746125,"byPermit2":false,"metered":false},"payload":{"x402Version":2,"accepted":{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}},"payload":{"authorization":{"from":"0x3412b5Cfc06187D58c0F0eC24FF781432C68c64B","to":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","value":"10000","validAfter":"0","validBefore":"1798746125","nonce":"0x44e9019a2a5cd9783e58f39b2ba79d89085e31d84396525ef107f28d91ca72a6"},"signature":"0x1ddfaae4edeb8918b263cc8d0fe77511675cefd8b002dc9d64990bb78e09f3943defbd64740d016f081ced0b243914529e6014b12881d0118b352bd3dbf6ec211c"},"resource":{"url":"http://127.0.0.1:44255/weather/Oslo?status=500","description":"Weather forecast for a city","mimeType":""},"extensions":{"bazaar":{"info":{"input":{"type":"http","method":"GET","pathParams":{"city":"Oslo"}}},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"input":{"type":"object","properties":{"type":{"type":"string","const":"http"},"method":{"type":"string","enum":["GET","HEAD","DELETE"]},"queryParams":{"type":"object","properties":{}},"pathParams":{"type":"object"}},"required":["type","method"],"additionalProperties":false}},"required":["input"]},"routeTemplate":"/weather/:city"}}},"error":"SETTLEMENT_PENDING"}');
INSERT INTO "operations" VALUES('op_d94691de4a35238e6123a531','run','mnd_85bb5355ec829f6b2c65845a','int_00000000',0,1798745824227,'{"id":"op_d94691de4a35238e6123a531","owner":"mnd_85bb5355ec829f6b2c65845a","key":"int_00000000","isOpen":false,"steps":[{"step":"reserved","at":"2026-12-31T19:37:04.227000Z"},{"step":"signed","at":"2026-12-31T19:37:04.227000Z"},{"step":"signed","at":"2026-12-31T19:37:04.227000Z"},{"step":"settled","at":"2026-12-31T19:37:04.227000Z"}],"summary":"The first month","contentHash":"f5b2c660083a509fb3f7ad5433e2ac586c8da925eb17c885305b9ccec46b248d","network":"eip155:1337","wallet":"0x3412b5cfc06187d58c0f0ec24ff781432c68c64b","calls":[{"target":"0x5fbdb2315678afecb367f032d93f642f64180aa3","value":"0","data":"0x095ea7b3000000000000000000000000dc64a140aa3e981100a9beca4e685f962f0cf6c9000000000000000000000000000000000000000000000000000000024e160300"},{"target":"0xdc64a140aa3e981100a9beca4e685f962f0cf6c9","value":"0","data":"0x7a95d83700000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000024e160300"}],"declared":"9900000000","deadline":1798746724,"window":0,"sent":[{"raw":"0x02f8b182053980843b9aca00847994f46e82e255945fbdb2315678afecb367f032d93f642f64180aa380b844095ea7b3000000000000000000000000dc64a140aa3e981100a9beca4e685f962f0cf6c9000000000000000000000000000000000000000000000000000000024e160300c001a03d14839f86c123c460eeb0768b967b0acf1ea7102149d7f511b61a7fbbb5deb6a0652d5002a4328bdcf64c3ae32a06720aad0b950382f428d55fc8d4d98e8569e9","hash":"0x862c940ac40fde7a29f874aa493ee4efb864e7d609fda7c4e03959713c449ca9","nonce":0,"state":"succeeded"},{"raw":"0x02f8d282053901843b9aca008471fca6748301290b94dc64a140aa3e981100a9beca4e685f962f0cf6c980b8647a95d83700000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002000000000000000000000000000000000000000000000000000000024e160300c080a021978541d05d410f3152750ae87fed46d9dde38c431dc196e63dbd86551de032a0487c3c4fda55dc45ac00e3cb49e05a819203c7dd28d6b61c286fe1fa7ffcbe25","hash":"0xba1db087891ebb1855546c93306b2c232e25f129c69ff5478ccd11788ac5217e","nonce":1,"state":"succeeded"}],"clearing":[],"stopped":null,"charged":"9900000000"}');
CREATE TABLE origins (
	origin VARCHAR NOT NULL, 
	sells BOOLEAN NOT NULL, 
	paused_until BIGINT NOT NULL, 
	robots TEXT NOT NULL, 
	robots_due_at BIGINT NOT NULL, 
	PRIMARY KEY (origin)
);
INSERT INTO "origins" VALUES('http://127.7.0.1:45969',0,0,'',1798832224227);
INSERT INTO "origins" VALUES('http://127.0.0.1:44255',1,0,'',1798832224227);
CREATE TABLE rollups (
	target_id BIGINT NOT NULL, 
	kind VARCHAR NOT NULL, 
	day INTEGER NOT NULL, 
	samples BLOB NOT NULL, 
	PRIMARY KEY (target_id, kind, day), 
	FOREIGN KEY(target_id) REFERENCES targets (id)
);
INSERT INTO "rollups" VALUES(1,'probe',20815,X'3200309611DF2B1A');
INSERT INTO "rollups" VALUES(2,'probe',20815,X'3200309611DF2B1A');
INSERT INTO "rollups" VALUES(3,'probe',20815,X'3200309611DF2B1A');
INSERT INTO "rollups" VALUES(1,'probe',20816,X'3200305677312C1A');
INSERT INTO "rollups" VALUES(2,'probe',20816,X'3200305677312C1A');
INSERT INTO "rollups" VALUES(3,'probe',20816,X'3200305677312C1A');
CREATE TABLE rules (
	id INTEGER NOT NULL, 
	kind VARCHAR NOT NULL, 
	subject TEXT NOT NULL, 
	value TEXT NOT NULL, 
	seed_file TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rules" VALUES(1,'block','bad.example','','/srv/tollmap/seeds/seeds.toml');
CREATE TABLE schema_versions (
	target_id BIGINT NOT NULL, 
	version INTEGER NOT NULL, 
	since BIGINT NOT NULL, 
	input_schema TEXT, 
	output_schema TEXT, 
	breaking BOOLEAN NOT NULL, 
	changes TEXT NOT NULL, 
	PRIMARY KEY (target_id, version), 
	FOREIGN KEY(target_id) REFERENCES targets (id)
);
INSERT INTO "schema_versions" VALUES(1,1,1798483024227,'{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}','{"type":"object","properties":{"t":{"type":"number"}},"required":[]}',0,'[]');
INSERT INTO "schema_versions" VALUES(1,2,1798655824227,'{"type":"object","properties":{"city":{"type":"string"}},"required":[]}','{"type":"object","properties":{"t":{"type":"number"}},"required":[]}',0,'[{"text":"input.city is no longer required","breaking":false}]');
CREATE TABLE sources (
	"key" VARCHAR NOT NULL, 
	name TEXT NOT NULL, 
	report TEXT NOT NULL, 
	memory TEXT NOT NULL, 
	read_at BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "sources" VALUES('4f3204b1903cec9c2bdee5c5a4ce92da0157a9686a8ae0717d3584b5d8a071a0','http://127.7.0.1:45969/discovery/resources','{"source":"http://127.7.0.1:45969/discovery/resources","kind":"listing","status":"complete","readAt":"2026-12-31T19:37:04.227000Z","fetched":1,"total":1,"duplicates":0,"new":1,"known":0,"overCap":0,"skipped":{},"reason":null,"message":null,"alarm":null}','{"yield":[1,1798745824227]}',1798745824227,1798749424227);
CREATE TABLE spends (
	operation_id VARCHAR NOT NULL, 
	agent VARCHAR NOT NULL, 
	session VARCHAR NOT NULL, 
	merchant VARCHAR NOT NULL, 
	resource TEXT NOT NULL, 
	provider VARCHAR NOT NULL, 
	tool VARCHAR NOT NULL, 
	category VARCHAR, 
	network VARCHAR NOT NULL, 
	asset VARCHAR NOT NULL, 
	reserved VARCHAR NOT NULL, 
	charged VARCHAR, 
	counted_at BIGINT NOT NULL, 
	PRIMARY KEY (operation_id), 
	FOREIGN KEY(operation_id) REFERENCES operations (id)
);
INSERT INTO "spends" VALUES('op_0ab7b48803035dbf62ff860a','default','default','127.0.0.1','http://127.0.0.1:44255/weather/:city','127.0.0.1','127.0.0.1:weather-city:d32fe387ff9d',NULL,'eip155:1337','0x5fbdb2315678afecb367f032d93f642f64180aa3','10000','10000',1798745825741);
INSERT INTO "spends" VALUES('op_3bf487cfa184947cb551af93','default','default','127.0.0.1','http://127.0.0.1:44255/weather/:city','127.0.0.1','127.0.0.1:weather-city:d32fe387ff9d',NULL,'eip155:1337','0x5fbdb2315678afecb367f032d93f642f64180aa3','10000',NULL,1798745825763);
INSERT INTO "spends" VALUES('op_d94691de4a35238e6123a531','default','default','127.7.0.2','http://127.7.0.2:39199/','127.7.0.2','acme-news:plan',NULL,'eip155:1337','0x5fbdb2315678afecb367f032d93f642f64180aa3','9900000000','9900000000',1798745824227);
CREATE TABLE targets (
	id INTEGER NOT NULL, 
	url_key VARCHAR NOT NULL, 
	method VARCHAR NOT NULL, 
	method_known BOOLEAN NOT NULL, 
	url TEXT NOT NULL, 
	mcp_tool VARCHAR NOT NULL, 
	origin VARCHAR NOT NULL, 
	host VARCHAR NOT NULL, 
	provider VARCHAR NOT NULL, 
	shard INTEGER NOT NULL, 
	tool_id VARCHAR NOT NULL, 
	first_seen BIGINT NOT NULL, 
	source TEXT NOT NULL, 
	trust INTEGER NOT NULL, 
	hops INTEGER NOT NULL, 
	hints TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	origin_category VARCHAR, 
	state VARCHAR NOT NULL, 
	reason VARCHAR NOT NULL, 
	detail TEXT NOT NULL, 
	warnings TEXT NOT NULL, 
	worked TEXT, 
	digest VARCHAR NOT NULL, 
	misses INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	failing_since BIGINT, 
	probed_at BIGINT, 
	observed_at BIGINT, 
	due_at BIGINT, 
	watched_until BIGINT NOT NULL, 
	recent_probe BLOB NOT NULL, 
	recent_paid BLOB NOT NULL, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT targets_identity UNIQUE (url_key, method, mcp_tool)
);
INSERT INTO "targets" VALUES(1,'6cb65d50d473a369a14b1fa230d90e02','GET',1,'https://a.example/forecast','','https://a.example','a.example','a.example',12,'a.example:forecast:476f6b017140',1798483024227,'test',1,0,'{}','{}',NULL,'admitted','valid_402','{"steps":[{"method":"GET","url":"https://a.example/forecast"}]}','[]',NULL,'',0,0,NULL,1798655824227,1798655824227,1798832224227,1798659424227,X'3200309611DF2B1A3200305677312C1A32003016DD832C1A',X'',7);
INSERT INTO "targets" VALUES(2,'c94369b979aa4161c083caf22d4a8712','GET',1,'https://b.example/rates','','https://b.example','b.example','b.example',9,'b.example:rates:900bd6cccdfa',1798483024227,'test',1,0,'{}','{}',NULL,'admitted','valid_402','{"steps":[{"method":"GET","url":"https://b.example/rates"}]}','[{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]',NULL,'',0,0,NULL,1798745824227,1798745824227,1798832224227,1798749424227,X'3200309611DF2B1A3200305677312C1A32003016DD832C1A320030BEB1D92C1A',X'',10);
INSERT INTO "targets" VALUES(3,'fa0d99d66ce21b2f6b07acefc64e20ad','GET',1,'https://c.example/quotes','','https://c.example','c.example','c.example',10,'c.example:quotes:d6e664073231',1798483024227,'test',1,0,'{}','{}',NULL,'admitted','valid_402','{"steps":[{"method":"GET","url":"https://c.example/quotes"}]}','[{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]',NULL,'',0,0,NULL,1798745824227,1798745824227,1798832224227,1798749424227,X'3200309611DF2B1A3200305677312C1A32003016DD832C1A320030BEB1D92C1A',X'',11);
INSERT INTO "targets" VALUES(4,'06597e6ee062ee1e7daf04960ee1811e','GET',1,'http://127.0.0.1:44255/weather/oslo','','http://127.0.0.1:44255','127.0.0.1','127.0.0.1',40,'127.0.0.1:weather-oslo:e6a0409bf820',1798745824227,'/srv/tollmap/seeds/seeds.txt',3,0,'{}','{}',NULL,'retired','covered_by_template','{"message":"it is one case of http://127.0.0.1:44255/weather/:city","steps":[{"method":"GET","url":"http://127.0.0.1:44255/weather/oslo","status":402}],"moved_to":"http://127.0.0.1:44255/weather/:city"}','[]',NULL,'',1,0,NULL,1798745824227,NULL,1801554152668,0,X'',X'',12);
INSERT INTO "targets" VALUES(5,'4642bc5e0ff3153efe65e0beeac023f7','POST',1,'http://127.0.0.1:44255/translate','','http://127.0.0.1:44255','127.0.0.1','127.0.0.1',40,'127.0.0.1:translate:9acc0f52eea8',1798745824227,'/srv/tollmap/seeds/seeds.txt',3,0,'{}','{}',NULL,'admitted','valid_402','{"steps":[{"method":"POST","url":"http://127.0.0.1:44255/translate","body":{},"status":402}]}','[{"code":"unknown_asset","message":"no option is in a known dollar stablecoin","field":"accepts"},{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]',NULL,'433d4c6026e1ff2bdc0ae6ccf73e5487',0,0,NULL,1798745824227,1798745824227,1798749352227,0,X'040030BEB1D92C1A',X'',12);
INSERT INTO "targets" VALUES(6,'2fb721c8fd7bd20e2ade18e68554960f','GET',0,'http://127.7.0.1:45969/gone','','http://127.7.0.1:45969','127.7.0.1','127.7.0.1',56,'127.7.0.1:gone:61becc6874cd',1798745824227,'/srv/tollmap/seeds/seeds.txt',3,0,'{}','{}',NULL,'rejected','not_found','{"message":"GET was answered 404","steps":[{"method":"GET","url":"http://127.7.0.1:45969/gone","status":404,"excerpt":"{}"},{"method":"POST","url":"http://127.7.0.1:45969/gone","body":{},"status":404,"excerpt":"{}"}]}','[]',NULL,'',1,1,1798745824227,1798745824227,NULL,1798748898128,0,X'',X'',12);
INSERT INTO "targets" VALUES(7,'14cef2b7c8711f12adaa68fc507f37ea','GET',0,'http://127.7.0.1:45969/x','','http://127.7.0.1:45969','127.7.0.1','127.7.0.1',56,'127.7.0.1:x:556279c17c00',1798745824227,'http://127.7.0.1:45969/discovery/resources',1,0,'{}','{}',NULL,'rejected','not_found','{"message":"GET was answered 404","steps":[{"method":"GET","url":"http://127.7.0.1:45969/x","status":404,"excerpt":"{}"},{"method":"POST","url":"http://127.7.0.1:45969/x","body":{},"status":404,"excerpt":"{}"}]}','[]',NULL,'',1,1,1798745824227,1798745824227,NULL,1798748913350,0,X'',X'',12);
INSERT INTO "targets" VALUES(8,'3a2b1d2fe4a863055d392a96ebf41066','GET',1,'http://127.0.0.1:44255/weather/:city','','http://127.0.0.1:44255','127.0.0.1','127.0.0.1',40,'127.0.0.1:weather-city:d32fe387ff9d',1798745824227,'http://127.0.0.1:44255/weather/oslo',2,1,'{"sample":{"path":{"city":"oslo"}}}','{}',NULL,'admitted','valid_402','{"steps":[{"method":"GET","url":"http://127.0.0.1:44255/weather/oslo","status":402}]}','[{"code":"unknown_asset","message":"no option is in a known dollar stablecoin","field":"accepts"},{"code":"no_input_schema","message":"no input schema is declared","field":"extensions.bazaar"}]','{"path":{"city":"oslo"}}','7fb571000fbaa579fd25544a5ef769f9',0,0,NULL,1798745824227,1798745824227,1798749352227,0,X'040030BEB1D92C1A',X'780030BEB1D92C1AFFFF3FBEB1D92C1A',15);
CREATE TABLE terms (
	target_id INTEGER NOT NULL, 
	accepts TEXT NOT NULL, 
	description TEXT NOT NULL, 
	name VARCHAR NOT NULL, 
	tags TEXT NOT NULL, 
	mime_type VARCHAR NOT NULL, 
	input_schema TEXT, 
	output_schema TEXT, 
	input_example TEXT, 
	output_example TEXT, 
	schema_version INTEGER NOT NULL, 
	schema_since BIGINT, 
	breaking_at TEXT NOT NULL, 
	search_text TEXT NOT NULL, 
	search_key VARCHAR NOT NULL, 
	search_words TEXT NOT NULL, 
	search_credit FLOAT NOT NULL, 
	PRIMARY KEY (target_id), 
	FOREIGN KEY(target_id) REFERENCES targets (id)
);
INSERT INTO "terms" VALUES(1,'[{"scheme":"exact","network":"eip155:8453","amount":"1001","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]','Weather forecast for a city','','[]','','{"type":"object","properties":{"city":{"type":"string"}},"required":[]}','{"type":"object","properties":{"t":{"type":"number"}},"required":[]}','{"city":"S\u00e3o Paulo"}',NULL,2,1798655824227,'[]','forecast. Weather forecast for a city. city, t','a3d4e53035345de00fc87dffc9968c17','weather forecast city',1.0);
INSERT INTO "terms" VALUES(2,'[{"scheme":"exact","network":"eip155:8453","amount":"5000","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xb2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2b2","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]','Currency exchange rates','','[]','',NULL,NULL,NULL,NULL,0,NULL,'[]','rates. Currency exchange rates','66c738cb7a564771ae562028200c5dcd','currency exchange rates',1.0);
INSERT INTO "terms" VALUES(3,'[{"scheme":"exact","network":"eip155:8453","amount":"900000","asset":"0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913","payTo":"0xa1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1","maxTimeoutSeconds":60,"extra":{"name":"USD Coin","version":"2"}}]','Stock quotes','','[]','',NULL,NULL,NULL,NULL,0,NULL,'[]','quotes. Stock quotes','92a2901763eabe69b296729548bbc1d2','stock quotes',1.0);
INSERT INTO "terms" VALUES(5,'[{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1","assetTransferMethod":"permit2"}}]','Translate text into another language','','[]','',NULL,NULL,NULL,NULL,0,NULL,'[]','translate. Translate text into another language','dd99a848fbc5f5a6878083715829548f','translate text another language',1.0);
INSERT INTO "terms" VALUES(8,'[{"scheme":"exact","network":"eip155:1337","asset":"0x5FbDB2315678afecb367f032d93F642f64180aa3","amount":"10000","payTo":"0x7fC89B517c34c65527C2292D3387329B4f9C5937","maxTimeoutSeconds":300,"extra":{"name":"Test Dollar","version":"1"}}]','Weather forecast for a city','','[]','',NULL,NULL,NULL,NULL,0,NULL,'[]','weather city. Weather forecast for a city','4bfd23b66126f1bb82d8c9ce7116d658','weather forecast city',1.0);
CREATE TABLE tollmap_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT tollmap_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "tollmap_version" VALUES('0001');
CREATE TABLE vectors (
	"key" VARCHAR NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "vectors" VALUES('a3d4e53035345de00fc87dffc9968c17',X'FB16211EF4FEF80FF20305DCF100EFF7F1ED0CEFEDFEF20E0F16F414E71ADB120DF8FCEBEE10040A10DBF6FB02000817FE01F207F203F81DF71204FDF70CD934300FE22803D704020B0517F61FFA09000CF6EFF3FF1D0B1B0C080AECEDF7F51DEDF9E904F4E7151608EAF9F4F4FFF902F3E3FEFFE411FCFEF5F5FA0D16FF160014FA081E08F2FFF3FE00E4F7030409002309F008ED19F0E8F3EFFEF90903021A01F8200FFA0BF4FAFC03EBFF07F409E313F60F04CC0F0F1410F11904F1FD15D40301F51305FD10EE281C17210501FC0FE1FFF7021F050EF60801DD09F21105000809EDF6E2F0E7F10F0BFCDE14E00B020FF0D409DEDBDF0DE8FB0911E4F9D2D4F820FE3720D311F7F8FB2001F300F1FE11EE2605E0FE020F09F5FDF915EFF90FF0030AFC1F03010300FE08DD0C1A140AF910FAFEFF062EFE0C08FB1DE20BFF00FAE9EE1709010BF309100BFED70210CFE5F5F2E8F503EF053000DE0DFD1CF700FFFA12F21203FF0F15FAE90A03EE1302F2FC0B11080D12E9FAF4F4F4FF09D909E9ECEF19BD01F12F1BFB35F3DE02F4091714151902FAFD0319093202FBE2E610F92228F40700F9E83EF2FC164A0201F3110F2CF0F809FB0E111010F621EEFAFF1323F9EBE7E50AEA05D6DF0EE22CF9EB14F514DD03E5181002E8120D09FDE00B10F2E02913D9EDB5EAF2F5FE0C00FA000F2508E40EE0E71BD212FFDF0317FEFC0B1FF7060509211F0A05082D10EAF11D00F201DA19EA14160FF60F0700D401F802EBDDE215F018FEFE050A1B0706EFF8F90908180E32061A0BE4F40706FFDA0EF7F41929E3F1FB150B0EE50A0CF5ED21E501F731F90106F0F6F00EE4F60C23CF12DB150D24F31FF2EFE8E81AFC1A0818EC06040FFDEE06050C0707FEFEFE01E4');
INSERT INTO "vectors" VALUES('66c738cb7a564771ae562028200c5dcd',X'1107F0130AE6F2120CF00FDFED1D11FFF50DDD12EEEAEDF422FD0102F802EBFBEFF3EFF6040A0C06FCF00BE9000FFF1FEF1A220AE7050D1401FB10F1ECFEDE1607F31403D9FFEFE8FCF8F0CD20FF060603F309E219F22FF4FA0213FB0E0F0A0CF61F01051808EB17EAF9F1190811E8F8E4F0EBF4E7D822051B07FCFEF4F62000E1F3FAD5F820E62402F7D90C0C100101101D230DFA111412F3F3F0F01BFBFC03F9FFF12532FA07E7F408E419EF1510D002FBF1FFDFEC2900F7FCE20AFD100DFAEEFC0EF1E6FCE2F9220F0903220302FED5F305FD020105FB390CFFEA01F60200031CE72DEAFEF8092001F005160308E3020AF509F7040800FA0704E1F201F9F3190EDB11FADEFE11080DFA12FAF9002200E803FEF7EADB050CF0FEFA0A19FF1E060C0AF413080D08FAF2020DFCFE1705FC130B07DEEF0DF103E3E6FD1206F100FAE3080BEF0B1413ED150903DBF303FE0B13FDF8052620F608150F35FDF9F5040EFD09000D0202F6F2DEE2ED000CFDF408D7030A0E1102FFE0FEE31CFF0006F22ED4F0FF0B0EFD14083E1120F8FFEDF94DCA04F812F80928F5FA2AE1090DF2F6FB28E009F0E9ECEE0D01E1180FE50DF0EC02F2E71BD1C11F052ADA111EE80A0B150AE6F2F4DCFB0A2112F5EC0503F8DDF4E2FA0C10F4FA1BDFE917F0FAF00AF5DEF10D1516F1EE080CF9C9F6FF0C01E01902E4161C07FA3010051B1BEAD101F6E3DFF10DECED21E90BE3F3E6CFD8F507FFEF01C50CFA1100F2FA1A01E9E30705F5191300F0F90CEFE3E9F0D80803F82609EE1B2202F815F9001B11EE0C300B0E04DE0BE811F505F804EAF3E618EF08EE0C060DF111F421F7EE0327EF2103FFF1ED11F218EB24130A1006151D2A090804F3200601F709D0EFF4000D13F71603F9');
INSERT INTO "vectors" VALUES('92a2901763eabe69b296729548bbc1d2',X'EF01F91EFA0C240D1601FD0AE3EAF7010D10FDFBE9FEFA172BFFE913FBFAE9F21E0002FF07001C0409E4F7071300FB0B2721EAEB04F20408091C261709EDEC3C2308040FCCF4F106E2F7E91017F61109DCD5F0FA0401131906F6F1F00616EE24E7FCFC0E1C0FE906E9EFFCFB0502DD0DEDEDE4FEF7E417F8FF15EBFCD8EAFF00F80017FDED0BFD03EC06ECEDF4D400F6F61325E5FB17F6141BF00FF4FC180EFFF4FE0DFCE6060B0BE808F5F7ED11F7DF08FCD710F1E921E30BEAEFF6FD0E0EF7F02C040FEB2A10FF0CFBF709EF020105FBE3FF211B01E9E80E0505F6DC0AF700020FFE09EDFB0B05131FE909090BEEFE0FEBF3E6EF05FD160C08F3E8F707F3E9D92AE1040F0D0BFE1FFA1D0B09EB02F2220CE009F814ECFEFC17FAF1F819F30FE5F3F2FE01E722E013FFE72A03FFEF201C0C0B360402FBF7FD02EDFAFD11F300F8F91E0013030905FA230E05E20EE7F3ECFB18F7F7061508FEF7FF100617021A08E201040017FBF8E4F80508050CF30F07DD18ED140F060400F0F1EF18F0090BDA01DD241BF6F3E5F91DC918FEFB0B050C12022510040DFE1630F0F00AE8F131EDF91E060019E3ED1F0BFF2411E4F616C8F5031AF8FE1DB01512DBDFDAE3ECE312E80EEBF1FE17E511F637FBEEF600F806EFEF02100CE303D71520E0E6F9CCF7F4FEF6CE2907EFFAECEEE40F0BFBDBF119DD0EF908E9012BFFF012E000030A14DB12F6EF07FA03FD07131DDC03E70A2B331B07061217FD02FD21FD19FDFA00DDFCE211F2ECDF2FD5FF1417EFFD0303F1F9F706F5F5F0FD03FB0B10F0F90416E40FF62EF003EAF22D1ECA0508F90BF5EE020CF4FE04FC2010F405F9010506DBF4073815FA0820F0FCF70D1EF4F5EAD9EC07240C1A120B0A050BEA05DB050B1CF0');
INSERT INTO "vectors" VALUES('dd99a848fbc5f5a6878083715829548f',X'F613E309F7F3251111E415F2020F10FB0326FEEC14001319280DF504FF09E411F506FF19E7F1FBF9EAF317F81E0FFD161104C5F3F204011220E805EBEF2D0C2E02F4131BD009F3F81A1002D2EAF7040004060E0EF704140B0907F6FA1D16E10AF80AFF0CFB0D05F5DAFB0AFE0EE10CFEEFFC02EC10ED050AE5050807EA08150016FE040BF3F803ECEDE2EEFAF101FAFA1E1123031512F70007160FDD0901FAF00B1006F010FA03FB0EE7F9EF140BF200FEF3F7FEE60E1A220C0909FC03F6171531F807E007F1D9E6FE1BFDFCE9FAF8F2E9E308F40E2502E41214EBFFF1ED0500FDFAFE0AE7EE161B1D0BE5EE17EF08F13616F101E00EEA0DFFF90E20E3FBFEE7FA13EA0605F9E90B1A0FEEEFF20CE6EAF4FE0AF0EBDD09F009EBFBCE10F512F90E04FE0C0FF621E7090CF6EA030E05EEF8F000F702E0FA101204F61A0B000700EBFDE505F30EEEF0F6EDECF302FAEB0F1D1C1718090B0607E609EBF71CCDEC010D0801EF01011A0E3113E6FE03F1FDD516EC1A020301EE020EFAEE19FA061CE9E02FD8E20FD413DFFC27203C1D0D04093D1AFB0310D6292AFDFADDF4FEE2E4FF0CF71F22E5FD1EF11B0FEEFBF7FB0616F5D81FF92708050FE907F510E1E5F3FCF30E0DF90EE70CF704F4FF03F428ED051C12E5F5F1F3F5EDFF22FAE312EA0CEF1BFFFDF9FB00F6D62E0A14EA0AE420F01AE6E712FEDEF711E8EB20F5CB11220815EEF812011C0806E1E5EFFFF91404FC3AF3D8FCFC1EE810E9171DE916FD101108F4FEF8EAF2E6DAF0FDF00EE4E01500120B2AF8E010F301EFF6130218FF0CF7D4D6F702E4CA0BEBE6E0FCEAFBF6F602330C29F907061A1CE50B2F190006FC02FEFBEBD60CFBEFF21F00F3E8FB0ADDF30504FC09F5F5DDEFE70408D5F30FEFFC');
INSERT INTO "vectors" VALUES('4bfd23b66126f1bb82d8c9ce7116d658',X'FB12252BF9F2FBF5DA0302D2F5FAF4FBECFC0CFEDCF5EA0F1A16FA1AEC1BF6141BF207F2FE03F3150BEEFFF8FFF9041E0FFBF209F7FAF414F707FFF8F70CD0262DFFF02205DC01FB130020000AF70B031CFC01F6F81C1419100103E4F5F0F22901F6E604F7E6140C12EFF7F2E2FEF606F6E50801E917EAF7EAF6FD1511FC0F000CE9041209F107EB00F901FA0C081B071F0CF311EC09F8DCEFED09070D00161E12F51D13FC03FCF5F3F3E90012F9F6E002E8100ACC1A091712E60A04E00812D405FDFA19FCFE12F0261D0F1A07FAF419E30DF1FA17FC09FDFF0AEAFBF809FE0008FDF2F4DCFCECF90E09F8ED15DF0E1105F9DF13E6E7E003EEED0207EBF6DAEDEA2204281ACF0CF8E60426F20902EF0A0EEA1702D90E070F00FDFCF513E8FD0BED020FF41D020207040E07E90F210310F50CEE100CFB2AFD1A130B24E301FE00F2E6F00D09FB07EEFE0B1C07D70804D7F2FCF7F6FE00EC0C2CEEE70BF021F8F408F714F61608010718F8EB0309ED19FEF704000F1C0C10EFEBFEFDFBE506D413F9EDF321C809072C2BF232F7E613EB0C20100C22EB0EF1F718073014F2EDE005F82D2CF0F402FCF336E3FB1A45FD03F21E0424F5E1000B05161A20EA20E906E10419FEFDFCE917F709DEF306E117FEE411FEFEDA08E521F9F8EB12080401F00107EDEA310DE8E6A9F2FAFD040E00F8050F2211E811EBF119DF2BFDE3FCFCFCF20D30F80A150D1C21FB0B0B2212E6F41E05F1F4D821FC221805FB04190FDD04F90FEED6E41805090709F6111E02F5F5F3011B061411290D130EF6FE100402DB0EF5F20D2DE4F6FD17100EE70209E0FB14EE10EB33F206FEE7F6EE14E7FD131FC50DE4191226F923FBEFE5FB17041A0F17F914FD08ECF101030EFB100DFBFCFFEB');
CREATE INDEX operations_open ON operations (kind, is_open);
CREATE INDEX ix_targets_due_at ON targets (due_at);
CREATE INDEX ix_targets_host ON targets (host);
CREATE INDEX ix_targets_provider ON targets (provider);
CREATE INDEX ix_targets_revision ON targets (revision);
CREATE INDEX ix_targets_tool_id ON targets (tool_id);
CREATE INDEX ix_events_at ON events (at);
CREATE INDEX ix_events_target_id ON events (target_id);
CREATE INDEX observations_by_target ON observations (target_id, at);
CREATE INDEX spends_by_agent ON spends (agent, counted_at);
CREATE INDEX ix_terms_search_key ON terms (search_key);
COMMIT;
