"""Writes a workspace's records."""

import platform
import threading
import time
from typing import Any

from rocmbuild.evidence.runs import Run, add_runs
from rocmbuild.evidence.status import Evidence
from rocmbuild.host import machine
from rocmbuild.host.tools import Compiler
from rocmbuild.model.node import Node
from rocmbuild.sources.checkouts import Snapshot
from rocmbuild.store.tree import Tree
from rocmbuild.workspace.paths import Workspace


class Recorder:
    """A record describes the files that a run read, and not those on disk when it ends."""

    def __init__(self, workspace: Workspace, evidence: Evidence, compiler: Compiler) -> None:
        self._workspace = workspace
        self._evidence = evidence
        self._host = f"{machine.distribution()} {platform.machine()}, {compiler.family} {compiler.version}"
        self._snapshots: dict[str, Snapshot] = {}
        self._lock = threading.Lock()

    def note_inputs(self, name: str, snapshot: Snapshot, files: Tree) -> None:
        self._snapshots[name], self._evidence.built_files[name] = snapshot, files

    def begin(self, node: Node, test: str = "") -> Run:
        """A run over edits in any checkout gets no fingerprint, since no recipe describes it."""
        departures = {kind for name in (node.name, *node.dependencies) for kind in self._snapshots[name].departures}
        return Run(
            recipe=node.name,
            test=test,
            outcome="failed",
            date=time.strftime("%Y-%m-%d", time.gmtime()),
            origin=self._snapshots[node.name].origin,
            changes=sorted(self._evidence.changes(node.name) | departures),
            host=self._host,
            fingerprint="" if departures else self._evidence.fingerprint(node.name, test),
        )

    def end(self, run: Run, **facts: Any) -> Run:
        if run.changes:
            facts.pop("cost", None)  # it would be taken for the plain recipe's
        run = run.model_copy(update=facts)
        with self._lock:
            return add_runs(self._workspace.record("runs", run.recipe), [run])[run.setting]
