"""A scan on local Ray nodes of one core each beside a local scan, and the CPU that the scanning process itself takes.

python -m benchmarks.cluster WORK [CASE], with the footage of `benchmarks.speed`.
"""

import os
import secrets
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed import footage
from vidaudit.measure import delegate
from vidaudit.scanning import Options, scan
from vidaudit.workers import Workers, core_count


def timed(title: str, folder: Path, workers: Workers) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        start_s, cpu_s = time.perf_counter(), time.process_time()
        scanned = scan([folder], Options(Path(scratch, "x.csv"), Path(scratch, "x.audit"), device="cpu"), workers)
        took_s, cpu_s = time.perf_counter() - start_s, time.process_time() - cpu_s
        events = scanned.results.events(record.trip for record in scanned.records).height
    hours_an_hour = sum(record.duration_s for record in scanned.records) / cpu_s
    print(f"{title:32}{took_s:6.1f} s, {events} events; this process could keep up {hours_an_hour:,.0f} hours an hour")


def main(work: Path, case: str = "ordinary") -> None:
    os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_AUTH_TOKEN=secrets.token_hex())  # loopback only
    from ray.cluster_utils import Cluster

    from vidaudit.cluster import RayWorkers

    folder = footage(work, case)
    with Workers() as workers:
        timed("Local", folder, workers)
    with Workers() as workers:
        workers.are_many, delegate.PLANNING_SHARE = True, 1
        timed("Local, planned as by many workers", folder, workers)
    node = {"num_cpus": 1, "object_store_memory": 200_000_000, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(True, head_node_args=node | {"include_dashboard": False})
    try:
        for _ in range(core_count() - 1):
            cluster.add_node(**node)
        with RayWorkers(cluster.address) as workers:
            timed("Ray", folder, workers)
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
