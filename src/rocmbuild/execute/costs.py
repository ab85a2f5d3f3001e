"""What a recipe's build takes: as last measured on this host, or else as the recipe says."""

from pathlib import Path

from rocmbuild.execute.session import LLVM, Session
from rocmbuild.host import machine
from rocmbuild.model.recipe import Cost
from rocmbuild.records import read_record, write_record

# An optimised LLVM 22 once installed, going by Debian's packages of it.
_INSTALLED_LLVM_MB = 1100


def cost_of(session: Session, name: str) -> Cost:
    measured = read_record(_record(session, name))
    return _scaled(Cost(**measured) if measured else session.recipe(name).cost, _passes(session, name))


def keep_cost(session: Session, name: str, cost: Cost) -> None:
    write_record(_record(session, name), _scaled(cost, 1 / _passes(session, name)).model_dump())


def _passes(session: Session, name: str) -> int:
    """GPU code is compiled once for each target, and that is most of the time of a recipe that holds any."""
    return max(1, len(session.targets_of(name))) if session.recipe(name).kernels else 1


def _scaled(cost: Cost, factor: float) -> Cost:
    return cost if factor == 1 else cost.model_copy(update={"cpu_minutes": cost.cpu_minutes * factor})


def _record(session: Session, name: str) -> Path:
    # A stand-in or the host's LLVM says nothing about a build from source.
    is_own_build = session.recipe(name) is session.catalog.recipes[name]
    return session.store.root / "costs" / f"{name}{'' if is_own_build else '.ready-made'}.json"


def llvm_copies_mb(session: Session, names: list[str]) -> int:
    """Each build folder links to the host's LLVM, but holds a copy of one that babs built. No `cost` includes that."""
    copies = sum(LLVM in session.catalog.dependencies(name) for name in names)
    is_built = copies and session.catalog.is_bundled(LLVM) and not (session.host_llvm or session.awaits_llvm_package)
    return copies * _INSTALLED_LLVM_MB if is_built else 0


def jobs_that_fit(cost: Cost, jobs: int) -> int:
    return max(1, min(jobs, machine.memory() // 10**6 // max(1, cost.memory_mb)))


def seconds_for(cost: Cost, jobs: int) -> float:
    return cost.cpu_minutes * 60 / min(jobs_that_fit(cost, jobs), machine.cores())


def chains(session: Session, names: list[str]) -> dict[str, float]:
    """For each recipe, the CPU minutes of the longest chain that starts with it. `names` has dependencies first."""
    after = dict.fromkeys(names, 0.0)
    for name in reversed(names):
        after[name] += cost_of(session, name).cpu_minutes + 0.001  # so that length counts before any is known
        for dependency in session.catalog.direct_dependencies(name):
            after[dependency] = max(after[dependency], after[name])
    return after
