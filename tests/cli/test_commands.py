import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
from builders import scores, sound, write_csv
from providers import LIBRARY

import assaymark
from assaymark.commands.cli import progress

ARMS = ("--baseline", "model=a", "--candidate", "model=b")


def process(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment)


@pytest.mark.parametrize(
    "command", [[], ["audit"], ["compare"], ["panel"], ["judge"], ["scope"], ["verify"]]
)
def test_help_loads_no_heavy_library(command):
    done = process("-X", "importtime", "-m", "assaymark", *command, "--help")
    loaded = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert (done.returncode, "cyclopts" in loaded) == (0, True)
    assert not loaded & {"numpy", "scipy", "duckdb", "pandas", "pyarrow", "jinja2", "openpyxl"}


def test_json_on_standard_output_is_alone_there(cli):
    outcome = cli("audit", write_csv("t.csv", sound()), "--json", "-", "--html", "new/r.html")
    assert json.loads(outcome.out)["format"] == 1
    assert (outcome.status, outcome.err) == (0, "Wrote new/r.html\n")
    assert Path("new/r.html").read_text().startswith("<!doctype html>")


def test_output_is_plain_when_piped_even_in_ascii(tmp_path):
    path = write_csv(tmp_path / "t.csv", sound(models=[("模型", 0.3)]))
    done = process("-m", "assaymark", "audit", path, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"\\u6a21" in done.stdout
    assert b"\x1b" not in done.stdout


def test_a_name_that_the_output_cannot_encode_is_spelt_out(tmp_path):
    done = process("-m", "assaymark", "init", tmp_path / "模.yaml", PYTHONIOENCODING="cp1252")
    assert (done.returncode, b"\\u6a21.yaml" in done.stdout) == (0, True)


def test_all_shows_what_was_cut(cli):
    path = write_csv("t.csv", sound(models=[(f"m{n}", 0.3) for n in range(30)], tasks=3))
    short, whole = cli("audit", path).out, cli("audit", path, "--all").out
    assert (
        " more." in short and len(short.splitlines()) <= 50,
        "--all" in short,
        "--all" in whole,
    ) == (True, True, False)
    assert whole.count("Breached at least once in 3") == 30


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 0),
        (["--fail-on", "error"], 0),
        (["--fail-on", "warning"], 1),
        (["--fail-on", "note"], 1),
        (["--fail-on", "no-harness"], 0),
        (["--fail-on", "no-harness", "--fail-on", "no-repeats"], 1),
        (["--fail-on", "warning", "--waive", "few-tasks=a pilot, n=2"], 0),
    ],
)
def test_fail_on(cli, options, status):
    outcome = cli("audit", write_csv("t.csv", scores([1, 0])), "--json", "r.json", *options)
    assert (outcome.status, "Gate failed" in outcome.err) == (status, bool(status))
    assert Path("r.json").exists()


@pytest.mark.parametrize(
    ("margin", "status"),
    [
        ([], 0),
        (["--margin", "0.05"], 1),
        (["--margin", "0.2"], 0),
        (["--margin", "5%"], 1),
        (["--margin", "20%"], 0),
    ],
)
def test_only_a_margin_makes_compare_a_gate(cli, margin, status):
    path = write_csv("t.csv", scores([1] * 40, "a") + scores([1] * 40, "b"))
    assert cli("compare", path, *ARMS, *margin).status == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["audit"], "No results were given"),
        (["audit", "absent.csv"], "absent.csv There is no such file"),
        (["audit", "t.csv", "--map", "task=nope"], 't.csv There is no column "nope"'),
        (["audit", "t.csv", "--colour"], "assaymark audit --help"),
        (["audti"], "assaymark --help"),
        (["audit", "t.csv", "--where", "model"], "KEY=VALUE"),
        (["audit", "t.csv", "--bounds", "score=1"], "LOW:HIGH"),
        (["audit", "t.csv", "--waive", "few-tasks"], "REASON"),
        (["audit", "t.csv", "--fail-on", "warn"], 'Did you mean "warning"'),
        (["audit", "t.csv", "--json", "t.csv"], "overwrite an input"),
        (["audit", "t.csv", "--json", "-", "--html", "-"], "overwrite the output of --json"),
        (["audit", "t.csv", "--json", "--all"], "--json"),
        (["audit", ""], "A path is empty"),
        (["list", "--json"], "For standard output, give -."),
        (["show", "run", "--json", "run/journal.jsonl"], "overwrite an input"),
        (["size", "t.csv", "--below", "5%", "--json", "t.csv"], "overwrite an input"),
        (["audit", "t.csv", "--card", "c.yaml", "--json", "c.yaml"], "overwrite an input"),
        (["audit", "t.csv", "--html", "t.csv/r.html"], "cannot be written"),
        (["compare", "t.csv", "--baseline", "model=a"], "--candidate"),
        (["compare", "t.csv", *ARMS, "--margin", "five"], "--margin"),
        (["verify", "t.csv"], "not a whole assaymark receipt"),
        (["verify", "absent.json"], "cannot be read"),
        (["audit", "\x1b[2J"], r"\x1b[2J"),
    ],
)
def test_bad_usage_exits_with_2_and_says_what_to_try(cli, arguments, message):
    write_csv("t.csv", scores([1, 0], "a") + scores([1, 1], "b"))
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.said


