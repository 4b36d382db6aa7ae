"""Bytes as text."""

import codecs

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes) -> str:
    """Text in UTF-8, -16, -32 or a Western code page, with every line ending in a line feed."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), None)
    even, odd = data[0:400:2].count(0), data[1:400:2].count(0)
    if encoding is None and abs(even - odd) > 0.4 * len(data[:400]):
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    if encoding:
        text = data.decode(encoding, "replace")
    else:
        text = decode_name(data.removeprefix(codecs.BOM_UTF8))
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\0\x1a").replace("\xa0", " ").replace("\u2212", "-")


def decode_name(data: bytes) -> str:
    """UTF-8 if it is that, or else what Windows would show."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
