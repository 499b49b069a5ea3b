import threading

from fifa_dash.dashboard.jobs import Job


def test_a_job_that_is_cancelled_while_it_is_awaited_has_no_result(monkeypatch):
    may_end, is_done = threading.Event(), Job.is_done

    def cancelled_meanwhile(job):
        job.cancel()
        may_end.set()
        return is_done(job, 10)

    job = Job(lambda progress: may_end.wait() and progress("Going on"))
    monkeypatch.setattr(Job, "is_done", cancelled_meanwhile)
    assert not job.has_result()
