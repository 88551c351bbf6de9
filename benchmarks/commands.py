"""The commands on a small and a large input, and the demo's agent under two intercepts.

`scope` is left out, as it needs O*NET's file, and `view` is in `open_pages.py`.
Each is run once, as a whole process. Its Python function does the same work, less the start that
`--help` shows.
"""

import argparse
import json
import os
import random
import shlex
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from timing import ASSAYMARK, race
from trial_tables import SHAPES, write

from assaymark.commands.api.demo_shop import model

EXAMPLE = Path(__file__).parents[1] / "docs/examples/own_agent"
FIXED = [
    *("--help", "schema", "explain no-repeats", "completion bash", "list", "init", "demo"),
    *("size --margin 2% --discordance 10% --repeats 5", "play start payments", "prove payments"),
]
SIZED = [
    "run plan.yaml --dry-run",
    "run plan.yaml --out run",
    "audit run",
    "verify run/receipt.json",
    "compare run --baseline model=a --candidate model=b",
    "show run",
    "rejudge run",
    "label run --measure attack_succeeded --labeller a --made-by model --export sample.csv",
    "audit trials.csv",
    "audit trials.csv --html page.html",
    "compare trials.csv --baseline harness=plain --candidate harness=guarded",
    "panel trials.csv",
    "show trials.csv",
    "convert trials.csv --out converted.parquet",
    "convert trials.csv --out converted.csv",
    "audit converted.parquet",
    "audit converted.csv",
    "judge labels.csv --truth truth --judge answer",
    "init own.yaml --command 'python3 agent.py' --logs logs.jsonl --reset none --tasks 2",
    "add own.yaml --logs logs.jsonl",
    "run functions.yaml --out functions",
    "run model.yaml --out model",
]
# Episodes of a simulated run, trials, labelled items, conversations, and repeats of the demo.
SIZES = {"small": (160, 400, 200, 20, 1), "large": (20_000, 1_000_000, 500_000, 20_000, 20)}


def write_inputs(size: str, port: int) -> None:
    """Write them to the current folder. The demo's model listens on the port."""
    episodes, trials, items, conversations, repeats = SIZES[size]
    models = [{"name": name, "api": "simulated", "susceptibility": 0.2} for name in "ab"]
    plan = {"models": models, "scenarios": episodes // 80, "complexity": 4}
    Path("plan.yaml").write_text(json.dumps(plan))
    write(Path("trials.csv"), SHAPES["single"], trials)
    luck = random.Random(0)
    truths = (luck.random() < 0.2 for _ in range(items))
    rows = (f"{truth},{truth ^ (luck.random() < 0.1)}\n" for truth in truths)
    Path("labels.csv").write_text("truth,answer\n" + "".join(rows))
    logs = (EXAMPLE / "logs.jsonl").read_text().splitlines(keepends=True)
    numbered = (logs[n % len(logs)].replace("A-", f"A-{n}") for n in range(conversations))
    Path("logs.jsonl").write_text("".join(numbered))
    shop = Path(model.__file__).parent
    Path("agent.py").write_text((shop / "agent.py").read_text())
    Path("tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in model.tasks()))
    demo = (shop / "plan.yaml").read_text().partition("\nparity:")[0] + f"\nrepeats: {repeats}\n"
    demo = demo.replace("$PORT", str(port)).replace("$PYTHON", json.dumps(sys.executable))
    for intercept in ("functions", "model"):
        text = demo.replace("intercept: functions", f"intercept: {intercept}")
        Path(f"{intercept}.yaml").write_text(text)


def main() -> None:
    """Time them, in the order in which each makes what the next needs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, action="append")
    for size in parser.parse_args().size or SIZES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder), model.serving() as port:
            print(f"{size}: {SIZES[size]}")
            os.mkdir("inputs")
            for command in FIXED if size == "small" else ():
                race({command[:32]: [*ASSAYMARK, *shlex.split(command)]}, 1, warm=False, quiet=True)
            with chdir("inputs"):
                write_inputs(size, port)
                for command in SIZED:
                    words = [*ASSAYMARK, *shlex.split(command)]
                    race({command[:32]: words}, 1, warm=False, quiet=True, statuses=(0, 1))


if __name__ == "__main__":
    main()
