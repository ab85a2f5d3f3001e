"""Comparing a folder with the tree that it should hold."""

import os

from harness import write

from rocmbuild.store import tree


def test_the_stat_cache_saves_reading_and_hides_no_change(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "SETTLED_NS", -(10**12))
    root, stat_cache = tmp_path / "root", tmp_path / "stat.json"
    for name in ("same", "edited", "gone", "wanted otherwise", "folder/behind"):
        write(root / name, "old")
    expected = tree.scan(root)
    assert tree.mismatches(root, expected, stat_cache) == {}

    before = (root / "edited").stat()
    while (root / "edited").stat().st_ctime_ns == before.st_ctime_ns:  # until the clock ticks
        os.utime(write(root / "edited", "new"), ns=(before.st_atime_ns, before.st_mtime_ns))
    (root / "gone").unlink()
    (root / "folder").symlink_to((root / "folder").rename(tmp_path / "moved"))
    read = []
    monkeypatch.setattr(tree, "sha256_of", lambda path: read.append(path.rpartition("/")[2]) or "read")
    found = tree.mismatches(root, expected | {"wanted otherwise": "file:other"}, stat_cache)
    assert found == {"edited": "file:read", "wanted otherwise": "file:read", "gone": None, "folder/behind": None}
    assert sorted(read) == ["edited", "wanted otherwise"]
