import os
import secrets
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from tests.scan.scenes import Scanner, about, film
from vidaudit.measure.extract import SampleTask, extract
from vidaudit.measure.schedule import schedule
from vidaudit.video.index import index_video
from vidaudit.vision.batching import Batcher
from vidaudit.vision.networks import Networks
from vidaudit.vision.store import network_path
from vidaudit.weights import SHIPPED_MODELS
from vidaudit.workers import WorkerLost


def test_a_crash_or_a_hang_costs_only_its_own_task(workers):
    crash, hang = workers.submit(os._exit, 9), workers.submit(time.sleep, 60, timeout_s=0.5)
    assert "crashed" in str(crash.exception())
    assert "hung" in str(hang.exception())
    assert isinstance(workers.submit(int, "x").exception(), WorkerLost)
    assert workers.submit(abs, -1).result() == 1


def test_a_file_that_crashes_its_worker_is_listed_and_tried_again_next_time(scan, tmp_path, monkeypatch):
    film(tmp_path / "trips" / "good.mp4")
    film(tmp_path / "trips" / "bad.mp4", closures=[(1, 4)])
    submit = scan.workers.submit

    def crashing(function, *args, **options):
        if function.__name__ == "_extract_all" and args[0][0].path.name == "bad.mp4":
            return submit(os._exit, 11)
        return submit(function, *args, **options)

    with monkeypatch.context() as patched:
        patched.setattr(scan.workers, "submit", crashing)
        first = scan(tmp_path / "trips")
    assert "crashed" in first.problems()["bad.mp4"]
    assert first.found() == about(("eyes_closed", 3, 6))
    assert scan(tmp_path / "trips").events.height == 2


def test_threads_share_batches_and_each_gets_its_own_answer():
    sizes = []

    def double(batch):
        sizes.append(len(np.unique(batch)))
        time.sleep(0.01)
        return [batch * 2]

    batcher = Batcher(double, 4)
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda n: batcher(np.array([n]))[0].item(), range(40)))
    assert answers == list(range(0, 80, 2))
    assert max(sizes) == 4


def test_batches_across_files_measure_what_single_pictures_do(networks, tmp_path, monkeypatch):
    # Only a GPU's builds are ever batched. The CPU's INT8 takes its scale from the whole batch.
    monkeypatch.setattr("vidaudit.vision.networks.network_path", lambda name, _, m: network_path(name, "cuda", m))
    tasks = []
    for number in range(3):
        path = film(tmp_path / f"{number}.mp4", seconds=3, closures=[(number, number + 1)])
        index = index_video(path)
        (chunk,) = schedule(index)
        tasks.append(SampleTask(path, index, chunk.sparse, chunk.cells))
    single, batched = Networks(SHIPPED_MODELS, "cpu"), Networks(SHIPPED_MODELS, "cpu", batch=3)
    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(lambda task: extract(task, batched), tasks))
    for task, rows in zip(tasks, together, strict=True):
        assert rows == [pytest.approx(row, abs=0.01) for row in extract(task, single)]


def test_a_cluster_of_two_nodes_gives_the_local_results_though_a_worker_is_killed(scan, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps Ray on loopback, on Linux too
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one into the home folder
    cluster_utils = pytest.importorskip("ray.cluster_utils", reason="Ray is in the cluster extra")
    from vidaudit.cluster import RayWorkers

    for number in range(4):
        film(tmp_path / "trips" / f"{number}.mp4", start_s=number / 10)
    (tmp_path / "trips" / "empty.mp4").touch()
    local, killed = scan(tmp_path / "trips"), []

    def kill_a_busy_worker():
        while not killed and not done.wait(0.02):
            for process in psutil.Process().children(recursive=True):
                if any(path.endswith(".mp4") for path in open_files(process)):
                    process.kill()
                    killed.append(process)

    def open_files(process):
        try:
            return [file.path for file in process.open_files()] if "ray::" in process.cmdline()[0] else []
        except (psutil.Error, IndexError):
            return []

    node = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
    cluster, done = (
        cluster_utils.Cluster(True, head_node_args=node | {"include_dashboard": False}),
        threading.Event(),
    )
    try:
        cluster.add_node(**node)
        with RayWorkers(cluster.address) as workers:
            assert workers.jobs == 2
            threading.Thread(target=kill_a_busy_worker).start()
            spread = Scanner(workers, tmp_path)(tmp_path / "trips", results="cluster.audit")
    finally:
        done.set()
        cluster.shutdown()
    assert killed
    assert spread.events.equals(local.events)
    assert spread.problems() == local.problems()


@pytest.mark.parametrize("crashes", [False, True])
def test_many_workers_plan_and_judge_whole_trips_with_the_same_results(scan, tmp_path, monkeypatch, crashes):
    for number in range(2):
        film(tmp_path / "trips" / "van" / f"{number}.mp4", start_s=number / 10)
    local, submit, tasks = scan(tmp_path / "trips"), scan.workers.submit, []

    def watched(function, *args, **options):
        tasks.append(function.__name__)
        doomed = crashes and function.__name__ in ("_in_a_worker", "judged")
        return submit(int, "x") if doomed else submit(function, *args, **options)

    monkeypatch.setattr(scan.workers, "submit", watched)
    monkeypatch.setattr(scan.workers, "are_many", True)
    monkeypatch.setattr("vidaudit.measure.delegate.PLANNING_SHARE", 1)
    assert scan(tmp_path / "trips", results="many.audit").events.equals(local.events)
    assert {"_in_a_worker", "judged"} <= set(tasks)
    assert ("_extract_all" in tasks) == crashes

    tasks.clear()
    monkeypatch.setattr(scan.workers, "are_many", False)
    shutil.rmtree(tmp_path / "many.audit" / "trips")
    assert scan(tmp_path / "trips", results="many.audit").events.equals(local.events)
    assert "_extract_all" not in tasks  # what the workers measured has reached the cache