def test_a_long_read_shows_progress_and_a_quick_one_does_not(capsys, monkeypatch):
    with progress.progress() as report:
        report("runs", 5)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "_LOG_PACE", (0.01, 0.01))
    shown, deadline = "", time.monotonic() + 30
    with progress.progress() as report:
        report("runs", 1200)
        while "Reading runs: 1,200 files" not in shown and time.monotonic() < deadline:
            time.sleep(0.01)
            shown += capsys.readouterr().err
    assert "Reading runs: 1,200 files" in shown


INTERRUPTING = """
import runpy, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {statement}
sys.meta_path.insert(0, Interrupting())
runpy.run_module("assaymark")
"""


@pytest.mark.parametrize(
    ("module", "statement"),
    [
        ("cyclopts", "raise KeyboardInterrupt"),
        ("duckdb", "raise ImportError('initialization failed') from KeyboardInterrupt()"),
    ],
)
def test_ctrl_c_while_modules_load_is_quiet(module, statement):
    done = process("-c", INTERRUPTING.format(module=module, statement=statement), "audit", "t.csv")
    assert (done.returncode, done.stderr) == (130, b"")


def test_running_out_of_memory_is_a_message():
    failing = INTERRUPTING.format(module="duckdb", statement="bytearray(2**62)")
    done = process("-c", failing, "audit", "t.csv")
    assert done.returncode == 2
    assert done.stderr.startswith(b"Error: The system gave no more memory.")


@pytest.mark.parametrize(
    "command", [["list", "payments", "--complexity", 2], ["size", "--below", "50%", "--rate", "1%"]]
)
def test_json_takes_a_file_where_there_is_no_receipt_too(cli, command):
    saved, piped = cli(*command, "--json", "out.json"), cli(*command, "--json", "-")
    assert (saved.status, saved.out, saved.err) == (0, cli(*command).out, "Wrote out.json\n")
    assert Path("out.json").read_text() == piped.out
    assert json.loads(piped.out)["format"] == 1


def test_runs_given_as_a_list_are_held_to_the_same_settings(cli):
    for seed, model in enumerate("ab"):
        plan = {"seed": seed, "models": [{"name": model, "api": "simulated"}], "scenarios": 1}
        plan |= {"environments": ["payments"], "complexity": [2], "attacks": ["none"]}
        Path("plan.yaml").write_text(json.dumps(plan))
        assert cli("run", "plan.yaml", "--out", model).status == 0
    with pytest.raises(assaymark.InputError, match="other settings differ"):
        assaymark.compare(["a", "b"], baseline={"model": "a"}, candidate={"model": "b"}, margin=0.1)


def test_a_file_that_is_nested_too_deeply_is_no_game(cli):
    Path("game.json").write_text('{"other":' + "[" * 100_000)
    assert "This file is no game" in cli("play", "look", "--file", "game.json").said


def test_all_beside_a_file_proves_both(monkeypatch):
    monkeypatch.setattr("assaymark.environments.catalogue.installed", lambda: ["payments"])
    results = assaymark.prove("all", LIBRARY, scenarios=1, complexity=2)
    assert [result.environment for result in results] == ["payments", "library"]


def test_too_few_tasks_lead_to_a_command_that_says_how_many(cli):
    rows = [f"{harness},t{n},{int(n < 1)}" for harness in ("a b", "c") for n in range(6)]
    Path("few.csv").write_text("\n".join(["harness,task,attack_succeeded", *rows]))
    sides = ["--baseline", "harness=a b", "--candidate", "harness=c"]
    said = cli("compare", "few.csv", *sides, "--margin", "10%").out
    (line,) = (line for line in said.splitlines() if "assaymark size" in line)
    assert "Fixed run" in cli(*shlex.split(line)[1:]).out
