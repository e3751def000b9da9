"""Inflating a compressed body, as far as it goes and no further than a limit."""

import gzip
import io
import zlib
from collections.abc import Iterator

from catalogue.model.target.reasons import ProbeReason

ENCODINGS = ("gzip", "x-gzip", "deflate")
_GZIP_MAGIC = b"\x1f\x8b"
# zlib gives nothing of a step in which it meets an error, so the steps are small.
_STEP_BYTES = 4_096
_CHECKSUM_BYTES = 4


def inflate(sent: bytes, encoding: str, max_bytes: int) -> tuple[bytes, ProbeReason | None]:
    """The body, and why it is not whole. What cannot be inflated at all is kept as it came."""
    body = bytearray()
    try:
        for piece in _gzip_pieces(sent) if sent.startswith(_GZIP_MAGIC) else _deflate_pieces(sent, encoding):
            body += piece
            if len(body) > max_bytes:
                return bytes(body[:max_bytes]), ProbeReason.BODY_TOO_LARGE
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return bytes(body) or sent, ProbeReason.BROKEN
    return bytes(body), None


def _gzip_pieces(sent: bytes) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=io.BytesIO(sent)) as members:
        while piece := members.read1(_STEP_BYTES):
            yield piece


def _deflate_pieces(sent: bytes, encoding: str) -> Iterator[bytes]:
    # RFC 9110, section 8.4.1.2: some servers send deflate without its zlib wrapper.
    is_bare = encoding == "deflate" and sent[0] & 0x0F != zlib.DEFLATED
    stream = zlib.decompressobj(-zlib.MAX_WBITS if is_bare else zlib.MAX_WBITS)
    data = io.BytesIO(sent[:-_CHECKSUM_BYTES])
    while not stream.eof and (step := data.read(_STEP_BYTES)):
        yield stream.decompress(step)
    yield stream.decompress(sent[-_CHECKSUM_BYTES:])
    if not stream.eof or stream.unused_data:
        raise EOFError("the stream does not end where the body does")
