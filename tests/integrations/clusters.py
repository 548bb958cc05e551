"""Real Dask and Ray clusters that listen on loopback only, and ask nothing of any other host."""

import contextlib
import ipaddress
import os
import tempfile
from unittest import mock

import psutil

LOOPBACK = "127.0.0.1"


@contextlib.contextmanager
def dask_client(folder):
    import distributed

    # Dask finds its own address by a route to a public host, unless it is given one. Its scheduler serves
    # HTTP even with no dashboard, on the scheduler's own host.
    with (
        distributed.LocalCluster(
            host=LOOPBACK,
            protocol="tcp://",
            n_workers=2,
            threads_per_worker=2,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            local_directory=str(folder),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@contextlib.contextmanager
def ray_cluster():
    settings = {
        "RAY_USAGE_STATS_ENABLED": "0",
        # On any system this keeps Ray on loopback, and from seeking its address by a route to a public host.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    with mock.patch.dict(os.environ, settings), tempfile.TemporaryDirectory(prefix="ray") as folder:
        import ray
        from ray._private import node, ray_constants

        assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before its settings were made."
        # Even with the dashboard and the usage statistics off, the dashboard's process starts, and asks the
        # clouds' metadata addresses where it is. No setting stops that, so the process is left out.
        with mock.patch.object(node.Node, "start_api_server"):
            ray.init(
                address="local",
                num_cpus=2,
                num_gpus=0,
                resources={"TPU": 0},  # If it found one, it would ask Google's metadata address for its kind.
                include_dashboard=False,
                object_store_memory=100_000_000,
                _node_ip_address=LOOPBACK,
                _temp_dir=folder,
            )
        try:
            yield ray
        finally:
            ray.shutdown()


def addresses():
    """The hosts at either end of each socket that this process and its descendants have open."""
    found = set()
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in process.net_connections():
                found |= {ipaddress.ip_address(end.ip) for end in (each.laddr, each.raddr) if end}
    return {getattr(address, "ipv4_mapped", None) or address for address in found}
