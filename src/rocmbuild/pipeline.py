"""The commands that work on the whole graph: select, lock, resolve once, then plan, build or test."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from rocmbuild.context import Context
from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.events import Notice
from rocmbuild.evidence.recorder import Recorder
from rocmbuild.evidence.runs import Run
from rocmbuild.evidence.status import Evidence
from rocmbuild.execute import host_packages, preflight
from rocmbuild.execute.builder import Builder, BuildOptions, Output
from rocmbuild.execute.local import LocalExecutor
from rocmbuild.execute.planner import Planned, Planner
from rocmbuild.execute.scheduler import Failures, for_each, require_none
from rocmbuild.execute.tester import CaseResult, Tester, cases_of
from rocmbuild.extras import extra_module
from rocmbuild.gpu.detect import Gpu
from rocmbuild.gpu.targets import target_warnings
from rocmbuild.host import packages, tools
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import EMULATOR, PYTHON, STAND_IN, Node
from rocmbuild.records import Record, write_record
from rocmbuild.resolve.resolver import resolve
from rocmbuild.resolve.selection import Selection
from rocmbuild.resolve.warnings import omission_warnings, workarounds
from rocmbuild.sources.fetcher import PARALLEL_FETCHES
from rocmbuild.sources.wheels import Wheels

Confirm = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Request:
    """What to build, and how."""

    # Profiles or recipes, as people type them. None is all that is wanted, and removes the rest from the SDK.
    names: list[str] | None = None
    recipes: list[str] = field(default_factory=list)  # more, by their exact names, which are never taken for profiles
    options: BuildOptions = field(default_factory=BuildOptions)
    install_deps: bool = False
    cluster: str | None = None
    confirm_stand_ins: Confirm | None = None


@dataclass(frozen=True)
class Summary:
    compiled: int
    changed_files: int
    removed: list[str]


def plan(context: Context, selection: Selection, removes: bool = False) -> tuple[Graph, list[Planned]]:
    graph = resolve(context.catalog, context.settings, selection)
    planner = Planner(find_compiler(context), context.checkouts, context.lookup, context.prefix)
    return graph, planner.plan(graph, removes)


def build(context: Context, request: Request) -> Summary:
    context.installer.require_own(request.options.force)
    if context.prefix.is_damaged():  # what else is installed is not known, so all that is wanted is due
        request = replace(request, names=None)
    if not request.options.force and (edited := edits_in_the_way(context, request.names)):
        raise context.prefix.conflict(edited)
    _, builder = execute(context, request)

    graph, installed = builder.graph, context.prefix.manifest().recipes
    parts = {name: _manifest_part(graph, graph[name], output) for name, output in builder.outputs.items()}
    parts = parts if request.names is None else installed | parts
    python = next((node.python for node in graph.values() if node.spec.build_system == "python"), None)
    changed = context.installer.install(
        context.installer.manifest_of(parts, context.settings.targets, python), request.options.force
    )
    return Summary(len(builder.compiled), changed, sorted(installed.keys() - parts.keys()))


def edits_in_the_way(context: Context, names: list[str] | None) -> list[str]:
    """Returns the SDK's files that someone has changed, in the recipes that a build of `names` keeps."""
    prefix, manifest = context.prefix, context.prefix.manifest()
    edited = [path for path, how in prefix.differences(manifest).items() if how == "changed"]
    if not edited or prefix.unfinished() or prefix.is_damaged():
        return []
    removed = manifest.recipes.keys() - context.locker.lock().recipes if names is None else set()
    return [path for path in edited if not any(path in manifest.parts[name]["files"] for name in removed)]


def test(
    context: Context, request: Request, tests: dict[str, list[str]], gpus: list[Gpu], check: bool
) -> tuple[list[CaseResult], list[Run]]:
    """Runs these tests of each recipe, on `gpus` or else on the emulator. Returns their results and all records."""
    targets = context.settings.targets
    if any(case.gpu == "emulator" for case in cases_of(context.locker.lock(request.names), tests, targets, gpus)):
        request = replace(request, recipes=[EMULATOR])
    selection, builder = execute(context, request)
    executor = LocalExecutor(context.workspace, context.store, context.jobs, context.emit)
    tester = Tester(builder.graph, builder.outputs, context.fetcher, builder.recorder, executor, check)
    results = tester.run(list(cases_of(selection, tests, targets, gpus)))
    # A build records only what it did, and a file of records is to be whole.
    return results, [*map(builder.record_run, builder.graph), *tester.runs]


