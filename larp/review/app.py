"""The routes. Each of a release's begins with its id, and rows go by their positions."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, FastAPI, Header, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic_core import to_json

from larp.curation.journal import Edit
from larp.curation.overrides import Override
from larp.errors import LarpError
from larp.review import rows, summary
from larp.review.actions import Action
from larp.review.answers import Answer
from larp.review.clusters import Place
from larp.review.desk import Desk
from larp.review.pictures import picture, thumbnail
from larp.review.session import Session, Tab

Zoom = Annotated[tuple[Place, ...], Body(embed=True)]
Share = Annotated[float | None, Body(ge=0, lt=1)]
Side = Annotated[int, Query(ge=1, le=8192)]
TabName = Annotated[str, Header(alias="X-Tab")]

_STATIC = {file.name: file for file in Path(__file__).with_name("static").iterdir()}
# Not guessed: on Windows, Python asks the registry, which may call a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def create_app(session: Session) -> FastAPI:
    app = FastAPI(openapi_url=None)
    for routes in (
        _row_routes,
        _decision_routes,
        _graph_routes,
        _spot_check_routes,
        _release_routes,
    ):
        app.include_router(routes(session), prefix="/api/{release}")

    @app.get("/api/about")
    def about() -> Response:
        return _json(summary.about(session.desk))

    @app.get("/api/state")
    def state() -> Response:
        return _json(session.state())

    @app.get("/")
    @app.get("/{name}")
    async def static(name: str = "index.html") -> Response:
        if (file := _STATIC.get(name)) is None:
            raise HTTPException(404)
        return FileResponse(file, 200, {"Cache-Control": "no-cache"}, _MEDIA_TYPES.get(file.suffix))

    @app.exception_handler(LarpError)
    def refuse(_: Request, error: LarpError) -> Response:
        return JSONResponse({"error": str(error)}, 400)

    return app


def _row_routes(session: Session) -> APIRouter:
    routes = APIRouter()

    @routes.get("/rows")
    def listing(release: str, filters: Annotated[rows.Filters, Query()]) -> Response:
        with session.using(release) as desk:
            return _json(rows.listing(desk, filters))

    @routes.get("/rows/{position}")
    def close_up(release: str, position: int) -> Response:
        with session.using(release) as desk:
            return _json(rows.close_up(desk, position))

    @routes.post("/find")
    def find(release: str, known: Annotated[list[Override], Body(embed=True)]) -> Response:
        with session.using(release) as desk:
            found = desk.find(known)
            described = iter(rows.describe(desk, [at for at in found if at is not None]))
            return _json([None if at is None else next(described) for at in found])

    @routes.get("/thumbnails/{position}")
    async def small(release: str, position: int) -> Response:  # quicker than a thread would be
        return _image(thumbnail(session.desk_for(release), position), "image/png")

    @routes.get("/pictures/{position}")
    def large(release: str, position: int, side: Side) -> Response:
        return _image(*picture(session.desk_for(release), position, side))

    return routes


def _decision_routes(session: Session) -> APIRouter:
    routes = APIRouter()

    def done(desk: Desk, tab: str, edits: list[Edit], changed: list[int] | None) -> Response:
        if edits:
            session.tabs[tab].history.append(edits)
        return _json(_outcome(desk, session.tabs[tab], changed))

    @routes.get("/decisions")
    def decisions(release: str, tab: TabName = "") -> Response:
        with session.using(release) as desk:
            return done(desk, tab, [], None)

    @routes.post("/actions")
    def act(release: str, action: Action, tab: TabName = "") -> Response:
        with session.using(release) as desk:
            return done(desk, tab, desk.act(action), action.positions)

    @routes.post("/cut")
    def fix_cut(
        release: str, share: Share = None, seen: Share = None, tab: TabName = ""
    ) -> Response:
        with session.using(release) as desk:
            return done(desk, tab, desk.fix_cut(share, seen), [])

    @routes.post("/renew-all")
    def renew_all(release: str, tab: TabName = "") -> Response:
        with session.using(release) as desk:
            return done(desk, tab, desk.ledger.record_again(desk.ledger.lapsed), None)

    @routes.post("/lost")
    def settle_lost(
        release: str, restore: Annotated[bool, Body(embed=True)], tab: TabName = ""
    ) -> Response:
        with session.using(release) as desk:
            edits = desk.ledger.record_again(desk.ledger.lost) if restore else []
            desk.ledger.give_up_lost()
            return done(desk, tab, edits, None)

    @routes.post("/undo")
    def undo(release: str, tab: TabName = "") -> Response:
        with session.using(release) as desk:
            changed = session.tabs[tab].undo(desk)
            first = rows.describe(desk, changed[:1])
            return _json(_outcome(desk, session.tabs[tab], changed) | {"rows": first})

    return routes


def _graph_routes(session: Session) -> APIRouter:
    routes = APIRouter()

    @routes.post("/graph")
    def graph(
        release: str, zoom: Zoom, solve: Annotated[bool, Body()] = False, tab: TabName = ""
    ) -> Response:
        with session.using(release) as desk:
            return _json(session.tabs[tab].solution(desk, again=solve).drawing(zoom))

    @routes.post("/members")
    def members(
        release: str, zoom: Zoom, place: Place, count: Annotated[int, Body()], tab: TabName = ""
    ) -> Response:
        with session.using(release) as desk:
            return _json(session.tabs[tab].solution(desk).members(zoom, place, count))

    return routes


def _spot_check_routes(session: Session) -> APIRouter:
    routes = APIRouter(prefix="/spot-check")

    def drawn(release: str, draw: str, turn: int) -> tuple[Desk, int]:
        with session.using(release) as desk:
            if (position := desk.answers.position(draw, turn)) is None:
                raise HTTPException(404)
            return desk, position

    @routes.get("")
    def standing(release: str) -> Response:
        with session.using(release) as desk:
            return _json(desk.answers.summary())

    @routes.post("")
    def answer(release: str, given: Answer, tab: TabName = "") -> Response:
        with session.using(release) as desk:
            desk.answers.save(given)
            return _json(_outcome(desk, session.tabs[tab], []))

    @routes.get("/{draw}/rows/{turn}")
    def question(release: str, draw: str, turn: int) -> Response:
        with session.using(release) as desk:
            return _json(rows.blind(desk, desk.answers.position(draw, turn)))

    @routes.get("/{draw}/thumbnails/{turn}")
    def small(release: str, draw: str, turn: int) -> Response:
        return _image(thumbnail(*drawn(release, draw, turn)), "image/png")

    @routes.get("/{draw}/pictures/{turn}")
    def large(release: str, draw: str, turn: int, side: Side) -> Response:
        return _image(*picture(*drawn(release, draw, turn), side))

    return routes


def _release_routes(session: Session) -> APIRouter:
    routes = APIRouter()

    @routes.get("/passed-over")
    def passed_over(release: str) -> Response:
        with session.using(release) as desk:
            return _json(summary.passed_over(desk))

    @routes.get("/cuts")
    def cuts(release: str) -> Response:
        with session.using(release) as desk:
            return _json(summary.cuts(desk))

    @routes.post("/publish")
    def publish(release: str) -> Response:
        session.desk_for(release)
        session.want_publication()
        return _json({})

    return routes


def _outcome(desk: Desk, tab: Tab, changed: list[int] | None) -> dict[str, object]:
    """What is now said of the rows that changed or, with None, of all rows."""
    return {
        "decisions": rows.decisions(desk, changed),
        "is_whole": changed is None,
        "progress": summary.progress(desk) | {"can_undo": bool(tab.history)},
    }


def _image(content: bytes, media_type: str) -> Response:
    return Response(content, 200, {"Cache-Control": "private, max-age=3600"}, media_type)


def _json(content: object) -> Response:
    """JSON has no NaN, which is the score of a decided row."""
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")
