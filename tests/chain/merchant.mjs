// A merchant built on the official TypeScript packages. Usage: node merchant.mjs PORT FACILITATOR_URL NETWORK TOKEN PAYEE [KID]
// With KID, which is did:jwk, did:key or did:web, it signs receipts as JWS.
import { HTTPFacilitatorClient } from "@x402/core/server";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import { declareDiscoveryExtension } from "@x402/extensions/bazaar";
import {
  createEIP712OfferReceiptIssuer,
  createJWSOfferReceiptIssuer,
  createOfferReceiptExtension,
  declareOfferReceiptExtension,
} from "@x402/extensions/offer-receipt";
import { base58 } from "@scure/base";
import express from "express";
import { generateKeyPairSync, sign } from "node:crypto";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";

const [port, facilitator, network, asset, payTo, method] = process.argv.slice(2);
// With no URL, the SDK would call a public facilitator.
if (!facilitator?.startsWith("http://127.")) throw new Error("The facilitator must be on loopback.");

const signer = privateKeyToAccount(generatePrivateKey());
const pair = method === "did:key" ? generateKeyPairSync("ed25519") : generateKeyPairSync("ec", { namedCurve: "P-256" });
const jwk = pair.publicKey.export({ format: "jwk" });
const kid = {
  "did:jwk": `did:jwk:${Buffer.from(JSON.stringify(jwk)).toString("base64url")}#0`,
  "did:key": `did:key:z${base58.encode(Uint8Array.from([0xed, 1, ...Buffer.from(jwk.x, "base64url")]))}`,
  "did:web": `did:web:127.0.0.1%3A${port}#key-1`,
}[method];
const [algorithm, hash] = method === "did:key" ? ["EdDSA", null] : ["ES256", "sha256"];
const signJws = async (bytes) => sign(hash, bytes, { key: pair.privateKey, dsaEncoding: "ieee-p1363" }).toString("base64url");
const issuer = kid
  ? createJWSOfferReceiptIssuer(kid, { kid, algorithm, format: "jws", sign: signJws })
  : createEIP712OfferReceiptIssuer(`did:pkh:eip155:1:${signer.address}`, (data) => signer.signTypedData(data));
const server = new x402ResourceServer(new HTTPFacilitatorClient({ url: facilitator }))
  .register(network, new ExactEvmScheme())
  .registerExtension(createOfferReceiptExtension(issuer));

const price = { amount: "10000", asset, extra: { name: "Test Dollar", version: "1" } };
const takes = (name) => ({ properties: { [name]: { type: "string" } }, required: [name] });
const ware = (description, discovery, more = {}) => ({
  accepts: { scheme: "exact", network, payTo, price },
  description,
  mimeType: "application/json",
  extensions: { ...declareDiscoveryExtension(discovery), ...more },
});
const routes = {
  "GET /weather": ware("Weather forecast for a city", { input: { city: "Bergen" }, inputSchema: takes("city") }),
  "GET /stock/:ticker/history": ware("Price history of a stock", {}),
  "POST /translate": ware("Translate text into English", {
    bodyType: "json",
    input: { text: "Hei" },
    inputSchema: takes("text"),
  }),
  "POST /geocode": ware("Coordinates of a street address", {
    bodyType: "form-data",
    input: { address: "1 Main Street" },
    inputSchema: takes("address"),
  }),
  "POST /summarise": ware("Summarise a text", { bodyType: "text", input: "A long text", inputSchema: { type: "string" } }),
  "GET /tides": {
    ...ware("Tide times for a harbour", { input: { harbour: "Bergen" }, inputSchema: takes("harbour") }, declareOfferReceiptExtension()),
    accepts: { scheme: "exact", network, payTo, price: { ...price, amount: "4000" }, maxTimeoutSeconds: 900 },
  },
};

const app = express();
app.get("/.well-known/did.json", (_, response) => response.json({ verificationMethod: [{ id: kid, publicKeyJwk: jwk }] }));
app.use(paymentMiddleware(routes, server));
app.get(["/weather", "/tides"], (request, response) => response.json({ got: request.query }));
app.get("/stock/:ticker/history", (request, response) => response.json({ got: request.params }));
app.post("/translate", express.json(), (request, response) => response.json({ got: request.body }));
app.post("/summarise", express.text(), (request, response) => response.json({ got: { body: request.body } }));
app.post("/geocode", express.raw({ type: "multipart/form-data" }), async (request, response) => {
  const form = await new Response(request.body, { headers: { "content-type": request.get("content-type") } }).formData();
  response.json({ got: Object.fromEntries(form) });
});
app.listen(Number(port), "127.0.0.1", () => console.log("ready"));
