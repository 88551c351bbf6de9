"""An Inspect log to a receipt, beside Inspect's own reader of sample summaries.

Inspect itself writes the log, with its built-in mock model, so nothing leaves the machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import ASSAYMARK, race, target

WRITE = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

@solver
def scripted():
    async def solve(state, generate):
        answer = state.target.text if state.sample_id % 3 else "no idea"
        state.output = ModelOutput.from_content("mockllm/model", f"The code is {answer}.")
        state.messages.append(state.output.message)
        return state
    return solve

samples = [
    Sample(f"What is the code in note {n}?", target=f"code-{n}", metadata={"topic": n % 7})
    for n in range(int(sys.argv[2]))
]
eval(Task(samples, solver=scripted(), scorer=includes()), model="mockllm/model",
     log_dir=sys.argv[1], display="none", log_realtime=False, log_buffer=1000)
"""
READ = """
import sys
from inspect_ai.log import read_eval_log_sample_summaries
summaries = read_eval_log_sample_summaries(sys.argv[1])
print(sum(summary.scores["includes"].value == "C" for summary in summaries))
"""


def main() -> bool:
    """Run the benchmark, and tell whether its target was met."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=sys.executable, help="a Python that has inspect-ai")
    parser.add_argument("--samples", type=int, default=5_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse the log")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if not any(folder.glob("*.eval")):
            write = [options.peer, "-c", WRITE, str(folder), str(options.samples)]
            subprocess.run(write, check=True)
        log = str(next(folder.glob("*.eval")))
        read, audit = [options.peer, "-c", READ, log], [*ASSAYMARK, "audit", log, "--json", "-"]
        correct = json.loads(subprocess.check_output(audit))["estimates"][0]["events"]
        if correct != int(subprocess.check_output(read)):
            sys.exit("The two readers disagree on the scores.")
        commands = {"Inspect's summaries reader": read, "assaymark audit --json": audit}
        theirs, ours = race(commands, options.rounds).values()
    ratio = theirs.median / ours.median
    return target(f"{ratio:.2f} times as fast; at least 3", ratio >= 3)


if __name__ == "__main__":
    sys.exit(not main())