def fetch(context: Context, request: Request) -> Graph:
    """Downloads all that a build would, and asks again for what may have changed."""
    selection, failures = lock(context, request, context.locker.lock(request.names), refresh=True)
    graph = resolve(context.catalog, context.settings, selection)
    if selection.needs_python and not selection.host_python:
        host_packages.require_packages(selection, context.settings)
    python = execute(context, Request([], [PYTHON]))[1].outputs[PYTHON].artifact.root if PYTHON in graph else None

    def fetch_one(name: str) -> None:
        context.checkouts.fetch(graph[name], refresh=True)
        Wheels(context.fetcher, name, graph[name].spec.wheels, graph[name].python).fetch(python)

    require_none(failures | for_each(graph.keys() - failures, fetch_one, PARALLEL_FETCHES, context.emit))
    announce_stand_ins(context, graph.values())
    return graph


def check_out(
    context: Context, names: list[str], patched: bool = True, force: bool = False, refresh: bool = False
) -> Graph:
    """Brings the checkouts of just these recipes to their pins."""
    locker, checkouts = context.locker, context.checkouts
    undecided = filter(locker.has_stand_in, names)
    failures = for_each(undecided, lambda name: locker.fetch(name, refresh), PARALLEL_FETCHES, context.emit)
    graph = resolve(context.catalog, context.settings, locker.lock([], names))

    def check_out_one(name: str) -> None:
        checkouts.fetch(graph[name], refresh)
        checkouts.check_out(graph[name], patched, force)

    due = [name for name in names if name not in failures]
    announce_stand_ins(context, map(graph.__getitem__, due))
    require_none(failures | for_each(due, check_out_one, PARALLEL_FETCHES, context.emit))
    return graph


def execute(context: Context, request: Request, only_below: str | None = None) -> tuple[Selection, Builder]:
    """Gives every node a checked artifact, or just the dependencies of `only_below`. The SDK is not touched."""
    selection = context.locker.lock(request.names, request.recipes)
    bundled = {name for name, entry in context.catalog.entries.items() if entry.is_bundled}
    context.prefix.require_usable()
    preflight.require_plain_path(context.workspace, context.store, not bundled.isdisjoint(selection.recipes))
    expected = _provide_host(context, request, selection)
    selection, failures = lock(context, request, expected)
    if selection is not expected:  # a stand-in may need other packages
        selection = _provide_host(context, request, selection)

    graph = resolve(context.catalog, context.settings, selection)
    if not request.options.keep_going:
        _require_success(context, graph, failures)
    announce_stand_ins(context, graph.without(failures).values(), request.confirm_stand_ins)
    compiler, evidence = require_compiler(context), evidence_for(context, selection)
    due = [name for name in graph if not context.lookup.last_build(name)]
    if not bundled.isdisjoint(due):
        preflight.require_fit_compiler(compiler, context.emit)
    preflight.require_room(context.workspace, graph, due)
    if not bundled.isdisjoint(due):  # what the store already has needs no caution
        steps = Planner(compiler, context.checkouts, context.lookup, context.prefix).plan(graph.without(failures))
        due = [step.name for step in steps if step.name in due and step.action == "build"]
    for note in cautions(context, graph, evidence, due) + warnings(context, graph):
        context.emit(Notice(note))

    executor = _executor(context, request.cluster, selection, compiler)
    recorder = Recorder(context.workspace, evidence, compiler)
    builder = Builder(graph, compiler, context.checkouts, context.lookup, executor, recorder, request.options)
    failures |= builder.run(list(graph[only_below].dependencies if only_below else graph.without(failures)))
    _require_success(context, graph, failures, built=builder.outputs)
    return selection, builder


def lock(context: Context, request: Request, selection: Selection, refresh: bool = False) -> tuple[Selection, Failures]:
    """Only a download decides between a source and its stand-in, and a stand-in can bring more recipes with it."""
    locker, asked, failures = context.locker, set[str](), Failures()
    while due := [name for name in locker.undecided(selection, refresh) if name not in asked]:
        failures |= for_each(due, lambda name: locker.fetch(name, refresh), PARALLEL_FETCHES, context.emit)
        asked.update(due)
        selection = locker.lock(request.names, request.recipes)
    return selection, failures


