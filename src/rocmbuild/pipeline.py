"""`babs build` from end to end: lock the sources, resolve, execute, install."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from rocmbuild.context import Context
from rocmbuild.errors import BabsError, Reason, truncate_list
from rocmbuild.events import Notice
from rocmbuild.execute import host_packages, preflight
from rocmbuild.execute.builder import Builder, BuildOptions, Output
from rocmbuild.execute.local import LocalExecutor
from rocmbuild.execute.scheduler import Failures, for_each, require_none
from rocmbuild.extras import extra_module
from rocmbuild.host.tools import Toolchain
from rocmbuild.model.graph import Graph
from rocmbuild.model.node import STAND_IN, Node
from rocmbuild.records import Record, write_record
from rocmbuild.resolve.warnings import omission_warnings, workarounds
from rocmbuild.sources.manager import PARALLEL_FETCHES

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


def build(context: Context, request: Request) -> Summary:
    context.installer.require_own(request.options.force)
    if context.prefix.is_damaged():  # what else is installed is not known, so all that is wanted is due
        request = replace(request, names=None)
    builder = execute(context, request)

    graph, python = builder.graph, builder.toolchain.python
    parts = {name: _manifest_part(context, graph, graph[name], output) for name, output in builder.outputs.items()}
    installed = context.prefix.manifest().recipes
    parts = parts if request.names is None else installed | parts
    has_wheels = any(node.spec.build_system == "python" for node in graph.values())
    manifest = context.installer.manifest_of(parts, context.settings.targets, python if has_wheels else None)
    changed = context.installer.install(manifest, request.options.force)
    return Summary(len(builder.compiled), changed, sorted(installed.keys() - parts.keys()))


def execute(context: Context, request: Request, only_below: str | None = None) -> Builder:
    """Gives every node a checked artifact, or just the dependencies of `only_below`. The SDK is not touched."""
    graph, toolchain, failures = prepare(context, request)
    executor, recorder = _executor(context, request.cluster, graph, toolchain), context.recorder(graph, toolchain)
    builder = Builder(graph, toolchain, context.sources, context.lookup, executor, recorder, request.options)
    failures |= builder.run(list(graph[only_below].dependencies if only_below else graph.without(failures)))
    _require_success(context, graph, failures, built=builder.outputs)
    return builder


def prepare(context: Context, request: Request) -> tuple[Graph, Toolchain, Failures]:
    """The final graph, on a host that can build it. The failures are of fetches that --keep-going went past."""
    graph = context.resolve(request.names, request.recipes)
    bundled = {name for name, entry in context.catalog.entries.items() if entry.is_bundled}
    context.prefix.require_usable()
    preflight.require_plain_path(context.workspace, context.store, builds_rocm=not bundled.isdisjoint(graph))
    graph = provide_host_packages(context, request, graph)

    locked, failures = lock_sources(context, request, graph)
    if not request.options.keep_going:
        _require_success(context, locked, failures)
    if locked is not graph:
        graph = provide_host_packages(context, request, locked)
    announce_stand_ins(context, graph.without(failures).values(), request.confirm_stand_ins)

    toolchain = context.toolchain(graph)
    due = [name for name in graph if not context.lookup.last_build(name)]
    if not bundled.isdisjoint(due):
        preflight.require_fit_compiler(toolchain.compiler, context.emit)
    preflight.require_room(context.workspace, graph, due)
    cautions = preflight.cautions(context.catalog, context.evidence(graph), due, context.jobs)
    for note in cautions + omission_warnings(graph, context.catalog, context.settings):
        context.emit(Notice(note))
    return graph, toolchain, failures


def provide_host_packages(context: Context, request: Request, graph: Graph) -> Graph:
    """Resolves again after an install, which may have brought LLVM."""
    preflight.require_served(graph)
    if request.install_deps:
        host_packages.install_packages(graph, context.settings, context.emit)
        graph = context.resolve(request.names, request.recipes)
    host_packages.require_packages(graph, context.settings)
    return graph


def lock_sources(context: Context, request: Request, graph: Graph, refresh: bool = False) -> tuple[Graph, Failures]:
    """Only a fetch decides between a source and its stand-in, and a stand-in can bring more recipes with it."""
    sources, options = context.sources, request.options
    asked: set[str] = set()
    failures: Failures = {}
    while due := [node for name, node in graph.items() if context.catalog.recipes[name].stand_in and name not in asked]:
        before = sources.stand_ins()
        failures |= for_each(
            due, lambda node: sources.fetch(node, refresh, options.from_source), PARALLEL_FETCHES, context.emit
        )
        asked.update(node.name for node in due)
        if sources.stand_ins() != before:
            graph = context.resolve(request.names, request.recipes)
    return graph, failures


def announce_stand_ins(context: Context, nodes: Iterable[Node], confirm: Confirm | None = None) -> None:
    """A stand-in is never silent, and a new one is confirmed first."""
    if not (stand_ins := [node.name for node in nodes if node.origin == STAND_IN]):
        return
    context.emit(Notice(f"Stand-ins, taken ready-made and not built from source: {', '.join(stand_ins)}."))
    installed = {name for name, part in context.prefix.manifest().recipes.items() if part["origin"] == STAND_IN}
    new = [name for name in stand_ins if name not in installed | context.sources.named_stand_ins]
    if new and confirm and not confirm(new):
        raise BabsError(Reason.STAND_IN_REFUSED, "nothing was built", "`babs fetch` tries the sources again.")


def _executor(context: Context, cluster: str | None, graph: Graph, toolchain: Toolchain) -> LocalExecutor:
    if not cluster:
        return LocalExecutor(context.workspace, context.store, context.jobs, context.emit)
    extra_module("distributed", "cluster")
    from rocmbuild.execute.cluster import ClusterExecutor, needs_of

    needs = needs_of(graph, toolchain, context.settings, context.catalog.release.llvm)
    return ClusterExecutor(context.workspace, context.store, context.jobs, context.emit, context.cache, cluster, needs)


def _manifest_part(context: Context, graph: Graph, node: Node, output: Output) -> Record:
    declared = context.catalog.recipes[node.name]
    return {
        "artifact": output.artifact.id,
        "files": {} if node.recipe.build_only else output.artifact.files,
        "origin": context.sources.origin(node),
        "version": declared.source.version if declared.source else node.spec.release,
        "depends": graph.direct_dependencies(node.name),
        "targets": node.spec.targets,
        "host_needs": [] if node.recipe.build_only else output.result.host_needs,
        "run_packages": declared.run_packages,
        "license": declared.license,
        "source": context.sources.provenance(node, output.job.source.tree),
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
        outcome = f"Not built: {truncate_list(skipped)}. " * bool(skipped) + "The SDK was not changed."
        require_none(failures, outcome, advice="\n".join(ways))
