import queue
import threading

import pytest

import gcnn_engine as ge
from gcnn_engine.base import progress
from viz_gcnn.state.jobs import Jobs


@pytest.fixture
def jobs():
    """Jobs as on a page, whose posts queue up in `jobs.posts`."""
    jobs = Jobs()
    jobs.posts = queue.SimpleQueue()
    jobs.current_page = lambda: jobs.posts.put
    return jobs


def endless(ended):
    try:
        while not ended.wait(0.005):
            progress.report("Going round", 0.5)
    finally:
        ended.set()


def refuse():
    raise ge.InputError("No good.")


def test_without_a_page_work_is_done_at_once_and_errors_are_raised():
    results = []
    Jobs().run("a", "Adding", lambda: 1 + 1, results.append)
    assert results == [2]
    with pytest.raises(ge.InputError):
        Jobs().run("a", "Refusing", refuse, results.append)


def test_a_newer_request_stops_and_replaces_an_older_one(jobs):
    ended, results = threading.Event(), []
    jobs.run("a", "Old", lambda: endless(ended), results.append)
    assert jobs.status == "Old"
    jobs.run("a", "New", lambda: "new", results.append)
    jobs.wait()
    assert ended.wait(30)
    while not jobs.posts.empty():
        jobs.posts.get()()
    assert (results, jobs.status, jobs.error) == (["new"], "", "")


def test_long_work_shows_progress_and_can_be_cancelled(jobs):
    ended, results = threading.Event(), []
    jobs.run("a", "Starting", lambda: endless(ended), results.append)
    jobs.posts.get(timeout=30)()
    assert (jobs.status, jobs.fraction) == ("Going round", 0.5)
    jobs.cancel()
    assert ended.wait(30)
    assert (results, jobs.status) == ([], "")


def test_closing_ends_the_work_and_tells_the_page_nothing(jobs):
    ended, told = threading.Event(), []
    jobs.run("a", "Starting", lambda: endless(ended), told.append)
    jobs.param.watch(told.append, ["status", "error"])
    jobs.close()
    assert ended.wait(30)
    assert told == []


@pytest.mark.parametrize(
    ("work", "notice"),
    [
        (refuse, "No good."),
        (lambda: bytearray(2**60), "not enough memory"),
        (lambda: 1 / 0, "ZeroDiv"),
    ],
)
def test_a_failure_is_a_notice_until_the_next_attempt(jobs, work, notice):
    jobs.run("a", "Failing", work, print)
    jobs.run("b", "Something else", int, int)
    jobs.wait()
    assert notice in jobs.error
    jobs.run("a", "Again", int, int)
    assert jobs.error == ""
