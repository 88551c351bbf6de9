"""A real Dask cluster on loopback."""

import json
import os
import subprocess
import sys
import time

KEY = "sk-only-the-workers-know-this"


class DaskCluster:
    """A scheduler and its workers, each a process. Only the workers have the key."""

    def __init__(self, folder, python=sys.executable):
        self._python = python
        self._file, self._processes, self.workers = folder / "scheduler.json", [], []
        self._start("scheduler", {}, "--port", "0")
        self.add_worker()
        self.add_worker()
        while not (self._file.exists() and self._file.read_text().endswith("}")):
            assert self._processes[0].poll() is None
            time.sleep(0.05)
        self.options = ["--scheduler", json.loads(self._file.read_text())["address"]]

    def add_worker(self):
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", str(self._file.parent))
        self.workers.append(self._start("worker", {"WORKERS_KEY": KEY}, *options))

    def stop(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, role, variables, *options):
        command = [self._python, "-m", "dask", role, "--scheduler-file", self._file, *options]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._processes.append(subprocess.Popen(command, env=os.environ | variables, **quiet))
        return self._processes[-1]
