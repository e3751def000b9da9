"""A small x402 shop for the guides: `python shop.py [PORT]`. It states prices and takes no payments."""

import base64
import json
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

# Each route's description, amount, example input and example output. One amount is wrong on purpose.
ROUTES = {
    "/weather": ("Seven-day weather forecast for a city", "2000", {"city": "Lisbon"}, {"highC": 19.5}),
    "/tides": ("Times of high and low tide at a port", "0.005", {"port": "Brest"}, {"high": "06:12"}),
}
USDC_ON_BASE = {
    "network": "eip155:8453",
    "asset": "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
    "extra": {"name": "USD Coin", "version": "2"},
}
PAYEE = "0x" + "12" * 20


def object_schema(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def terms(url, description, amount, query, output):
    option = {"scheme": "exact", "amount": amount, "payTo": PAYEE, "maxTimeoutSeconds": 60, **USDC_ON_BASE}
    examples = {
        "input": {"type": "http", "method": "GET", "queryParams": query},
        "output": {"type": "json", "example": output},
    }
    fields = {name: {"type": "string"} for name in query}
    schema = object_schema(input=object_schema(queryParams=object_schema(**fields)))
    return {
        "x402Version": 2,
        "resource": {"url": url, "description": description},
        "accepts": [option],
        "extensions": {"bazaar": {"info": examples, "schema": schema}},
    }


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        body = {}
        if path in ROUTES:
            stated = terms(f"http://{self.headers['Host']}{path}", *ROUTES[path])
            self.send_response(402)
            self.send_header("PAYMENT-REQUIRED", base64.b64encode(json.dumps(stated).encode()).decode())
        elif path == "/.well-known/x402":
            body = {"resources": [f"GET {route}" for route in ROUTES]}
            self.send_response(200)
        else:
            self.send_response(404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 4021
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Shop)
    except OSError as error:
        sys.exit(f"Cannot listen on port {port}: {error.strerror}. Is the shop already running?")
    with server, suppress(KeyboardInterrupt):
        print(f"Selling at http://127.0.0.1:{port}", flush=True)
        server.serve_forever()
