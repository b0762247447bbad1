"""A real Dask cluster on the loopback interface."""

import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import candorseq
from candorseq.parallel import Workers
from candorseq.simulate import simulate_experiment
from candorseq.stan import toolchain


def test_a_cluster_that_loses_a_worker_writes_the_same_results(tmp_path):
    sim = simulate_experiment(2000, 3)

    def fit(name, **where):
        candorseq.fit(sim.counts, sim.samples, out=tmp_path / name, **sim.options, **where)
        return (tmp_path / name / "results.tsv").read_bytes()

    local = fit("local", jobs=2)
    size = {"n_workers": 2, "threads_per_worker": 1}
    with (
        LocalCluster(**size, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor(1) as background,
    ):
        processes = client.run(os.getpid)
        running = background.submit(fit, "cluster", scheduler=cluster.scheduler_address)
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            assert not running.done()
            time.sleep(0.02)
        os.kill(processes[busy[0]], signal.SIGKILL)
        assert running.result(timeout=300) == local


@pytest.mark.skipif(not toolchain.available(), reason=toolchain.HOW_TO_GET)
def test_stan_on_a_cluster_writes_the_same_results(tmp_path):
    sim = simulate_experiment(40, 3)
    options = {"engine": "stan", "genes": ["gene1", "gene2"], **sim.options}
    candorseq.fit(sim.counts, sim.samples, out=tmp_path / "local", **options)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        where = {"out": tmp_path / "cluster", "scheduler": cluster.scheduler_address}
        run = candorseq.fit(sim.counts, sim.samples, **options, **where)
    assert run.posterior["divergences"].notna().tolist() == [True, True]
    local, remote = (tmp_path / name / "results.tsv" for name in ("local", "cluster"))
    assert remote.read_bytes() == local.read_bytes()


def test_a_missing_scheduler_is_named():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        workers = Workers(scheduler=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")
        with pytest.raises(candorseq.InputError, match="No Dask scheduler"):
            list(workers.map(abs, [1]))
