"""Builders for what merchants say."""

import base64
import json

from catalogue.model.payment.money import signing_domain

BASE = "eip155:8453"
SEPOLIA = "eip155:84532"
SOLANA = "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp"
USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"
SEPOLIA_USDC = "0x036CbD53842c5426634e7929541eC2318f3dCF7e"
SOLANA_USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
MEGA = {"network": "eip155:4326", "asset": "0xFAfDdbb3FC7688494971a79cc65DCa3EF82079E7"}
USDG = {"network": "eip155:4663", "asset": "0x5fc5360D0400a0Fd4f2af552ADD042D716F1d168"}
PAYEE = "0x" + "a1" * 20
DOMAIN = {"name": "USD Coin", "version": "2"}
OTHER_TOKEN = "0x" + "b2" * 20


def option(amount="5000", **changes):
    stated = {"scheme": "exact", "network": BASE, "amount": amount, "asset": USDC, "payTo": PAYEE}
    token = str(changes.get("network", BASE)), str(changes.get("asset", USDC))
    metering = {"facilitatorAddress": PAYEE} if changes.get("scheme") == "upto" else {}
    return stated | {"maxTimeoutSeconds": 60, "extra": dict(signing_domain(*token) or DOMAIN) | metering} | changes


def fields(*required, **properties):
    """An object schema; a property given as a string is of that type."""
    members = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in properties.items()}
    return {"type": "object", "properties": members, "required": list(required)}


def bazaar(takes=None, gives=None, slot="queryParams", example=None, **more):
    info = {"input": {"type": "http", slot: example or {}} | ({"bodyType": "json"} if slot == "body" else {})}
    parts = {"input": {"properties": {slot: takes or {"properties": {}}}}}
    if gives:
        parts["output"] = {"properties": {"example": gives}}
    return {"bazaar": {"info": info, "schema": {"properties": parts}} | more}


def challenge(*options, description="Weather forecast for a city", url="https://a.example/x", extensions=None, **more):
    stated = {"x402Version": 2, "resource": {"url": url, "description": description}}
    return stated | {"accepts": list(options) or [option()], "extensions": extensions or {}} | more


def encoded(document):
    text = document if isinstance(document, str) else json.dumps(document)
    return base64.b64encode(text.encode()).decode()


def policy(**rules):
    assets = [{"network": BASE, "address": USDC, "decimals": 6}]
    return {"networks": [BASE], "assets": assets, "schemes": ["exact", "upto", "batch-settlement"]} | rules
