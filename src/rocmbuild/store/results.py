"""The result of a build, as the workspace, the store and the shared cache keep it under the build's key."""

from dataclasses import dataclass, fields

from rocmbuild.records import Record


@dataclass(frozen=True)
class Result:
    artifact: str
    interface: str
    host_needs: list[str]
    rebuilt: int = 0  # when `babs rebuild` made it; of two results for one key, the later rebuild wins

    @classmethod
    def of(cls, record: Record) -> "Result":
        return cls(**{field.name: record[field.name] for field in fields(cls)})
