"""Making the parts of tollmap from the settings. Each function imports what it needs, since most are slow to load."""

import os
from collections.abc import Callable
from functools import cache, partial
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import TYPE_CHECKING

from catalogue.base.durations import duration_ms
from catalogue.base.errors import InputError
from catalogue.base.limits import MIB
from tollmap.settings import DEFAULT_DB

if TYPE_CHECKING:
    from buyer.client.context import Approve
    from catalogue.intent.profile import Profile
    from catalogue.query.catalogue import Catalogue
    from catalogue.store.db.database import Database
    from crawler.net.guard import Guard
    from scheduler.context import Context
    from scheduler.webhooks import Webhook
    from tollmap.buying import Wallet
    from tollmap.serve.daemon import Serving
    from tollmap.serve.exposure import Exposure
    from tollmap.settings.fields import Settings

_WEI_IN_A_GWEI = 10**9


def database(settings: "Settings", *, create: bool = False) -> "Database":
    from tollmap.databases import open_catalogue

    return open_catalogue(settings.db, create=create)


def existing_database(settings: "Settings") -> "Database | None":
    """For a command that can do without one, and must not create it."""
    db = settings.db or DEFAULT_DB
    return database(settings) if "://" in db or Path(db).expanduser().is_file() else None


def catalogue(settings: "Settings", opened: "Database | None" = None) -> "Catalogue":
    from catalogue.query.catalogue import Catalogue
    from catalogue.search.language_model import named_model

    model = named_model(settings.llm_url, settings.llm_model, settings.llm_timeout, settings.llm_daily)
    return Catalogue(opened or database(settings), model_folder=settings.model_dir, language_model=model)


def server(settings: "Settings") -> str | None:
    if settings.server and settings.llm_url:
        raise InputError("A server makes its own plans, so give --llm-url to that server.")
    return settings.server


def ledger_opener(settings: "Settings") -> Callable[[], "Database"]:
    """Opens the ledger once, when it is first needed, since that may create it or move records into it."""
    from tollmap.databases import open_ledger

    opener = cache(partial(open_ledger, settings.db, create=settings.server is not None))
    if settings.profile:
        opener()  # it is sure to be needed, so a fault shows at once
    return opener


def profile(settings: "Settings") -> "Profile | None":
    from catalogue.intent.profile import load_profile

    return load_profile(settings.profile) if settings.profile else None


def guard(settings: "Settings") -> "Guard":
    from crawler.net.guard import Guard

    return Guard(_private_ranges(settings), settings.proxy, settings.contact)


def webhooks(settings: "Settings", standing: "Profile | None" = None) -> "list[Webhook]":
    from catalogue.query.storefront import name_gates
    from scheduler.webhooks import configure

    secret = os.environ.get("TOLLMAP_WEBHOOK_SECRET")
    return configure(settings.webhook, secret, name_gates(standing), settings.webhook_kind)


def crawl_context(settings: "Settings", *, create: bool) -> "Context":
    from scheduler.context import Context

    return Context(
        guard=guard(settings),
        database=database(settings, create=create),
        host_rate=settings.host_rate,
        concurrency=settings.concurrency,
        daily_budget=settings.daily_budget,
        longest_gap_ms=duration_ms(settings.probe_every),
        max_provider_targets=settings.max_provider_targets,
        timeout_seconds=settings.timeout,
        model_folder=settings.model_dir,
    )


def serving(settings: "Settings", standing: "Profile | None", served: "Catalogue") -> "Serving":
    from tollmap.serve.daemon import Serving

    return Serving(
        served,
        settings.host,
        profile=standing,
        public_submissions=settings.public_submissions,
        guard=guard(settings),
        max_provider_targets=settings.max_provider_targets,
        broker=wallet(settings).broker(served) if settings.enable_buying else None,
        ledger=ledger_opener(settings),
        exposure=exposure(settings),
    )


def exposure(settings: "Settings") -> "Exposure":
    from tollmap.serve.base_path import base_path_of
    from tollmap.serve.exposure import Exposure, cors_origin_of
    from tollmap.serve.tokens import Tokens, tokens_in

    return Exposure(
        allowed_hosts=settings.allowed_host,
        base_path=base_path_of(settings.base_path or ""),
        cors_origins=[cors_origin_of(origin) for origin in settings.cors_origin],
        tokens=Tokens(
            api=tokens_in("TOLLMAP_API_TOKENS"),
            metrics=tokens_in("TOLLMAP_METRICS_TOKENS"),
            public_pages=settings.public_pages,
        ),
        resolve_limit=settings.resolve_limit,
    )


def wallet(settings: "Settings", approve: "Approve | None" = None) -> "Wallet":
    from buyer.evm.transactions import GasCap
    from tollmap.buying import Wallet

    if settings.enable_buying:
        settings.require_fit_for_spending()
    urls = _rpc_urls(settings.rpc)
    return Wallet(
        urls,
        keystore=settings.keystore,
        signer=settings.signer,
        enable_buying=settings.enable_buying,
        enable_networks=settings.enable_network,
        confirmations=_depths(settings.confirmations, list(urls)),
        session=settings.session,
        approve=approve,
        gas_cap=GasCap(settings.max_gas, settings.max_fee_gwei * _WEI_IN_A_GWEI),
        unsafe_allow_networks=[str(network) for network in _private_ranges(settings)],
        proxy=settings.proxy,
        contact=settings.contact,
        answer_seconds=settings.answer_timeout,
        answer_bytes=settings.max_answer_mib * MIB,
    )


def _private_ranges(settings: "Settings") -> list[IPv4Network | IPv6Network]:
    ranges = [cidr.strip() for entry in settings.unsafe_allow_network for cidr in entry.split(",") if cidr]
    try:
        return [ip_network(cidr, strict=False) for cidr in ranges]
    except ValueError as error:
        raise InputError(f"--unsafe-allow-network: {error}; write a range such as 127.0.0.0/8.") from None


def _rpc_urls(entries: list[str]) -> dict[str, list[str]]:
    urls: dict[str, list[str]] = {}
    for entry in entries:
        network, _, url = (part.strip() for part in entry.partition("="))
        if not url.startswith(("http://", "https://")):
            raise InputError("Write --rpc as NETWORK=URL, such as eip155:84532=https://...")
        urls.setdefault(network, []).append(url)
    return urls


def _depths(entries: list[str], networks: list[str]) -> dict[str, int]:
    """A bare number is for every network that has no depth of its own."""
    depths: dict[str, int] = {}
    for entry in sorted(entries, key=lambda entry: "=" in entry):
        network, _, depth = (part.strip() for part in entry.rpartition("="))
        if not (depth.isascii() and depth.isdigit() and len(depth) < 7 and int(depth) > 0):
            raise InputError("Write --confirmations as a number of blocks, such as 3, or as eip155:8453=3.")
        depths |= dict.fromkeys([network] if network else networks, int(depth))
    return depths
