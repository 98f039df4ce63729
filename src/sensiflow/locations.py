"""Where models and tables lie."""

from os import PathLike, fspath
from pathlib import Path
from typing import Any

from sensiflow.errors import InputError, closest
from sensiflow.extras import require
from sensiflow.files import absolute_path
from sensiflow.passing import Unreachable, is_outage
from sensiflow.privacy import describe_error, quote_error, scrub


def absolute(location: str | PathLike[str]) -> str:
    """A location that means the same in another working folder. A URL stays as it is."""
    text = fspath(location)
    return text if "://" in text else str(absolute_path(text))


def shown(location: str) -> str:
    """A location for messages."""
    return scrub(location) if "://" in location else Path(location).name


def locate(location: str) -> tuple[Any, str]:
    """The fsspec file system and the path of a file or folder that exists."""
    from fsspec.core import url_to_fs
    from fsspec.implementations.local import LocalFileSystem

    if "://" not in location:
        path = Path(absolute(location))
        if not path.exists():
            beside = [each.name for each in path.parent.glob(f"*{path.suffix}")]
            raise InputError(f"There is no file {location}.{closest(path.name, beside)}")
        return LocalFileSystem(), str(path)
    if location.lower().startswith(("http://", "https://")):
        from sensiflow.download import Download

        return (download := Download(location)), download.path
    if location.startswith(("s3://", "s3a://")):
        require("s3fs", "s3", "A file on S3")
    try:
        system, inner = url_to_fs(location)
        # fsspec keeps its listings for the life of the process, which may be that of a server.
        system.invalidate_cache()
        system.info(inner)
    except ImportError as error:
        raise InputError(f"{scrub(location)} needs another package. {quote_error(error)}.") from None
    except ValueError as error:
        raise InputError(
            f"{scrub(location)} is not the URL of a file ({quote_error(error)}). "
            "If it is a database, say what to read with --query."
        ) from None
    except Exception as error:
        # Some file systems call a server that is down a missing file, and chain the real cause.
        if isinstance(error, FileNotFoundError | PermissionError) and not is_outage(error):
            raise InputError(f"There is no file {scrub(location)}, or it may not be read.") from None
        raise Unreachable(
            f"{scrub(location)} cannot be reached ({quote_error(error.__cause__ or error)})."
        ) from None
    return system, inner


def raise_if_unreachable(error: Exception, name: str) -> None:
    """For a reader that is about to blame the file, when its server broke off."""
    if is_outage(error):
        raise Unreachable(f"{name} cannot be reached ({describe_error(error)}).") from None
