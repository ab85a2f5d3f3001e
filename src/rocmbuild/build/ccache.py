"""How a build uses the host's ccache."""

import shutil
from functools import cache

from rocmbuild.host.process import output_of


@cache
def ccache_settings() -> dict[str, str]:
    """The variables that give a build the user's ccache, although it has a home folder of its own."""
    program = shutil.which("ccache")
    if not program or output_of(program, "--get-config", "disable") != "false":
        return {}
    return {
        "CCACHE_DIR": output_of(program, "--get-config", "cache_dir"),
        "CCACHE_MAXSIZE": output_of(program, "--get-config", "max_size").replace(" ", "").removesuffix("B"),
        **{f"CMAKE_{language}_COMPILER_LAUNCHER": program for language in ("C", "CXX", "HIP")},
    }
