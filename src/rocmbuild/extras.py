"""Libraries that only some users need. Each is imported on use."""

import importlib
import shlex
import sys
from types import ModuleType

from rocmbuild.errors import BabsError, Reason
from rocmbuild.metadata import requirements


def extra_module(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise lacking_extra(extra) from error


def lacking_extra(extra: str) -> BabsError:
    command = shlex.join([sys.executable, "-m", "pip", "install", *requirements(extra)])
    return BabsError(Reason.MISSING_EXTRA, f"this needs the libraries of babs's `{extra}` extra", f"Run:\n  {command}")
