"""As much of Kafka's protocol as it takes to tell whose transaction a request belongs to."""

import struct
from dataclasses import dataclass
from enum import IntEnum

SIZE_BYTES = 4


class Api(IntEnum):
    PRODUCE = 0
    END_TXN = 26


# From these versions on, headers end with tagged fields and lengths are varints.
_FLEXIBLE_FROM = {Api.PRODUCE: 9, Api.END_TXN: 3}


@dataclass(frozen=True)
class Request:
    api: Api
    flexible: bool
    client: str
    task: str  # The transactional id without the install's prefix.
    frame: bytes


def take_frame(buffer: bytearray) -> bytes | None:
    """Removes the first frame, with its size, if all of it is there."""
    end = SIZE_BYTES + int.from_bytes(buffer[:SIZE_BYTES])
    if len(buffer) < end:
        return None
    frame = bytes(buffer[:end])
    del buffer[:end]
    return frame


def parse_request(frame: bytes) -> Request | None:
    """None for any request but Produce and EndTxn, both of which begin with the transactional id."""
    key, version, _, client_length = struct.unpack_from(">hhih", frame, SIZE_BYTES)
    if key not in _FLEXIBLE_FROM:
        return None
    flexible = version >= _FLEXIBLE_FROM[key]
    client_end = SIZE_BYTES + 10 + client_length
    # Two bytes either way: no tagged fields and a one-byte varint of the length plus one, or a 16-bit length.
    id_length = int.from_bytes(frame[client_end : client_end + 2], signed=True) - flexible
    transactional_id = frame[client_end + 2 : client_end + 2 + id_length].decode()
    client = frame[client_end - client_length : client_end].decode()
    return Request(Api(key), flexible, client, transactional_id.partition(".")[2], frame)


def end_txn_error(request: Request, reply: bytes) -> int:
    """The error code of a reply to EndTxn. It follows the correlation id, any tagged fields and the throttle time."""
    start = SIZE_BYTES + 4 + request.flexible + 4
    return int.from_bytes(reply[start : start + 2], signed=True)
