import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import absent

PASSWORD = "s3cret%40word"


@contextmanager
def running_postgresql(first_statements=""):
    """The URL of a server that listens only on a socket in a temporary folder."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if initdb is None:
        absent("PostgreSQL is not installed.")
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), *arguments]
            environment = {**os.environ, "PGPASSWORD": "s3cret@word", "LC_ALL": "C"}
            subprocess.run(command, check=True, capture_output=True, user=user, cwd=folder, env=environment)

        Path(folder, "password").write_text("s3cret@word")
        if user:
            shutil.chown(folder, user)
        run(
            "initdb",
            "data",
            "--username=ann",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "-EUTF8",
            "--no-sync",
        )
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-k {folder} -c listen_addresses=")
        try:
            run("psql", "-h", folder, "-U", "ann", "postgres", "-c", first_statements)
            yield f"postgresql://ann:{PASSWORD}@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
