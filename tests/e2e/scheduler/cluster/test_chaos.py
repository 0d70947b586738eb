"""Jobs arrive while each component is killed at critical points.

Each job must finish exactly once, with a correct result.
"""

import signal

from support.chaos import BATCH_SIZE, Cluster, SingleHostDeployment
from support.load_generator import TIMEOUT_SECONDS
from support.processes import wait_until


def kill_workers(service):
    with service.pause_during_jobs(unused_ops=6000) as running_ids:
        service.traffic.send(BATCH_SIZE)
        service.kill_workers()
    assert service.filter_retried_jobs(running_ids) == running_ids


def kill_node(cluster):
    with cluster.pause_during_jobs() as running_ids:
        cluster.traffic.send(BATCH_SIZE)
        cluster.kill_nodes(1)
    assert cluster.filter_retried_jobs(running_ids)


def kill_nodes_during_commit(cluster):
    with cluster.pause_during_jobs():
        with cluster.pause_during_completion():
            cluster.kill_nodes(2)
        cluster.traffic.send(BATCH_SIZE)
        cluster.start()


def resume_node_after_job_reassignment(cluster):
    """The worker keeps running while its node is suspended, so the node resumes with a result that it must discard."""
    suspended_process = cluster.nodes[0].process
    with cluster.pause_during_jobs() as running_ids:
        suspended_process.send_signal(signal.SIGSTOP)
        cluster.traffic.send(BATCH_SIZE)
    assert cluster.filter_retried_jobs(running_ids)
    suspended_process.send_signal(signal.SIGCONT)
    wait_until(lambda: [node["running"] for node in cluster.list_nodes()] == [0, 0])


def kill_api_process(cluster):
    with cluster.pause_during_jobs():
        cluster.traffic.send(BATCH_SIZE)
        cluster.kill_servers(1)


def kill_api_during_commit(cluster):
    with cluster.pause_during_jobs():
        stored = cluster.traffic.sent
        with cluster.pause_during_submission():
            cluster.kill_servers(2)
        wait_until(lambda: len(cluster.traffic.column("SELECT id FROM jobs")) > stored, TIMEOUT_SECONDS)
        cluster.start()


def kill_database(cluster):
    """Results and new jobs arrive while the database is unavailable."""
    with cluster.pause_during_jobs():
        cluster.postgres.kill()
        cluster.resume_workers()
        cluster.traffic.send(BATCH_SIZE)
        wait_until(lambda: cluster.servers[0].http.get("/readyz").status_code == 503)
        cluster.start()


def kill_database_during_job_commit(cluster):
    with cluster.pause_during_jobs():
        with cluster.pause_during_submission():
            cluster.postgres.kill()
        cluster.start()


def kill_database_during_result_commit(cluster):
    with cluster.pause_during_jobs():
        with cluster.pause_during_completion():
            cluster.postgres.kill()
        cluster.traffic.send(BATCH_SIZE)
        cluster.start()


def kill_all_processes(cluster):
    with cluster.pause_during_jobs() as running_ids:
        cluster.traffic.send(BATCH_SIZE)
        cluster.kill_servers(2)
        cluster.postgres.kill()
        cluster.kill_nodes(2)
        cluster.start()
    assert cluster.filter_retried_jobs(running_ids) == running_ids


def test_cluster_finishes_300_jobs_exactly_once(tmp_path, own_postgres, capfd):
    with Cluster(tmp_path, own_postgres) as cluster:
        cluster.start()
        cluster.install_commit_barriers()
        for inject_fault in (
            kill_workers,
            kill_database,
            kill_node,
            kill_api_process,
            kill_database_during_result_commit,
            resume_node_after_job_reassignment,
            kill_database_during_job_commit,
            kill_nodes_during_commit,
            kill_api_during_commit,
            kill_all_processes,
        ):
            inject_fault(cluster)
            cluster.start()
        assert cluster.traffic.sent == 300
        assert own_postgres.log().count("automatic recovery in progress") == 4
        cluster.traffic.assert_jobs_finished_once_correctly(cluster.servers[0])
    assert "failed inside the server" not in capfd.readouterr().err


def test_single_host_finishes_jobs_exactly_once(tmp_path):
    with SingleHostDeployment(tmp_path, f"sqlite:///{tmp_path}/jobs.db") as machine:
        machine.start()
        kill_workers(machine)
        for terminate in (lambda server: server.stop(signal.SIGKILL), lambda server: server.kill()):
            with machine.pause_during_jobs() as running_ids:
                machine.traffic.send(BATCH_SIZE)
                machine.kill_servers(1, terminate)
                machine.start()
            assert machine.filter_retried_jobs(running_ids) == running_ids
        machine.traffic.assert_jobs_finished_once_correctly(machine.servers[0])
