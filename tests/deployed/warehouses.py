"""A dbt project on a real DuckDB file, or on a PostgreSQL server that is started for the test."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.deployed.tools import environment, run

_DUCKDB = """
import duckdb, json, sys
print(json.dumps(duckdb.connect("warehouse.duckdb").execute(open(sys.argv[1]).read()).fetchall(), default=str))
"""


@contextmanager
def postgres_server():
    """Gives its folder of programs and its port. It refuses to run as root."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or Path(shutil.which("initdb")).parent
    user = "postgres" if os.geteuid() == 0 else None
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)

        def call(program, *arguments):
            subprocess.run([programs / program, "-D", data, *arguments], user=user, cwd=data, check=True, timeout=120)

        call("initdb", "--auth=trust", "--username=dbt", "--encoding=UTF8", "--locale=C", "--no-sync")
        settings = f"-c listen_addresses=127.0.0.1 -c port={port} -c unix_socket_directories= -c fsync=off"
        call("pg_ctl", "--wait", "--log", f"{data}/log", "--options", settings, "start")
        try:
            yield programs, port
        finally:
            call("pg_ctl", "--wait", "--mode=immediate", "stop")


class RealProject:
    def __init__(self, folder, tools, server=None):
        self.folder, self._tools, self._server = folder, tools, server
        output = {"type": "duckdb", "path": "warehouse.duckdb"}
        if server:
            login = {"user": "dbt", "password": "", "dbname": "postgres"}
            output = {"type": "postgres", "host": "127.0.0.1", "port": server[1], **login}
        profile = {"target": "prod", "outputs": {"prod": output | {"schema": "analytics"}}}
        self.write({"profiles.yml": json.dumps({"shop": profile})})

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def dbt(self, *arguments, fails=False):
        command = [self._tools / "dbt", *arguments]
        done = subprocess.run(command, cwd=self.folder, env=environment(), capture_output=True, text=True, timeout=600)
        assert done.returncode == fails, done.stdout + done.stderr

    def build(self):
        self.dbt("build")
        self.dbt("docs", "generate", "--no-compile")

    def sql(self, script):
        """The rows of its last statement, as text."""
        self.write({"script.sql": script})
        if not self._server:
            rows = json.loads(run(self._tools / "python", "-c", _DUCKDB, "script.sql", cwd=self.folder))
            return [tuple(map(str, row)) for row in rows]
        programs, port = self._server
        options = ("-XAtq", "-v", "ON_ERROR_STOP=1", "-h", "127.0.0.1", "-p", str(port), "-U", "dbt", "postgres")
        printed = run(programs / "psql", "-f", "script.sql", *options, cwd=self.folder)
        return [tuple(line.split("|")) for line in printed.splitlines()]

    def everything(self):
        """Each row of each stored table, as the table's name and the row's text."""
        tables = self.sql(
            "select table_schema, table_name from information_schema.tables "
            "where table_type = 'BASE TABLE' and table_schema not in ('pg_catalog', 'information_schema')"
        )
        selects = (
            f"""select '{schema}.{name}', cast(t as text) from "{schema}"."{name}" as t""" for schema, name in tables
        )
        return sorted(self.sql(" union all ".join(selects)))
