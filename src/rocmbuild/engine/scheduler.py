"""Runs one task per recipe, each as soon as those it waits for have succeeded."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from rocmbuild.errors import BabsError, Stopped, from_os_error
from rocmbuild.events import Emit, Failed, Finished
from rocmbuild.host.process import stopping

Failures = dict[str, BabsError]


def run_all(
    task: Callable[[str], None], waits_for: Mapping[str, Iterable[str]], workers: int, keep_going: bool, emit: Emit
) -> Failures:
    """`waits_for` names every task, most urgent first. Without `keep_going`, the first failure stops the rest."""
    waiting = {name: set(others) for name, others in waits_for.items()}
    running: dict[Future[None], str] = {}
    succeeded: set[str] = set()
    failures: Failures = {}
    with ThreadPoolExecutor(workers) as threads:
        try:
            while True:
                for name in [name for name, others in waiting.items() if others <= succeeded]:
                    if len(running) < workers and not stopping.is_set():
                        del waiting[name]
                        running[threads.submit(task, name)] = name
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    name = running.pop(future)
                    try:
                        future.result()
                        succeeded.add(name)
                    except Stopped:
                        emit(Finished(name, "stopped"))
                    except (BabsError, OSError) as error:
                        failures[name] = error if isinstance(error, BabsError) else from_os_error(error)
                        emit(Failed(name, failures[name]))
                        if not keep_going:
                            stopping.set()
        except BaseException:
            stopping.set()
            raise
    stopping.clear()
    return failures


def require_none(failures: Failures, consequence: str = "") -> None:
    if failures:
        error = BabsError("failed", f"{', '.join(failures)} failed. {consequence}".strip())
        error.exit_status = max(failure.exit_status for failure in failures.values())
        raise error
