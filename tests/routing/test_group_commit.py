import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.routing.group_commit import GroupCommit
from tests.support.live import eventually


@pytest.mark.parametrize("second_fails", [False, True])
def test_callers_who_arrive_during_a_commit_share_the_next_and_its_fate(second_fails):
    commits, groups, release = GroupCommit(), [], threading.Event()

    def commit(gather):
        groups.append(items := gather())
        release.wait()
        if second_fails and len(groups) == 2:
            raise OSError("disk full")
        return [-item for item in items]

    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(commits.run, "key", [1], commit)
        eventually(lambda: groups)
        others = [pool.submit(commits.run, "key", [n, n + 1], commit) for n in (10, 20, 30)]
        eventually(lambda: len(commits._queues["key"]) == 4)
        release.set()

    assert first.result() == [-1]
    assert [len(group) for group in groups] == [1, 6]
    if second_fails:
        assert all(isinstance(each.exception(), OSError) for each in others)
    else:
        assert [each.result() for each in others] == [[-10, -11], [-20, -21], [-30, -31]]
    assert commits.run("key", [5], commit) == [-5]
