"""The archive's rows as the lines that the checker takes."""

from collections.abc import Iterator

from harness.archive import Archive

_TIME = "'%Y-%m-%dT%H:%M:%S.%gZ'"
# A row with a value that these events lack, or in another hour's folder, gets an ending that the checker refuses.
_LINE = f"""concat(
    '{{"messageId":"', messageId, '","event":"', event, '","userId":"', userId, '","properties":', properties,
    ',"type":"', type, '","originalTimestamp":"', strftime(originalTimestamp::TIMESTAMP, {_TIME}),
    '","fingerprint":"', fingerprint, '","source":"', source,
    '","receivedAt":"', strftime(receivedAt::TIMESTAMP, {_TIME}),
    '","timestamp":"', strftime(timestamp::TIMESTAMP, {_TIME}), '"}}',
    name, anonymousId, traits, context, sentAt, extra,
    CASE WHEN date + to_hours(hour::INT) != date_trunc('hour', timestamp::TIMESTAMP) THEN 'misplaced' END,
    chr(10)
)"""


def lines_of(archive: Archive) -> Iterator[bytes]:
    if not archive.files():
        return
    for batch in archive.query(f"encode({_LINE})").to_arrow_reader(10_000):
        yield from batch[0].to_pylist()
