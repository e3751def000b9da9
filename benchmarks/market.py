"""A generated market on loopback, in which every resource has its own text, path, price and schema."""

import argparse
import asyncio
import base64
import json
import subprocess
import sys
from contextlib import contextmanager
from random import Random
from urllib.parse import parse_qsl

from benchmarks.common import USDC_ON_BASE

VERBS = ["Get", "Search", "Analyse", "Monitor", "Summarise", "Validate", "Compare", "Forecast", "Convert", "Rank"]
KINDS = ["live", "historical", "daily", "verified", "regional", "detailed", "aggregated", "official", "hourly", "raw"]
THINGS = """weather tides earthquakes flights hotels recipes stocks bonds currencies tokens wallets contracts domains
emails tweets articles patents lawsuits salaries rents crops shipments vehicles tariffs elections podcasts images
videos licences addresses companies medicines genomes satellites wildfires rivers grants auctions tenders
trademarks""".split()  # noqa: SIM905
PLACES = ["Europe", "Asia", "Africa", "Brazil", "Canada", "India", "Japan", "Mexico", "Norway", "Kenya"]
FORMS = ["JSON", "CSV", "Markdown", "a chart", "a table"]
HOSTS = 500


def host_of(number):
    return f"127.9.{number % HOSTS // 250}.{number % 250 + 1}"


def challenge_of(number, port):
    random, digits, words = Random(number), number, []
    for choices in (THINGS, VERBS, KINDS, PLACES, FORMS):
        digits, at = divmod(digits, len(choices))
        words.append(choices[at])
    thing, verb, kind, place, form = words
    related = ", ".join(random.sample(THINGS, 3))
    properties = {name: {"type": "string", "description": f"Filter by {name}"} for name in random.sample(THINGS, 4)}
    schema = {"properties": {"input": {"properties": {"queryParams": {"type": "object", "properties": properties}}}}}
    payee = f"0x{number % HOSTS + 1:040x}"
    return {
        "x402Version": 2,
        "resource": {
            "url": f"http://{host_of(number)}:{port}/{thing}/{verb.lower()}/{number}",
            "description": f"{verb} {kind} data on {thing} in {place}, returned as {form}, with links to {related}.",
        },
        "accepts": [
            USDC_ON_BASE | {"amount": str(random.randrange(1, 50_000)), "payTo": payee, "maxTimeoutSeconds": 60}
        ],
        "extensions": {"bazaar": {"info": {"input": {"type": "http", "method": "GET"}}, "schema": schema}},
    }


def needs(count):
    random = Random(0)
    return [f"{random.choice(KINDS)} {random.choice(THINGS)} for {random.choice(PLACES)}" for _ in range(count)]


async def serve(size, delay_ms, seconds):
    headers, rows = [], []

    async def answer(target):
        path, _, query = target.partition("?")
        if path == "/discovery/resources":
            offset, limit = (int(dict(parse_qsl(query))[key]) for key in ("offset", "limit"))
            paging = {"offset": offset, "limit": limit, "total": size}
            return 200, "", json.dumps({"items": rows[offset : offset + limit], "pagination": paging})
        number = path.rpartition("/")[2]
        await asyncio.sleep(delay_ms / 1000)
        return (402, f"PAYMENT-REQUIRED: {headers[int(number)]}\r\n", "{}") if number.isdigit() else (404, "", "{}")

    async def connection(reader, writer):
        try:
            while True:
                status, header, body = await answer((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
                writer.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(body)}\r\n{header}\r\n{body}".encode())
        except (asyncio.IncompleteReadError, OSError):
            writer.close()

    port = (await asyncio.start_server(connection, "127.0.0.1", 0)).sockets[0].getsockname()[1]
    await asyncio.start_server(connection, [host_of(number) for number in range(HOSTS)], port)
    for challenge in (challenge_of(number, port) for number in range(size)):
        headers.append(base64.b64encode(json.dumps(challenge).encode()).decode())
        rows.append(challenge | challenge["resource"] | {"resource": challenge["resource"]["url"]})
    print(f"http://127.0.0.1:{port}/discovery/resources", flush=True)
    await asyncio.sleep(seconds)


@contextmanager
def listing(url, size, delay_ms=0):
    """The given listing's URL, or that of a generated market in a process of its own."""
    if url:
        yield url
        return
    call = [sys.executable, "-m", "benchmarks.market", str(size), str(delay_ms)]
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int)
    parser.add_argument("delay_ms", type=int)
    options = parser.parse_args()
    asyncio.run(serve(options.size, options.delay_ms, seconds=3_600))
