"""Gives each recipe a checked artifact: from the store if its key is there, or else by building it."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from rocmbuild.build.folders import SourceChanged, is_empty
from rocmbuild.build.job import Job
from rocmbuild.build.key import configure_key, inputs_of, key_of
from rocmbuild.cache import results as sharing
from rocmbuild.errors import BabsError, Reason
from rocmbuild.events import Expected, Finished, Notice, Started
from rocmbuild.execute import costs, results, sourcing
from rocmbuild.execute.local import LocalExecutor
from rocmbuild.execute.results import Result
from rocmbuild.execute.scheduler import Failures, Pool, Task, run_all
from rocmbuild.execute.session import Session
from rocmbuild.records import write_record
from rocmbuild.sources.fetcher import STAND_IN
from rocmbuild.store.tree import remove
from rocmbuild.workspace.lock import locked

_TRIES_WHILE_EDITED = 3


@dataclass(frozen=True)
class BuildOptions:
    keep_going: bool = False
    install_deps: bool = False
    from_source: bool = False
    yes: bool = False
    clean: frozenset[str] = frozenset()
    push: bool = False
    cluster: str | None = None


class Builder:
    def __init__(self, session: Session, how: BuildOptions, runner: LocalExecutor | None = None) -> None:
        self.results: dict[str, Result] = {}
        self.compiled: list[str] = []
        self._session = session
        self._clean = set(how.clean)
        self._how = how
        self.jobs: dict[str, Job] = {}
        self._keys: dict[str, str] = {}
        self._outcomes: dict[str, str] = {}
        self._chains: dict[str, float] = {}
        self._runner = runner or LocalExecutor(session.workspace, session.store, session.jobs, session.emit)

    def run(self, names: list[str]) -> Failures:
        """Sources arrive while others build, and a recipe's dependents do not wait for its checks."""
        session = self._session
        self._chains = costs.chains(session, names)
        self._expect([name for name in names if not results.last_build(session, name)])
        fetching = Pool(lambda name: sourcing.make_ready(session, name, self._how.from_source), sourcing.AT_ONCE)
        building = Pool(self._advising(self._provide), self._runner.width)
        checking = Pool(self._advising(self._check), session.jobs)
        sources = {name: Task(name, fetching) for name in names}
        builds: dict[str, Task] = {}
        for name in names:
            dependencies = [builds[other] for other in session.catalog.direct_dependencies(name)]
            builds[name] = Task(name, building, [sources[name], *dependencies])
        tasks = [*sources.values(), *builds.values(), *(Task(name, checking, [builds[name]]) for name in names)]
        with contextlib.closing(self._runner):
            return run_all(
                sorted(tasks, key=lambda task: -self._chains[task.recipe]), self._how.keep_going, session.emit
            )

    def _advising(self, work: Callable[[str], None]) -> Callable[[str], None]:
        def advised(name: str) -> None:
            try:
                work(name)
            except BabsError as error:
                error.advice = "\n".join([error.advice, *_ways_past(self._session, name)])
                raise

        return advised

    def _provide(self, name: str) -> None:
        for _ in range(_TRIES_WHILE_EDITED):
            with contextlib.suppress(SourceChanged):
                return self._provide_as_it_is_now(name)
            self._session.emit(Notice(f"{name} was edited while it was being built; building it again."))
        raise BabsError(Reason.SOURCE_CHANGING, "its source keeps changing while it builds", "Run `babs build` again.")

    def _provide_as_it_is_now(self, name: str) -> None:
        session = self._session
        job = results.job_for(session, name, self.results)
        key = key_of(inputs_of(job))
        result = None if name in self._clean else results.find(session, name, key)[0]
        self._outcomes[name] = "taken from the store"
        if not result:
            with locked(session.store.root / "locks" / key, f"the store to build {name}", session.emit):
                result = self._make(job, key)
                results.keep(session, job, key, result)
            if results.job_for(session, name, self.results).sources.id != job.sources.id:
                raise SourceChanged
        elif not results.keep(session, job, key, result):
            self._outcomes[name] = ""
        session.emit(Expected(name, 0))
        self.results[name], self.jobs[name], self._keys[name] = result, job, key

    def _make(self, job: Job, key: str) -> Result:
        session, name = self._session, job.name
        # Another workspace may have built it while we waited for the lock.
        result, loss = (None, "") if name in self._clean else results.find(session, name, key)
        if result:
            return result
        if name not in self._clean and (result := sharing.pull_result(session, name, key)):
            self._outcomes[name] = "taken from the shared cache"
            return result
        if loss:
            session.emit(Notice(f"{name} is built again: {loss}."))
        clean = name in self._clean or bool(loss)
        if clean or is_empty(job, configure_key(inputs_of(job))):
            self._expect([name])
        built = self._runner.build(job, clean, costs.cost_of(session, name), self._chains[name])
        if built.cost:
            costs.keep_cost(session, name, built.cost)
        self._clean.discard(name)
        self.compiled += [name] * (name not in self.compiled)
        self._outcomes[name] = "built"
        session.emit(Started(name, "wait"))
        remove(results.checks_record(session, job, key, built.result.artifact))
        return built.result

    def _check(self, name: str) -> None:
        session, job, artifact = self._session, self.jobs[name], self.results[name].artifact
        passed = results.checks_record(session, job, self._keys[name], artifact)
        if job.recipe.is_checked and not passed.exists():
            if name in self.compiled or not sharing.has_passed(session, name, passed):
                wheels = [each for each in (name, *job.dependencies) if session.recipe(each).python]
                self._runner.check(job, artifact, session.python_for(wheels))
                self._outcomes[name] = self._outcomes[name] or "checked"
            write_record(passed, {"artifact": artifact.id})
        if self._how.push:
            sharing.push(session, name, self._keys[name], self.results[name], passed)
        session.emit(Finished(name, self._outcomes[name]))

    def _expect(self, names: list[str]) -> None:
        session = self._session
        for name in names:
            session.emit(Expected(name, costs.seconds_for(costs.cost_of(session, name), session.jobs)))


def _ways_past(session: Session, name: str) -> list[str]:
    """The settings that get a build past this recipe's failure."""
    catalog = session.catalog
    if session.origin(name) == STAND_IN:
        return []
    ways = [
        f"To build {dependent} without {other} ({cost}), add `exclude: [{other}]` to babs.yaml."
        for (other, dependent), cost in catalog.optional.items()
        if name in (other, dependent) and other not in session.left_out(dependent)
    ]
    if (stand_in := catalog.recipes[name].stand_in) and stand_in.install:
        ways.append(f"To go on with a ready-made {name}, add `stand_ins: [{name}]` to babs.yaml.")
    return ways