def _provide_host(context: Context, request: Request, selection: Selection) -> Selection:
    """Locks again after an install, which may have brought LLVM or a Python."""
    preflight.require_served(selection, context.settings.targets)
    if request.install_deps and host_packages.install_packages(selection, context.settings, context.emit):
        selection = context.locker.lock(request.names, request.recipes)
    host_packages.require_packages(selection, context.settings)
    return selection


def find_compiler(context: Context) -> tools.Compiler | None:
    return tools.find_compiler(context.workspace.program(context.settings.host_compiler))


def require_compiler(context: Context) -> tools.Compiler:
    if not (compiler := find_compiler(context)):
        advice = packages.install_command(["c++"]) or ""
        raise BabsError(Reason.MISSING_HOST_PACKAGE, "the host has no C++ compiler", advice)
    return compiler


def evidence_for(context: Context, selection: Selection) -> Evidence:
    return Evidence(context.workspace, context.catalog, selection, context.settings)


def cautions(context: Context, graph: Graph, evidence: Evidence, first_builds: list[str]) -> list[str]:
    catalog, targets, sdk = context.catalog, context.settings.targets, context.prefix.manifest()
    return [
        *preflight.cautions(catalog, graph, evidence, first_builds, context.jobs, sdk),
        *preflight.untested_generations(catalog, graph, evidence, targets, sdk),
    ]


def warnings(context: Context, graph: Graph) -> list[str]:
    omitted = omission_warnings(graph, context.catalog, context.settings)
    return [
        *target_warnings(context.settings.targets),
        *filter(None, map(context.checkouts.warning, graph.values())),
        *omitted,
    ]


def announce_stand_ins(context: Context, nodes: Iterable[Node], confirm: Confirm | None = None) -> None:
    """A stand-in is never silent, and a new one is confirmed first."""
    if not (stand_ins := [node.name for node in nodes if node.ready_made == STAND_IN]):
        return
    installed = {name for name, part in context.prefix.manifest().recipes.items() if part["origin"] == STAND_IN}
    new = [name for name in stand_ins if name not in installed | context.locker.named_stand_ins]
    if new and confirm and not confirm(new):
        raise BabsError(Reason.STAND_IN_REFUSED, "nothing was built", "`babs fetch` tries the sources again.")
    context.emit(Notice(f"Stand-ins, taken ready-made and not built from source: {', '.join(stand_ins)}."))


def _executor(context: Context, cluster: str | None, selection: Selection, compiler: tools.Compiler) -> LocalExecutor:
    if not cluster:
        return LocalExecutor(context.workspace, context.store, context.jobs, context.emit)
    extra_module("distributed", "cluster")
    from rocmbuild.execute.cluster import ClusterExecutor, needs_of

    needs = needs_of(selection, compiler, context.settings, context.catalog.release.llvm)
    return ClusterExecutor(context.workspace, context.store, context.jobs, context.emit, context.cache, cluster, needs)


def _manifest_part(graph: Graph, node: Node, output: Output) -> Record:
    provenance = output.snapshot.provenance
    return node.description | {
        "artifact": output.artifact.id,
        "files": {} if node.build_only else output.artifact.files,
        "origin": output.snapshot.origin,
        "version": provenance.get("version", node.description["version"]),
        "depends": graph.direct_dependencies(node.name),
        "targets": node.spec.targets,
        "host_needs": [] if node.build_only else output.result.host_needs,
        "source": provenance,
    }


def _require_success(context: Context, graph: Graph, failures: Failures, built: Iterable[str] = ()) -> None:
    for name in graph if failures or built else ():
        path = context.workspace.record("failed", name)  # for `babs report`
        with contextlib.suppress(OSError):  # the failure may be a full disk
            if error := failures.get(name):
                code = error.cause or error.reason
                write_record(path, {"code": code, "message": error.message, "log": str(error.log or "")})
            else:
                path.unlink(missing_ok=True)
    if failures:
        skipped = [name for name in graph.with_dependents(failures) if name not in {*built, *failures}]
        ways = [
            way for name, error in failures.items() if error.log for way in workarounds(name, graph, context.catalog)
        ]
        not_built = f"Not built: {truncate_list(skipped)}. " if skipped else ""
        require_none(failures, f"{not_built}The SDK was not changed.", advice="\n".join(ways))
