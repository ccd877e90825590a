"""Lists and reads files behind URLs, through fsspec. Paging, retries and credentials are its drivers' work.

A fault of one object is an OSError, as on a disk. Any other fault stops the sync: an audit must not pass
because the service was down.
"""

import errno
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from transcript_tools.errors import InvalidOption, NotFound, SyncFailed, TranscriptToolsError
from transcript_tools.files.opening import REPLACED
from transcript_tools.files.walk import PASSED_OVER, Entry, text_digest

_RANGE_BYTES = 4 * 1024 * 1024
_ACCESS_TIME = re.compile(r"(?i)^a?time$|access")  # `time` over SFTP and SMB, `accessTime` over WebHDFS.
_CREDENTIALS = re.compile(r"(?<=://)\S*@|(?<=\S)\?[^\s\"']+")


def walk_url(top: str, wanted: re.Pattern[str]) -> list[Entry]:
    """The object `top`, or those below it whose names `wanted` finds."""
    system = _file_system(top)
    from fsspec.core import strip_protocol

    try:
        system.invalidate_cache()
        found = system.find(top, detail=True)
        system.invalidate_cache()  # Opening an object must ask for its present version.
    except FileNotFoundError as error:
        raise NotFound(f"The root {top} does not exist: {cause_of(error)}.") from None
    except Exception as error:
        raise _stopped("list", top, error) from None
    prefix = len(strip_protocol(top).rstrip("/"))
    entries = []
    # For one file, adlfs gives a list with its name, although details were asked for.
    for name, listed in (found if isinstance(found, dict) else {name: {} for name in found}).items():
        path = top + name[prefix:]
        if wanted.search(path.rpartition("/")[2]) and PASSED_OVER.isdisjoint(name[prefix:].split("/")):
            with suppress(FileNotFoundError), _reading(path):
                # A listing may describe a link and not its target, and may say nothing of `top` itself.
                info = listed if listed.get("type") == "file" else system.info(path)
                entries.append(Entry(path, text_digest(f"{path} {_version(info)}"), info["size"]))
    return entries


def open_url(url: str) -> BinaryIO:
    with _reading(url):
        return io.BufferedReader(_Ranges(url), _RANGE_BYTES)


def cause_of(error: BaseException) -> str:
    """A library's message as one line, without the passwords and signatures of the URLs in it."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return _CREDENTIALS.sub("", str(text).splitlines()[0]).rstrip(".")


class _Ranges(io.RawIOBase):
    """An object, of which each read is one ranged request."""

    def __init__(self, url: str) -> None:
        self._url, self._system = url, _file_system(url)
        self._file = self._system.open(url, "rb", cache_type="none")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(offset, whence)  # Not every driver returns the position.
        return int(self._file.tell())

    def readinto(self, buffer: Any) -> int:
        with _reading(self._url):
            try:
                return int(self._file.readinto(buffer))
            except OSError:
                opened = getattr(self._file, "details", None)  # Drivers for object stores keep this.
                if not opened or _version(self._system.info(self._url)) == _version(opened):
                    raise
        raise OSError(errno.ESTALE, REPLACED)


def _file_system(url: str) -> Any:
    scheme, _, rest = url.partition("://")
    try:
        import fsspec

        # Only the host is passed on: `::` in an object's name would chain file systems.
        return fsspec.url_to_fs(f"{scheme}://{rest.partition('/')[0]}")[0]
    except ImportError as error:
        raise TranscriptToolsError(
            f"Cannot read {scheme}:// roots: {cause_of(error)}. "
            "`pip install 'transcript-tools[cluster]'` brings fsspec and its driver for s3://."
        ) from None
    except ValueError as error:
        raise InvalidOption(f"Cannot read {url}: {cause_of(error)}.") from None
    except Exception as error:
        raise _stopped("reach", url, error) from None


def _version(info: dict[str, Any]) -> str:
    """Size and version tag; where a service has no tag, all that it says about the object but when it was read."""
    lasting = {key: value for key, value in info.items() if not _ACCESS_TIME.search(key)}
    return f"{info['size']} {info.get('ETag') or info.get('etag') or lasting}"


@contextmanager
def _reading(url: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, "No such object", url) from None
    except PermissionError as error:
        raise PermissionError(errno.EACCES, cause_of(error), url) from None
    except TranscriptToolsError:
        raise
    except Exception as error:
        raise _stopped("read", url, error) from None


def _stopped(verb: str, url: str, error: Exception) -> SyncFailed:
    return SyncFailed(f"Cannot {verb} {url}: {cause_of(error)}. Check the endpoint and credentials, and run it again.")
