"""`run` on real local clusters. `make test-integrations` installs their libraries and runs these."""

import asyncio
import os
import signal
from collections import Counter
from pathlib import Path

import pytest
import submitit

from evalledger import InputError
from tests.integrations import clusters
from tests.lab import ids, passes, refuses

# The clusters' libraries leave files and processes for the collector, and use what Python has deprecated.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::DeprecationWarning", "ignore::FutureWarning"
)

BASE, NEW = passes(ids(300), 0.4, 1), passes(ids(300), 0.85, 2)


@pytest.fixture(scope="module", params=["dask", "ray"])
def cluster(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with clusters.dask_client(folder) if request.param == "dask" else clusters.ray_cluster() as executor:
        yield executor


def scorer(folder, trouble=None, at=None):
    """A function that notes each answer, and meets its trouble at the first attempt at one question."""
    folder, scores = Path(folder), NEW

    def score(task):
        if task.question == at and not (folder / "troubled").exists():
            (folder / "troubled").touch()
            if trouble == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            return {"status": "error"} if trouble == "errs" else int("crash")
        with (folder / "answered").open("a") as file:
            file.write(f"{task.question}\n")
        return {"score": scores[task.question], "process": os.getpid(), "cost": 0.5}

    return score


def answered(lab):
    return Counter((lab.folder / "answered").read_text().split())


def plan(lab, n=300, **options):
    """Registers, and returns the tenth question of the draw."""
    lab.log("base", BASE)
    lab.register(n=n, **options)
    return lab.api.next("h").questions[9]


def assert_whole(lab, ran):
    """Each answer is logged once with its own score, and came from another process."""
    samples = lab.api.show("h/new", samples=True).samples
    scored = [each for each in samples if each.status == "ok"]
    assert sorted(each.question for each in scored) == sorted(answered(lab))
    assert all(each.scores["score"] == NEW[each.question] for each in scored)
    assert os.getpid() not in {each.scores["process"] for each in scored}
    assert (ran.supported, ran.cost) == (True, len(scored) / 2)
    lab.api.verify()


def test_it_stops_at_the_look_that_settles_the_claim(lab, cluster):
    plan(lab, design="sequential")
    ran = lab.api.run("h", scorer(lab.folder), executor=cluster)
    assert_whole(lab, ran)
    assert answered(lab).total() == ran.bought == ran.results[0].n < 300


def test_the_cluster_keeps_to_loopback(cluster):
    assert {address.is_loopback for address in clusters.addresses()} == {True}


def test_a_worker_that_is_killed_midway_loses_and_doubles_nothing_in_the_store(lab, cluster):
    tenth = plan(lab, n=80)
    ran = lab.api.run("h", scorer(lab.folder, "killed", tenth), executor=cluster)
    assert_whole(lab, ran)
    assert (ran.bought, (lab.folder / "troubled").exists()) == (80, True)
    assert answered(lab).total() <= 80 + 3  # The cluster repeats only what the worker had not sent back.


def test_a_retry_is_not_given_the_result_of_the_call_that_it_repeats(lab, cluster):
    tenth = plan(lab, n=80)
    executor = cluster.get_executor() if hasattr(cluster, "get_executor") else cluster
    (result,) = lab.api.run("h", scorer(lab.folder, "errs", tenth), executor=executor).results
    assert (result.retried, result.candidate_failures) == (1, 0)


def test_a_functions_exception_comes_through_and_the_work_resumes(lab, cluster):
    score = scorer(lab.folder, "raises", plan(lab, n=80))

    async def score_later(task):
        await asyncio.sleep(0)
        return score(task)

    with pytest.raises(ValueError, match="crash"):
        lab.api.run("h", score, executor=cluster)
    ran = asyncio.run(lab.api.arun("h", score_later, executor=cluster))
    assert_whole(lab, ran)
    assert (answered(lab).total(), ran.results[0].retried) == (80, 1)


def test_submitit_takes_a_batch_a_job_and_keeps_what_came_before_a_crash(lab):
    score = scorer(lab.folder, "raises", plan(lab, n=80))
    executor = submitit.LocalExecutor(lab.folder / "jobs")
    with refuses("job-failed", InputError, samples_logged=49) as raised:
        lab.api.run("h", score, executor=executor, workers=2)
    assert "ValueError" in str(raised.value)
    ran = lab.api.run("h", score, executor=executor, workers=1)
    assert_whole(lab, ran)
    assert (answered(lab).total(), ran.results[0].retried) == (80, 1)
    assert len(list(lab.folder.glob("jobs/*_submitted.pkl"))) == 3
    assert not list(lab.folder.glob("jobs/*_result.pkl"))


def test_a_submitit_job_that_is_killed_is_an_error_and_not_a_hang(lab):
    score = scorer(lab.folder, "killed", plan(lab, n=80))
    executor = submitit.LocalExecutor(lab.folder / "jobs")
    with pytest.raises(submitit.core.utils.UncompletedJobError):
        lab.api.run("h", score, executor=executor, workers=2)
    ran = lab.api.run("h", score, executor=executor, workers=1)
    assert_whole(lab, ran)
    assert (ran.bought, answered(lab).total()) == (40, 89)
