"""Reading files against a schema, with errors that name the file and the field."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from homing.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
Parsed = TypeVar("Parsed")


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_document(path: Path, schema: TypeAdapter[Parsed]) -> Parsed:
    return parse_document(read_bytes(path), schema, str(path))


def parse_document(content: bytes | str, schema: TypeAdapter[Parsed], source: str) -> Parsed:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON, or is cut short: {error}.") from error
    return check_document(document, schema, source)


def check_document(document: object, schema: TypeAdapter[Parsed], source: str) -> Parsed:
    try:
        return schema.validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"]).lstrip(".")
        problem = "should be an object with named fields" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{source}: {field or 'the top level'}: {problem}.") from error
