"""A compressed answer is whole, or it is a failed delivery that keeps what arrived."""

import gzip
import zlib

import pytest

from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import Stall
from tests.crawler.net.test_fetcher import fetch
from tests.support.hosts import reply

ROWS = b"".join(b"%d,%d\n" % (number, number**3) for number in range(3_000))
GZIP, ZLIB, BARE = gzip.compress(ROWS), zlib.compress(ROWS), zlib.compress(ROWS, wbits=-15)
TWO_MEMBERS = gzip.compress(ROWS[:20_000]) + gzip.compress(ROWS[20_000:])


def fetched(host, encoding, sent):
    return fetch(host.on("/", reply(200, sent, content_encoding=encoding)))


@pytest.mark.parametrize(
    ("encoding", "sent"),
    [("gzip", TWO_MEMBERS), ("X-Gzip", GZIP + bytes(9)), ("deflate", ZLIB), ("deflate", BARE), ("gzip", ZLIB)],
    ids=["two members", "padded", "deflate", "bare deflate", "mislabelled"],
)
def test_all_of_a_compressed_body_is_read(host, encoding, sent):
    answer = fetched(host, encoding, sent)
    assert (len(answer.body), answer.body == ROWS, answer.body_fault) == (len(ROWS), True, None)


@pytest.mark.parametrize(
    ("encoding", "sent", "at_least"),
    [
        ("gzip", GZIP[: len(GZIP) // 2], 15_000),
        ("gzip", GZIP[:-1], len(ROWS)),
        ("gzip", TWO_MEMBERS[:-2_000], 30_000),
        ("gzip", GZIP[:-8] + bytes(8), len(ROWS)),
        ("gzip", GZIP + b"more", len(ROWS)),
        ("gzip", ROWS, len(ROWS)),
        ("deflate", ZLIB[: len(ZLIB) // 2], 15_000),
        ("deflate", ZLIB[:-4] + bytes(4), len(ROWS)),
        ("deflate", ZLIB + b"more", len(ROWS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stream_that_is_cut_or_corrupt_is_a_fault_and_keeps_its_start(host, encoding, sent, at_least):
    answer = fetched(host, encoding, sent)
    assert (answer.body_fault, ROWS.startswith(answer.body)) == ("broken_answer", True)
    assert len(answer.body) >= at_least


def test_an_empty_body_is_no_broken_stream(host):
    assert fetched(host, "gzip", b"").body_fault is None


@pytest.mark.parametrize("encoding", ["gzip", "deflate"])
def test_the_limit_holds_over_all_members(host, encoding):
    bomb = gzip.compress(bytes(100_000)) * 500 if encoding == "gzip" else zlib.compress(bytes(50_000_000))
    answer = fetched(host, encoding, bomb)
    assert (answer.body_fault, len(answer.body)) == ("body_too_large", 256 * 1024)


@pytest.mark.parametrize(
    ("sent", "state", "at_least"),
    [(TWO_MEMBERS, "delivered", len(ROWS)), (TWO_MEMBERS[:-2_000], "failed", 30_000)],
    ids=["whole", "cut"],
)
def test_a_compressed_purchase_is_whole_or_failed(rig, host, sent, state, at_least):
    answer = reply(200, sent, content_encoding="gzip", content_type="text/csv")
    stall = Stall(rig, host, answer, mime_type="text/csv").listed()
    purchase = rig.buy() if state == "delivered" else stopped(rig.buy).outcome
    delivery = purchase.delivery
    body = delivery.body
    assert (delivery.state, rig.paid, stall.earned) == (state, PRICE, PRICE)
    assert (len(body) >= at_least, ROWS.startswith(body)) == (True, True)
