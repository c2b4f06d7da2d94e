"""Reading files against a schema, with errors that name the file and the field."""

import gzip
import io
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError

from homing.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
MAX_JSON_LINES = 1_000_000
Parsed = TypeVar("Parsed")


def _number_as_id(value: object) -> object:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) in (int, float) else value


Id = Annotated[str, BeforeValidator(_number_as_id)]
"""Text, or a number that stands for it. Tools that save 7 as 7.0 still mean "7"."""


def read_bytes(path: Path, most_bytes: int = MAX_FILE_BYTES) -> bytes:
    content = bytearray()
    try:
        size = path.stat().st_size
        with path.open("rb") as file:  # a pipe has no size until it has been read
            while size <= most_bytes and (block := file.read(2**20)):
                content += block
                size = max(size, len(content))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if size > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes >> 20} MB.")
    return bytes(content)


def read_document(path: Path, schema: TypeAdapter[Parsed]) -> Parsed:
    return parse_document(read_bytes(path), schema, str(path))


def is_json_lines(path: Path) -> bool:
    return path.name.lower().endswith((".jsonl", ".jsonl.gz"))


def read_json_lines(path: Path, schema: TypeAdapter[Parsed]) -> Iterator[Parsed]:
    """One document for each line that is not blank. A `.gz` file is unpacked."""
    content = read_bytes(path)
    if path.suffix.lower() == ".gz":
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} is not a whole gzip file: {error}.") from error
    if len(content) > MAX_FILE_BYTES or content.count(b"\n") > MAX_JSON_LINES:
        raise InputError(f"{path} holds more than the limit of {MAX_FILE_BYTES >> 20} MB or {MAX_JSON_LINES:,} lines.")
    try:
        for number, line in enumerate(text_lines(content), 1):
            if line.strip():
                yield parse_document(line, schema, f"{path}, line {number}")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text.") from error


def text_lines(content: bytes) -> io.TextIOWrapper:
    """UTF-8, unless its first bytes say that it is UTF-16 or UTF-32."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content))


def parse_document(content: bytes | str, schema: TypeAdapter[Parsed], source: str) -> Parsed:
    return check_document(parse_json(content, source), schema, source)


def parse_json(content: bytes | str, source: str) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_without_repeated_keys)
    except RecursionError as error:
        raise InputError(f"{source} is not valid JSON, or is nested too deeply.") from error
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text, at byte {error.start + 1}.") from error
    except ValueError as error:
        raise InputError(f"{source} is not valid JSON, or is cut short: {error}.") from error


def check_document(document: object, schema: TypeAdapter[Parsed], source: str) -> Parsed:
    try:
        return schema.validate_python(document)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part:.80}" for part in first["loc"]).lstrip(".")
        problem = "should be an object with named fields" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{source}: {field or 'the top level'}: {problem.removeprefix('Value error, ')}.") from error


def unread_keys(model: BaseModel) -> list[str]:
    """The keys that a model with `extra="allow"` has no field for, and those within its lists, as `links.cost`."""
    keys = list(model.model_extra or ())
    for name, value in vars(model).items():
        if isinstance(value, list) and value and isinstance(value[0], BaseModel):
            keys += dict.fromkeys(f"{name}.{key}" for item in value for key in unread_keys(item))
    return keys


def unread_note(path: Path, keys: Iterable[str]) -> list[str]:
    """A sentence that names them, if there are any."""
    listed = ", ".join(dict.fromkeys(filter(None, keys)))
    return [f"These keys of {path.name} are not read: {listed:.2000}."] if listed else []


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        ((repeated, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"an object has the key {repeated!r:.80} twice, so one of its values would be lost.")
    return members
