"""The phases before a build: fetch, checkout and apply-patches."""

from collections.abc import Callable

from rocmbuild.build.wheels import requirements
from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Finished, Notice
from rocmbuild.execute.scheduler import Failures, Pool, Task, run_all
from rocmbuild.execute.session import HOST, Session
from rocmbuild.sources.fetcher import STAND_IN, Fetched

AT_ONCE = 4


def fetch(
    session: Session, names: list[str], *, refresh: bool = False, from_source: bool = False, keep_going: bool = True
) -> Failures:
    """With `refresh`, branches are asked for again, and so are the sources that stand-ins replaced."""
    return _for_each(session, names, lambda name: _fetch(session, name, refresh, from_source), keep_going)


def check_out(session: Session, names: list[str], *, patched: bool = True, force: bool = False) -> Failures:
    return _for_each(session, names, lambda name: _check_out(session, name, patched, force), keep_going=True)


def make_ready(session: Session, name: str, from_source: bool) -> None:
    _fetch(session, name, refresh=False, from_source=from_source)
    _check_out(session, name, patched=True, force=False)


def settle_stand_ins(
    session: Session, names: list[str], *, from_source: bool = False, keep_going: bool = True
) -> tuple[list[str], Failures]:
    """Fetches the recipes that have a stand-in, and returns `names` with all that the stand-ins depend on."""
    asked: set[str] = set()
    failures: Failures = {}
    while due := [name for name in names if session.catalog.recipes[name].stand_in and name not in asked]:
        failures |= fetch(session, due, from_source=from_source, keep_going=keep_going)
        asked.update(due)
        session.settle_optional()
        names = session.catalog.with_dependencies(names)
    return names, failures


def _for_each(session: Session, names: list[str], work: Callable[[str], None], keep_going: bool) -> Failures:
    pool = Pool(work, AT_ONCE)
    return run_all([Task(name, pool) for name in names], keep_going, session.emit)


def _fetch(session: Session, name: str, refresh: bool, from_source: bool) -> None:
    recipe = session.catalog.recipes[name]
    if recipe.source and session.origin(name) != HOST:
        before = session.fetcher.fetched(name, recipe)
        after = _fetch_source(session, name, before, refresh, from_source)
        session.emit(Finished(name, f"fetched from {after.origin}" if after != before else ""))
    if pins := requirements(session.recipe(name)):
        python = session.python_for([name])
        assert python
        for pin in pins:
            session.fetcher.fetch_wheel(name, pin, python)
        session.emit(Finished(name, ""))


def _fetch_source(session: Session, name: str, have: Fetched | None, refresh: bool, from_source: bool) -> Fetched:
    recipe, fetcher = session.catalog.recipes[name], session.fetcher
    objection = _objection_to_stand_in(session, name, from_source) if recipe.stand_in else None
    named = name in session.stand_ins
    if named and objection:
        raise BabsError(
            Reason.STAND_IN_REFUSED, f"its stand-in is refused, because {objection}", "Take it out of `stand_ins`."
        )
    allowed = [origin for origin in session.settings.origins if origin != STAND_IN or not objection]
    origins = [STAND_IN] if named else allowed
    if (
        have
        and (have.origin == STAND_IN) != named
        and (named or objection or have.by_choice or STAND_IN not in allowed)
    ):
        have = None
    if have and not (refresh and have.origin in ("git", STAND_IN)) and _is_at_hand(session, name, have):
        return have
    if have and have.origin in origins and have.origin != STAND_IN:
        origins = sorted(origins, key=lambda origin: origin != have.origin)
    try:
        # A source that is checked out never gives way to another origin by itself.
        only = [have.origin] if have and have.origin == "git" and _is_at_hand(session, name, have) else None
        return fetcher.fetch(name, recipe, [origin for origin in origins if origin in (only or origins)], named)
    except BabsError as error:
        if error.reason == Reason.DOWNLOAD_FAILED and have and _is_at_hand(session, name, have):
            session.emit(Notice(f"{name} stays as it is: its origin cannot be reached now."))
            return have
        if error.reason == Reason.DOWNLOAD_FAILED and objection:
            error.message += f"\n  stand-in: refused, because {objection}"
        raise


def _objection_to_stand_in(session: Session, name: str, from_source: bool) -> str | None:
    if from_source:
        return "--from-source was given"
    if session.catalog.is_customised(name):
        return "you have patches or overrides for it"
    if session.origin(name) in (STAND_IN, None) and session.checkout(name).has_local_work():
        return f"you have commits or edits in src_projects/{name}"
    return None


def _is_at_hand(session: Session, name: str, fetched: Fetched) -> bool:
    applied = session.checkout(name).applied()
    return bool(applied and applied.base == fetched.commit) or session.store.repository(fetched.commit).exists()


def _check_out(session: Session, name: str, patched: bool, force: bool) -> None:
    recipe = session.recipe(name)
    if not recipe.source:
        return
    checkout, fetched = session.checkout(name), session.fetcher.fetched(name, recipe)
    assert fetched
    if not patched and not force and checkout.has_local_work():
        raise BabsError(
            Reason.LOCAL_WORK,
            f"{checkout.folder} has commits or edits of yours",
            f"`babs save-patches {name}` turns them into patches; --force keeps them on a branch.",
        )
    patches = session.patches(name) if patched else []
    changed = checkout.sync(session.store.repository(fetched.commit), fetched.commit, patches, force)
    session.emit(Finished(name, ("patched" if patches else "checked out") if changed else ""))
