import threading
from concurrent.futures import wait

from fifa_dash.dashboard import jobs
from fifa_dash.dashboard.jobs import Job


def test_a_job_that_is_cancelled_while_it_is_awaited_has_no_result(monkeypatch):
    may_end = threading.Event()

    def cancelled_meanwhile(futures, patience):
        job.cancel()
        may_end.set()
        return wait(futures, 10)

    job = Job(lambda progress: may_end.wait() and progress("Going on"))
    monkeypatch.setattr(jobs, "wait", cancelled_meanwhile)
    assert not job.has_result()
