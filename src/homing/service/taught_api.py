"""The calls that show and change what a site has been taught, and that erase people from it."""

import tempfile
from pathlib import Path as FilePath
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from homing.errors import InputError
from homing.grounding.taught import TaughtName
from homing.service import answers, bodies
from homing.service.map_api import TheSite
from homing.site.erasing import Erasure

NameId = Annotated[int, Path(ge=1, description="The entry's id, as `GET /api/taught` lists it.")]
_CSV_BODY = {"requestBody": {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}}

router = APIRouter(tags=["Taught names"])


@router.get("/taught")
def list_taught_names(site: TheSite) -> answers.Taught:
    """What words now lead where, for whom, since when and on whose word."""
    return answers.Taught(taught=site.taught())


@router.post("/taught")
def teach_a_name(site: TheSite, lesson: bodies.Lesson) -> TaughtName:
    """Make words lead to a place. If they are taught already, this moves them."""
    return site.teach(lesson.words, lesson.place, lesson.user)


@router.post("/taught/{id}/confirm")
def confirm_or_move_a_name(site: TheSite, id: NameId, order: bodies.Confirmation | None = None) -> TaughtName:
    """No user's correction then moves it. A disputed name comes to count for everyone."""
    return site.confirm(id, order.place if order else None)


@router.delete("/taught/{id}")
def forget_a_name(site: TheSite, id: NameId) -> TaughtName:
    """The feedback behind it stops counting. The answer is what was forgotten."""
    return site.forget(id)


@router.get("/taught.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_taught_names(site: TheSite) -> Response:
    """As a spreadsheet."""
    headers = {"Content-Disposition": 'attachment; filename="taught.csv"'}
    return Response(site.export_taught(), media_type="text/csv", headers=headers)


@router.post("/taught.csv", openapi_extra=_CSV_BODY)
async def import_taught_names(site: TheSite, request: Request) -> answers.Taught:
    """The body is a CSV file with the columns `words`, `place` and, if needed, `user`. All rows are taught, or none."""
    with tempfile.TemporaryDirectory() as folder:
        (path := FilePath(folder, "taught.csv")).write_bytes(await request.body())
        try:
            return answers.Taught(taught=await run_in_threadpool(site.import_taught, path))
        except InputError as error:
            raise InputError(str(error).replace(str(path), "The file")) from error


@router.get("/troubles")
def list_troubles(
    site: TheSite, count: Annotated[int, Query(ge=1, le=200, description="How many at most.")] = 20
) -> answers.Troubles:
    """The words that most often left the newest 5,000 trips unsure or wrong, and that are not taught yet."""
    return answers.Troubles(troubles=site.troubles(count))


@router.post("/erase")
def erase_a_person_or_old_trips(site: TheSite, order: bodies.ErasureOrder) -> Erasure:
    """Send `user` or `before`. It cannot be undone, and retires every model that learned from those trips."""
    if (order.user is None) == (order.before is None):
        raise InputError("Send exactly one of `user` and `before`.")
    return site.erase_before(order.before) if order.before else site.erase_user(str(order.user))
