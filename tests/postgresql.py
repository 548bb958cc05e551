"""A throwaway PostgreSQL server and PgBouncer on loopback, for the tests and the benchmarks."""

import contextlib
import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH. None if there is none."""
    on_path = shutil.which("initdb")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(on_path).resolve().parent if on_path else found[-1].parent if found else None


def pgbouncer():
    """The program, which Debian keeps among root's. None if there is none."""
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """Runs within a `with` block. Unless `durable`, it does not wait for the disk."""

    def __init__(self, *, within=None, durable=False):
        self.password = secrets.token_hex(8)
        self.folder = Path(tempfile.mkdtemp(prefix="evalledger-postgresql-", dir=within))
        self.sockets = None if within else self.folder  # Elsewhere the path may be too long for a socket.
        # The server refuses to run as root.
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
        self._durable = durable
        self._numbers = itertools.count(1)
        self._schemas = []
        self._connection = None
        self.port = _free_port()

    def __enter__(self):
        (self.folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self.folder, self._user)
        # By default a password's hash is slow on purpose, and doubles the time that it takes to connect.
        method = "password" if self._durable else "md5"
        self._run(
            *("initdb", "--pgdata=data", "--username=owner", "--pwfile=password", f"--auth={method}"),
            *("--encoding=UTF8", "--no-locale", "--no-sync"),
        )
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                f"unix_socket_directories = '{self.sockets or ''}'\n"
                f"fsync = {'on' if self._durable else 'off'}\n"
            )
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--pgdata=data", "--wait", "--log=log")

    def crash(self):
        """Stops the server with no checkpoint, so that its next start is a recovery."""
        if self._connection:
            self._connection.close()
            self._connection = None
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--pgdata=data", "--wait", "--mode=immediate")

    def url(self, schema="public", user="owner"):
        return (
            f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/postgres"
            f"?options=-csearch_path%3D{schema}"
        )

    def new_store(self):
        """The URL of an empty schema."""
        schema = f"store_{next(self._numbers)}"
        self.execute(f"CREATE SCHEMA {schema}")
        self._schemas.append(schema)
        return self.url(schema)

    @contextlib.contextmanager
    def tidying(self):
        """Drops the stores made within it, since each new connection goes through every table there is."""
        kept = len(self._schemas)
        yield
        while len(self._schemas) > kept:
            self.execute(f"DROP SCHEMA {self._schemas.pop()} CASCADE")

    @contextlib.contextmanager
    def pooled(self, store):
        """The URL of one of `new_store`'s behind a PgBouncer, whose clients take turns at one connection.

        Each transaction finds a clean session, in which the server rounds the numbers that it sends as text.
        """
        port, schema = _free_port(), store.rpartition("%3D")[2]
        self.execute(
            f"CREATE ROLE pooled_{schema} LOGIN PASSWORD '{self.password}' IN ROLE owner;"
            f"ALTER ROLE pooled_{schema} SET search_path = {schema};"
            f"ALTER ROLE pooled_{schema} SET extra_float_digits = -3"
        )
        (self.folder / "users").write_text(f'"pooled_{schema}" "{self.password}"')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = md5\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
            "server_reset_query_always = 1\nquery_wait_timeout = 30\n"
        )
        command = [pgbouncer(), "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, cwd=self.folder, user=self._user) as process:
            try:
                while not _listens(port):
                    assert process.poll() is None, "PgBouncer did not start."
                    time.sleep(0.01)
                yield f"postgresql://pooled_{schema}:{self.password}@127.0.0.1:{port}/postgres"
            finally:
                process.kill()

    def execute(self, statement):
        import psycopg

        if not self._connection:
            self._connection = psycopg.connect(self.url(), autocommit=True)
        self._connection.execute(statement)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [programs() / program, *arguments],
            cwd=self.folder,
            user=self._user,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")
