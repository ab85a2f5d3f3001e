"""What people choose on the command line or in a menu, and what babs.yaml remembers of it."""

from rocmbuild.display import prompts
from rocmbuild.display.screen import is_terminal
from rocmbuild.errors import BabsError, Reason, UsageError
from rocmbuild.events import Notice
from rocmbuild.execute.session import Session
from rocmbuild.gpu.detect import detected_targets
from rocmbuild.model.recipe import normalize_name
from rocmbuild.sources.fetcher import STAND_IN
from rocmbuild.workspace.remember import remember
from rocmbuild.workspace.settings import Settings, read_settings_file


def ask_for_targets(session: Session) -> list[str]:
    detected = detected_targets()
    if is_terminal():
        return prompts.choose_targets(session.targets or detected, detected)
    if session.targets:
        return session.targets
    if not detected:
        advice = "Name one, like `--gfx gfx1100`. On a terminal, `babs configure` shows a menu by product name."
        raise UsageError(Reason.NO_TARGET, "no GPU target is set, and no AMD GPU was detected", advice)
    session.emit(Notice(f"Using the detected GPUs: {', '.join(detected)}."))
    return detected


def settle_targets(session: Session, names: list[str], from_flag: bool, dry_run: bool = False) -> None:
    must_ask = not session.targets and any(session.catalog.recipes[name].gpu for name in names)
    if must_ask:
        session.targets = ask_for_targets(session)
        session.settle_optional()
    if (from_flag or must_ask) and not dry_run:
        remember(session.workspace, "targets", session.targets)


def want(session: Session, names: list[str]) -> None:
    """Adds profiles and recipes to what is wanted."""
    saved = _saved(session)
    _keep(session, saved, *_wanting(session, saved, names))
    members = set(map(normalize_name, session.catalog.expand(names)))
    if skipped := [name for name in session.settings.exclude if normalize_name(name) in members]:
        session.emit(Notice(f"`exclude` in babs.yaml keeps out {', '.join(skipped)}. Naming one builds it."))


def preview(session: Session, names: list[str]) -> list[str]:
    """The recipes of `names` as they would be once wanted, with nothing saved."""
    if names:
        _adopt(session, *_wanting(session, _saved(session), names))
    return session.select(names)


def _wanting(session: Session, saved: Settings, names: list[str]) -> tuple[list[str], list[str]]:
    """`build` and `exclude` with `names` added. Only its own name takes a recipe out of `exclude`."""
    catalog = session.catalog
    spelled = [catalog.profile(name) or catalog.name(name) for name in names]
    # The first `build NAME` in an empty workspace asks for NAME, not for the default profile too.
    is_first = "build" not in saved.model_fields_set and not session.prefix.manifest().parts
    build = [] if is_first else list(saved.build)
    build += [name for name in dict.fromkeys(spelled) if not set(catalog.expand([name])) <= set(catalog.expand(build))]
    return build, [name for name in saved.exclude if normalize_name(name) not in map(normalize_name, spelled)]


def unwant(session: Session, names: list[str]) -> None:
    """Takes recipes out of what is wanted, and keeps wanted what stays installed."""
    catalog, saved = session.catalog, _saved(session)
    gone = {normalize_name(name) for name in names}
    staying = set(session.wanted()) & session.prefix.manifest().recipes.keys() - set(names)
    build = [name for name in saved.build if catalog.profile(name) or normalize_name(name) not in gone]
    reached = catalog.expand(build)
    blocked = set(catalog.with_dependents(name for name in names if catalog.has(name)))
    build = [name for name in build if catalog.profile(name) or catalog.name(name) not in blocked]
    exclude = list(dict.fromkeys([*saved.exclude, *(name for name in catalog.expand(build) if name in blocked)]))
    covered = catalog.with_dependencies(name for name in reached if name not in blocked and name not in exclude)
    _keep(session, saved, build + sorted(staying - set(covered)), exclude)


def _saved(session: Session) -> Settings:
    document = read_settings_file(session.workspace)
    document.data = {key: value for key, value in document.data.items() if key in ("build", "exclude")}
    return document.as_model(Settings)


def _keep(session: Session, saved: Settings, build: list[str], exclude: list[str]) -> None:
    for key, value in (("build", build), ("exclude", exclude)):
        if value != getattr(saved, key):
            remember(session.workspace, key, value)
    _adopt(session, build, exclude)


def _adopt(session: Session, build: list[str], exclude: list[str]) -> None:
    session.settings = session.settings.model_copy(update={"build": build, "exclude": exclude})
    session.settle_optional()


def accept_stand_ins(session: Session, names: list[str], assume_yes: bool) -> None:
    """A stand-in is never silent, and on a terminal it is asked about first."""
    stand_ins = [name for name in names if session.origin(name) == STAND_IN]
    if not stand_ins:
        return
    session.emit(Notice(f"Stand-ins, taken ready-made and not built from source: {', '.join(stand_ins)}."))
    installed = session.prefix.manifest().parts
    new = [
        name
        for name in stand_ins
        if name not in session.stand_ins and installed.get(name, {}).get("origin") != STAND_IN
    ]
    if (
        new
        and is_terminal()
        and not assume_yes
        and not prompts.confirm(f"The source of {', '.join(new)} cannot be reached. Use stand-ins?")
    ):
        raise BabsError(Reason.STAND_IN_REFUSED, "nothing was built", "`babs fetch` tries the sources again.")
