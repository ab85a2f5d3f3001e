"""Which kernels a command launches, what they need, and what they cost."""

import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rocmbuild.errors import BabsError, Reason
from rocmbuild.gpu.resources import occupancy, read_resources

# The emulator's counts that add up over a kernel's calls.
COUNTS = ("wave_instructions", "global_bytes", "lds_bytes", "scratch_bytes", "lds_bank_conflicts")
_LOADER = "(a copy or fill shader of the runtime)"  # it uploads code, and is not the program's work


@dataclass(frozen=True)
class Call:
    """One launch. An emulated one has no times: it starts and ends at a count of wave instructions."""

    symbol: str
    track: str
    start: int
    end: int
    costs: Mapping[str, int]


@dataclass(frozen=True)
class Recording:
    """The folder that the recorder and the emulator write to while the command runs."""

    sdk: Path
    folder: Path
    is_emulated: bool

    @property
    def stats_file(self) -> Path:
        return self.folder / "stats"

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        recorder = self.sdk / "lib/gpu_emulator/libkernel_recorder.so"
        if not recorder.exists():
            raise BabsError(Reason.NO_COMMAND, f"the SDK in {self.sdk} has no profiler", "Run `babs build`.")
        # LD_PRELOAD cannot hold a space, which the SDK's path may.
        (link := self.folder / recorder.name).symlink_to(recorder)
        preloaded = ":".join(filter(None, [base.get("LD_PRELOAD"), str(link)]))
        sanitizer = f"verify_asan_link_order=0:{base.get('ASAN_OPTIONS', '')}"
        return {**base, "BABS_PROFILE": str(self.folder), "LD_PRELOAD": preloaded, "ASAN_OPTIONS": sanitizer}

    def calls(self) -> list[Call]:
        return list(self._emulated_calls() if self.is_emulated else self._timed_calls())

    def kernels(self) -> list[dict[str, Any]]:
        """A row for each kernel, the costliest first."""
        needs, launches = self._needs()
        by_symbol = defaultdict[str, list[Call]](list, {symbol: [] for symbol in needs})
        for call in self.calls():
            by_symbol[call.symbol].append(call)
        keys = COUNTS if self.is_emulated else ("nanoseconds",)
        names = self._demangled(list(by_symbol))
        rows: list[dict[str, Any]] = [
            {"kernel": names[symbol], "symbol": symbol, "calls": max(launches[symbol], len(calls))}
            | needs.get(symbol, {})
            | {key: sum(call.costs[key] for call in calls) for key in keys if calls}
            for symbol, calls in by_symbol.items()
        ]
        return sorted(rows, key=lambda row: -row.get(keys[0], 0))

    def trace(self) -> dict[str, Any]:
        """In Chrome's trace format, whose unit is the microsecond."""
        calls = self.calls()
        names = self._demangled(list({call.symbol for call in calls}))
        tracks = {track: number for number, track in enumerate(sorted({call.track for call in calls}), 1)}
        origin, unit = min((call.start for call in calls), default=0), 1 if self.is_emulated else 1000
        events: list[dict[str, Any]] = [
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": number, "args": {"name": track}}
            for track, number in tracks.items()
        ]
        for call in calls:
            span = {"ts": (call.start - origin) / unit, "dur": (call.end - call.start) / unit}
            place = {"pid": 1, "tid": tracks[call.track]}
            events.append({"ph": "X", "name": names[call.symbol], **place, **span, "args": call.costs})
        return {"traceEvents": events}

    def _log(self) -> Iterator[list[str]]:
        return (line.split() for line in _lines(self.folder / "log"))

    def _timed_calls(self) -> Iterator[Call]:
        for kind, *fields in self._log():
            if kind == "time":
                process, gpu, stream, start, end, symbol = fields
                track = f"process {process}, GPU node {gpu}, stream {stream}"
                yield Call(symbol, track, int(start), int(end), {"nanoseconds": int(end) - int(start)})

    def _emulated_calls(self) -> Iterator[Call]:
        done = 0
        for stats in map(json.loads, _lines(self.stats_file)):
            if stats["symbol"] == _LOADER:
                continue
            start, done = done, done + stats["wave_instructions"]
            track = f"emulated GPU {stats['gpu']}: each microsecond stands for one wave instruction"
            yield Call(stats["symbol"], track, start, done, {key: stats[key] for key in COUNTS})

    def _needs(self) -> tuple[dict[str, dict[str, Any]], Counter[str]]:
        """By symbol: what the launch with the lowest occupancy needed, and how many launches there were."""
        loaded, shapes = {}, Counter[tuple[str, str, int, int]]()
        for kind, process, address, *fields in self._log():
            if kind == "kernel":
                loaded[process, address] = (f"{process}-{fields[0]}.co", fields[1].removesuffix(".kd"))
            elif kind == "launch" and (process, address) in loaded:
                shapes[(*loaded[process, address], int(fields[0]), int(fields[1]))] += 1
        read = cache(read_resources)
        needs: dict[str, dict[str, Any]] = {}
        launches = Counter[str]()
        for (code_object, symbol, workgroup_size, lds_size), count in shapes.items():
            launches[symbol] += count
            target, kernels = read(self.sdk, self.folder / code_object)
            if not (kernel := kernels.get(symbol)):
                needs.setdefault(symbol, {})
                continue
            fit = occupancy(target, kernel, workgroup_size, lds_size)
            if not needs.get(symbol) or fit.waves < needs[symbol]["occupancy"]["waves"]:
                needs[symbol] = {
                    "target": target,
                    "workgroup_size": workgroup_size,
                    "lds_size": lds_size,
                    **{key: getattr(kernel, key) for key in ("wave_size", "vgprs", "sgprs", "spills", "scratch_size")},
                    "occupancy": asdict(fit),
                }
        return needs, launches

    def _demangled(self, symbols: list[str]) -> dict[str, str]:
        if not symbols:
            return {}
        # Not on standard input: conda-forge's build crashes when it reads that through GCC 12's libstdc++.
        (listing := self.folder / "symbols").write_text("\n".join(symbols))
        names = subprocess.check_output([self.sdk / "lib/llvm/bin/llvm-cxxfilt", f"@{listing}"], text=True)
        return dict(zip(symbols, names.splitlines(), strict=True))


def _lines(file: Path) -> list[str]:
    """Without a last line that a killed process left unfinished."""
    return file.read_text(errors="replace").split("\n")[:-1] if file.exists() else []
