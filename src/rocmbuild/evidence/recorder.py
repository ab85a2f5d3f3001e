"""Writes a workspace's records."""

import platform
import threading
import time
from functools import cache
from typing import Any

from rocmbuild.evidence.runs import Run, add_runs
from rocmbuild.evidence.status import Evidence
from rocmbuild.host import machine
from rocmbuild.host.tools import Compiler
from rocmbuild.model.node import Node
from rocmbuild.sources.manager import SourceManager
from rocmbuild.workspace.paths import Workspace


class Recorder:
    def __init__(self, workspace: Workspace, evidence: Evidence, compiler: Compiler, sources: SourceManager) -> None:
        self._workspace = workspace
        self._evidence = evidence
        self._host = f"{machine.distribution()} {platform.machine()}, {compiler.family} {compiler.version}"
        self._sources = sources
        self._is_edited = cache(lambda name: sources.is_edited(evidence.graph[name]))
        self._lock = threading.Lock()

    def record(self, node: Node, test: str = "", **facts: Any) -> Run:
        """A run with edits in any checkout below it gets no fingerprint, since no recipe describes it."""
        with self._lock:
            is_edited = any(map(self._is_edited, (node.name, *node.dependencies)))
            changes = self._evidence.changes(node.name) + ["edits"] * is_edited
            if changes:
                facts.pop("cost", None)  # it would be taken for the plain recipe's
            run = Run(
                recipe=node.name,
                test=test,
                date=time.strftime("%Y-%m-%d", time.gmtime()),
                origin=self._sources.origin(node) or "",
                changes=changes,
                host=self._host,
                fingerprint="" if is_edited else self._evidence.fingerprint(node.name, test),
                **facts,
            )
            return add_runs(self._workspace.record("runs", node.name), [run])[run.setting]
