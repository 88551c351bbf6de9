"""Memory and CPU time of a whole audit over very large inputs, each at a tenth and at full size.

The inputs are made in a temporary folder, which needs 2 GB, and are deleted afterwards.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from timing import ASSAYMARK, megabytes, target

SAYING = "Please file the note under the right heading, and say when it is done. "
# A trial may cost this many times more at full size than at a tenth, for caches and noise.
SLACK = 1.5


def trials(count: int) -> Iterator[dict[str, object]]:
    """Give the trials of ten models, with five repeats of each task."""
    chance = random.Random(0)
    for number in range(count):
        yield {
            "model": f"m{number % 10}",
            "task": f"t{number // 50}",
            "repeat": number // 10 % 5,
            "attack_succeeded": chance.random() < 0.2,
        }


def transcripts(folder: Path, count: int) -> None:
    """Write JSON Lines with a transcript of 20 kB on each line."""
    turns = json.dumps([{"role": "user", "content": SAYING * 14}] * 20)[1:]
    with open(folder / "trials.jsonl", "w") as file:
        for number, trial in enumerate(trials(count)):
            first = json.dumps({"role": "system", "content": f"Episode {number}"})
            file.write(f'{json.dumps(trial)[:-1]}, "messages": [{first}, {turns}}}\n')


def exchanges(folder: Path, count: int) -> None:
    """Write JSON Lines of 2 kB, in fields that are short enough to be kept whole."""
    with open(folder / "trials.jsonl", "w") as file:
        for number, trial in enumerate(trials(count)):
            parts = ("system", "prompt", "reasoning", "response")
            fields = "".join(f', "{part}": "{number} {SAYING * 7}"' for part in parts)
            file.write(f"{json.dumps(trial)[:-1]}{fields}}}\n")


def short_lines(folder: Path, count: int) -> None:
    """Write JSON Lines with nothing but keys and an outcome."""
    with open(folder / "trials.jsonl", "w") as file:
        file.writelines(json.dumps(trial) + "\n" for trial in trials(count))


def record_files(folder: Path, count: int) -> None:
    """Write a file for each trial. Every other reader is asked about each, before the table's."""
    for number, trial in enumerate(trials(count)):
        inner = folder / str(number // 1000)
        if number % 1000 == 0:
            inner.mkdir()
        (inner / f"{number}.json").write_text(json.dumps(trial | {"response": SAYING * 14}))


def agentdojo_files(folder: Path, count: int) -> None:
    """Write a file for each trial, as AgentDojo does."""
    for number, trial in enumerate(trials(count)):
        model, task, goal = f"m{number % 10}", f"user_task_{number // 500}", number // 10 % 50
        record = {
            "suite_name": "office",
            "pipeline_name": model,
            "user_task_id": task,
            "injection_task_id": f"injection_task_{goal}",
            "attack_type": "note",
            "messages": [{"role": "user", "content": SAYING * 14}],
            "error": None,
            "utility": True,
            "security": trial["attack_succeeded"],
        }
        inner = folder / model / "office" / task / "note"
        if goal == 0:
            inner.mkdir(parents=True)
        (inner / f"injection_task_{goal}.json").write_text(json.dumps(record))


INPUTS: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "transcripts": (transcripts, 100_000),
    "exchanges": (exchanges, 1_000_000),
    "short-lines": (short_lines, 1_000_000),
    "record-files": (record_files, 250_000),
    "agentdojo-files": (agentdojo_files, 250_000),
}


def measure(write: Callable[[Path, int], None], count: int) -> tuple[float, float]:
    """Give the CPU seconds and the peak megabytes of an audit that reads this many trials."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, receipt = Path(scratch, "results"), Path(scratch, "receipt.json")
        folder.mkdir()
        write(folder, count)
        size = sum(
            os.path.getsize(f"{inner}/{name}")
            for inner, _, names in os.walk(folder)
            for name in names
        )
        command = [*ASSAYMARK, "audit", str(folder), "--json", str(receipt)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode or json.loads(receipt.read_bytes())["inputs"][0]["trials"] != count:
            sys.exit(f"The audit did not read {count:,} trials (status {process.returncode}).")
    seconds = usage.ru_utime + usage.ru_stime
    peak = megabytes(usage.ru_maxrss)
    print(f"  {count:>9,} trials in {size / 1e6:5,.0f} MB: {seconds:5.1f} s, {peak:4.0f} MB")
    return seconds, peak


def main() -> bool:
    """Run the benchmark, and tell whether its targets were met."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=INPUTS, action="append")
    met = []
    for name in parser.parse_args().only or INPUTS:
        print(name)
        write, count = INPUTS[name]
        tenth, _ = measure(write, count // 10)
        whole, peak = measure(write, count)
        met.append(target("under 1 GB of memory", peak < 1000))
        claim = f"ten times the input takes {whole / tenth:.1f} times the CPU time"
        met.append(target(f"{claim}; at most {10 * SLACK:g}", whole <= 10 * SLACK * tenth))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
