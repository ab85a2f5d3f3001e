"""What a build would do, and why. It changes nothing that a build reads."""

from dataclasses import dataclass
from typing import Literal

from rocmbuild.build.key import differences, inputs_by_file, inputs_of, key_of
from rocmbuild.cache import results as sharing
from rocmbuild.execute import results
from rocmbuild.execute.results import Result
from rocmbuild.execute.session import Session
from rocmbuild.records import Record
from rocmbuild.sources.fetcher import STAND_IN

# `maybe` waits on a dependency: if that gives the same files again, there is nothing to do.
Action = Literal["none", "install", "build", "maybe", "remove"]


@dataclass(frozen=True)
class Planned:
    name: str
    action: Action
    reasons: list[str]
    origin: str | None


def plan(session: Session, names: list[str]) -> list[Planned]:
    known: dict[str, Result] = {}
    manifest = session.prefix.manifest()
    damaged = session.prefix.differences(manifest)
    return [
        Planned(name, *_decide(session, name, known, manifest.parts.get(name), damaged), session.origin(name))
        for name in names
    ]


def _decide(
    session: Session, name: str, known: dict[str, Result], installed: Record | None, damaged: dict[str, str]
) -> tuple[Action, list[str]]:
    last = results.last_build(session, name)
    if reasons := _source_reasons(session, name):
        return "build", reasons if last else ["it has not been built"]
    if unknown := [each for each in session.catalog.dependencies(name) if each not in known]:
        if not last:
            return "build", ["it has not been built"]
        # Suppose that they give the same files, and see whether anything else changed.
        old, inputs = results.last_inputs(session, name), inputs_by_file(results.job_for(session, name, known))
        inputs |= {key: old.get(key, "") for key in (f"dependency {each}" for each in unknown)}
        inputs |= {key: old[key] for key in ["compiler"] if key in old}
        own = differences(old, inputs)
        return "build" if own else "maybe", own + [f"dependency {each} is due to be built" for each in unknown]
    job = results.job_for(session, name, known)
    key = key_of(inputs_of(job))
    changes = (
        differences(results.last_inputs(session, name), inputs_by_file(job)) if last.get("key", key) != key else []
    )
    result, loss = results.find(session, name, key)
    if not result and sharing.offer(session, name, key):
        return "install", [*changes, "it is in the shared cache"]
    if not result:
        return "build", changes or [loss or "it has not been built"]
    known[name] = result
    if job.recipe.is_checked and not results.checks_record(session, job, key, result.artifact).exists():
        return "install", [*changes, "it is built, but has not passed its checks"]
    if not installed or installed["artifact"] != result.artifact.id:
        return "install", [*changes, "it is in the store, but not in the SDK"]
    if files := [f"{path} is {damaged[path]} in the SDK" for path in installed["files"] if path in damaged]:
        return "install", files
    return "none", []


def _source_reasons(session: Session, name: str) -> list[str]:
    recipe, origin = session.catalog.recipes[name], session.origin(name)
    fetched = session.fetcher.fetched(name, recipe)
    if origin == STAND_IN:
        is_there = fetched and fetched.origin == STAND_IN and session.store.repository(fetched.commit).exists()
        return [] if is_there else ["its stand-in has not been fetched"]
    if not (source := session.recipe(name).source):
        return []
    checkout = session.checkout(name)
    if not (applied := checkout.applied()):
        return ["its source is not checked out"]
    if not fetched or applied.base != fetched.commit:
        return [f"its source changed: it is now {source.git or 'the archive'} at {source.version}"]
    return applied.changes_to(session.patches(name)) or (
        [] if checkout.is_settled() else ["its patches are not all applied"]
    )
