"""Opens a transcript, and tells whether bytes that were read before are still there."""

from typing import BinaryIO

from xxhash import xxh3_64

_WINDOW = 4096
_WINDOWS = 8


def open_file(path: str) -> BinaryIO:
    return open(path, "rb", buffering=1 << 16)


def fingerprint(file: BinaryIO, size: int) -> int:
    """A hash of the first `size` bytes: of all of a small file, else of evenly spread windows.

    The last window ends at `size`, so any edit that shifts the bytes behind it is noticed.
    """
    digest = xxh3_64()
    if size <= _WINDOW * _WINDOWS:
        file.seek(0)
        digest.update(file.read(size))
    else:
        for window in range(_WINDOWS):
            file.seek((size - _WINDOW) * window // (_WINDOWS - 1))
            digest.update(file.read(_WINDOW))
    return digest.intdigest()
