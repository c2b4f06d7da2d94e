"""Writing files so that a crash leaves either the old content or the new."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from homing.errors import WriteError

_DRAFT_STEM_CHARACTERS = 60  # a name may have 255 bytes, and a character takes up to 4


def write_atomically(path: Path, content: bytes) -> None:
    """A writer that is killed leaves one hidden draft, which the next writer of this file takes over."""
    with explaining_writes(path):
        target = _file_behind(path)
        with claiming(target.with_name(f".{target.name[:_DRAFT_STEM_CHARACTERS]}.draft")) as draft:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        sync_folder(target.parent)


def check_writable(path: Path) -> None:
    """Before long work, find out whether this file can be written after it. Nothing is left on the disk."""
    with explaining_writes(path):
        _try_writing_in(_file_behind(path).parent)


def check_writable_folder(folder: Path) -> None:
    with explaining_writes(folder):
        _try_writing_in(folder.absolute())


@contextmanager
def explaining_writes(path: Path) -> Iterator[None]:
    """The system's errors name a draft or, on a full disk, no file at all."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise WriteError(f"Cannot write {path}: {cause or error}.") from error


@contextmanager
def claiming(path: Path, *, wait: bool = True) -> Iterator[Path]:
    """Make a scratch file, or take over a dead process's, and remove it afterwards.

    Other claimants wait for it, or else get a BlockingIOError.
    """
    if os.name != "posix":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)
        return
    import fcntl

    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not _is_open_file(path, lock.fileno()):
                continue  # its last holder renamed or removed it
            try:
                yield path
            finally:
                if _is_open_file(path, lock.fileno()):
                    path.unlink()
            return


def sync_folder(folder: Path) -> None:
    """Make the folder's list of names survive a power cut. Windows cannot open a folder for this."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _file_behind(path: Path) -> Path:
    """A link is written through, and a folder, pipe or device is never replaced."""
    if path.exists() and not path.is_file():
        raise WriteError(f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'not an ordinary file'}.")
    return Path(os.path.realpath(path))


def _try_writing_in(folder: Path) -> None:
    """A folder that is not there yet will be made in the nearest one that is."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, f"{nearest} is not a folder")
    with tempfile.TemporaryFile(dir=nearest, buffering=0) as trial:
        trial.write(b"\0")


def _is_open_file(path: Path, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False
