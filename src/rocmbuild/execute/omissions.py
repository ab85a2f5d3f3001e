"""What a build goes without, and where `exclude` cannot have its way."""

from collections.abc import Iterator

from rocmbuild.errors import nearest, truncate_list
from rocmbuild.execute.session import Session


def omissions(session: Session, names: list[str]) -> list[str]:
    return [*(note for name in names for note in _lacks(session, name)), *_idle_exclusions(session, names)]


def _lacks(session: Session, name: str) -> Iterator[str]:
    fate = "is built without" if session.targets_of(name) else "cannot be built for"
    for target, why in session.targets_left_out(name).items():
        yield f"{name} {fate} {target}: {why}."
    for other, cost in session.left_out(name).items():
        yield f"{name} is built without {other}: {cost}.{_targets_to_blame(session, other)}"


def _targets_to_blame(session: Session, name: str) -> str:
    unserved = list(filter(session.catalog.recipes[name].cannot_serve, session.targets))
    served = [target for target in session.targets if target not in unserved]
    way = f" A workspace for {', '.join(served)} alone can have it." if served else ""
    return f" {name} cannot serve {', '.join(unserved)}.{way}" if unserved else ""


def _idle_exclusions(session: Session, names: list[str]) -> Iterator[str]:
    """Notes rather than errors, since an entry may outlive its recipe."""
    catalog, where = session.catalog, session.document.where("exclude")
    for typed in session.settings.exclude:
        if catalog.has(typed):
            name = catalog.name(typed)
            if users := [user for user in names if name in catalog.direct_dependencies(user)]:
                yield f"{where}: {name} is excluded, but is built for {truncate_list(users)}."
        elif catalog.profile(typed):
            yield f"{where}: `exclude` takes recipes, and {typed} is a profile."
        else:
            yield f"{where}: no recipe is named '{typed}', so nothing is excluded. {nearest(typed, catalog.recipes)}"
