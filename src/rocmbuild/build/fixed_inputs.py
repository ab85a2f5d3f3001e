"""babs's own part of every build, as inputs of the key."""

import importlib.metadata
import re
from functools import cache
from pathlib import Path

from rocmbuild.build.environment import PHASE_OF, command_of, fixed_environment
from rocmbuild.build.job import Job
from rocmbuild.build.source_dir import BuildSource
from rocmbuild.build.wrappers import HostPaths, tool_texts
from rocmbuild.host.tools import Compiler, Toolchain
from rocmbuild.model.node import Spec
from rocmbuild.records import digest
from rocmbuild.store.source_tree import SourceTree

_COMMENT = re.compile(r"^# .*\n", re.MULTILINE)


@cache
def tool_versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in ("cmake", "ninja")}


@cache
def environment_hash() -> str:
    """Of the variables, commands, wrappers and helper scripts that made-up recipes would get on a made-up host.

    So a change in what a build is given counts, and a change in the code that gives it does not.
    """
    host = HostPaths(cmake=Path("/cmake"), ninja=Path("/ninja"), python=Path("/python"), other_rocm=[Path("/opt/rocm")])
    jobs = [_sample_job(with_features=False), _sample_job(with_features=True)]
    return digest(
        [
            {name: _COMMENT.sub("", text) for name, text in tool_texts(jobs[0], host).items()},
            [fixed_environment(job) for job in jobs],
            [command_of(job, step) for job in jobs for step in PHASE_OF],
        ]
    )


def _sample_job(with_features: bool) -> Job:
    spec = Spec(
        build_system="cmake" if with_features else "script",
        scripts=dict.fromkeys(PHASE_OF, "script"),
        options={"OPTION": "${INSTALL_DIR}"},
        variables={},
        switches={},
        compile_rules="[]",
        release="release",
        targets=["first", "second"] if with_features else [],
        subdir=".",
        sdk_compiler=with_features,
        network=False,
        build_wheels=["wheel"] if with_features else [],
        run_wheels=[],
        must_install=True,
    )
    toolchain = Toolchain(Compiler(Path("/cc"), Path("/c++"), "", "", ""), None)
    source = BuildSource(SourceTree(None, Path("/memo")), {})
    return Job("name", spec, toolchain, source, {}, {}, configure_key="", root=Path("/root"), jobs=1)
