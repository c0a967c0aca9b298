"""Group commit: requests that arrive while a commit is under way share the next one.

They would queue for the process's lock anyway. Together they pay for one set of statements and one disk flush, and each
is still answered only after its own row is durable. The first request in the queue leads: it commits for the whole
group, and then wakes the first of those that arrived meanwhile.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from itertools import islice
from queue import SimpleQueue
from typing import Any, cast

# A commit takes the lock, calls its argument once to get the items that have gathered, and returns a result for each.
type Commit[Item, Result] = Callable[[Callable[[], list[Item]]], list[Result]]

MAX_ITEMS = 2000  # This bounds how long one transaction holds the lock.


class _Ticket:
    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items
        # None tells the waiting caller to lead the next commit.
        self.answer: SimpleQueue[list[Any] | BaseException | None] = SimpleQueue()


class GroupCommit:
    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._queues: dict[Hashable, list[_Ticket]] = {}

    def run[Item, Result](self, key: Hashable, items: Sequence[Item], commit: Commit[Item, Result]) -> list[Result]:
        """Commit these items with those of other waiting callers, and return their results.

        Any caller's `commit` may be the one that runs, so it must do the same for everyone who passes this `key`.
        """
        ticket = _Ticket(items)
        with self._guard:
            queue = self._queues.setdefault(key, [])
            queue.append(ticket)
            must_wait = len(queue) > 1
        if not must_wait or (answer := ticket.answer.get()) is None:
            self._lead(key, queue, commit)
            answer = ticket.answer.get()
        if isinstance(answer, BaseException):
            raise answer
        return cast(list[Result], answer)

    def _lead[Item, Result](self, key: Hashable, queue: list[_Ticket], commit: Commit[Item, Result]) -> None:
        group: list[_Ticket] = []

        def gather() -> list[Item]:
            items: list[Item] = []
            for ticket in queue.copy():
                if group and len(items) + len(ticket.items) > MAX_ITEMS:
                    break
                group.append(ticket)
                items += ticket.items
            return items

        try:
            results = iter(commit(gather))
            answers: list[Any] = [list(islice(results, len(ticket.items))) for ticket in group]
        except BaseException as error:
            group = group or queue.copy()  # If the lock was never taken, everyone who waited gets the error.
            answers = [error] * len(group)
        with self._guard:
            del queue[: len(group)]
            if queue:
                queue[0].answer.put(None)
            else:
                del self._queues[key]
        for ticket, answer in zip(group, answers, strict=True):
            ticket.answer.put(answer)
