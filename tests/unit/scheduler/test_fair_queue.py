import asyncio

from accforge.scheduler.fair_queue import FairQueue


def create_queue(*jobs):
    """The first letter of a job is its owner."""
    queue = FairQueue()
    for job in jobs:
        queue.put(job, job[0])
    return queue


def dequeue_jobs(queue, count):
    return [asyncio.run(queue.get()) for _ in range(count)]


def test_owners_are_scheduled_round_robin_in_fifo_order():
    assert dequeue_jobs(create_queue("a1", "a2", "a3", "a4", "b1", "b2", "c1"), 7) == [
        "a1",
        "b1",
        "c1",
        "a2",
        "b2",
        "a3",
        "a4",
    ]


def test_new_owner_is_next_despite_long_backlog():
    queue = create_queue(*(f"a{number}" for number in range(1000)))
    dequeue_jobs(queue, 3)
    queue.put("b1", "b")
    assert dequeue_jobs(queue, 2) == ["b1", "a3"]


def test_job_can_be_discarded_or_prepended():
    queue = create_queue("a1", "a2", "b1")
    for job in ("b1", "a1", "unknown"):
        queue.discard(job)
    queue.put("a0", "a", first=True)
    assert dequeue_jobs(queue, 2) == ["a0", "a2"]
