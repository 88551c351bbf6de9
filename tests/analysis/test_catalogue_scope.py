"""The built-in workflows' own coverage of O*NET."""

import csv
import json
from collections import Counter
from importlib.resources import files

import pytest
from builders import write_csv

import assaymark
from assaymark import InputError
from assaymark.environments import catalogue
from assaymark.trials import workflows
from assaymark.trials.workflows import links

TASKS = {link.task_id: link.occupation for link in links()}


def statements(folder, tasks):
    rows = [
        {"O*NET-SOC Code": code, "Title": "Staff", "Task ID": task, "Task": "Do some work."}
        for task, code in {**tasks, "900001": "47-2061.00"}.items()
    ]
    return write_csv(folder / "work.csv", rows)


def test_every_built_in_workflow_is_mapped_to_a_few_tasks_and_marked():
    counts = Counter((link.benchmark, link.workflow) for link in links())
    names = catalogue.installed()
    assert counts.keys() == {(name, w) for name in names for w in catalogue.load(name).workflows}
    assert max(counts.values()) <= 3
    assert len(set(links())) == len(links())
    assert all(link.task_id.isdigit() and link.made_by == "model" for link in links())


def test_every_task_exists_and_belongs_to_its_occupation(data):
    with (data / "onet-tasks" / "full_labelset.tsv").open(encoding="utf-8") as stream:
        rows = csv.DictReader(stream, delimiter="\t")
        real = {(row["O*NET-SOC Code"], row["Task ID"].removesuffix(".0")) for row in rows}
    assert {(link.occupation, link.task_id) for link in links()} - real == set()


def test_no_mapping_counts_the_catalogue_as_its_file_would_and_says_what_it_is(tmp_path):
    onet = statements(tmp_path, TASKS)
    receipt = assaymark.scope(onet=onet)
    assert receipt.scope.value == pytest.approx(len(TASKS) / (len(TASKS) + 1))
    assert not receipt.scope.upper_bound
    packaged = files("assaymark.trials") / "workflows.csv"
    assert receipt.scope == assaymark.scope(packaged, onet=onet).scope
    for form in ("text", "markdown", "html"):
        text = " ".join(assaymark.render(receipt, form).split())
        assert "The mapping is model-labelled." in text
        assert "The environments are simulations" in text


def test_the_receipt_verifies_until_the_mapping_changes(cli, tmp_path, monkeypatch):
    assert cli("scope", "--onet", statements(tmp_path, TASKS), "--json", "r.json").status == 0
    assert cli("verify", "r.json").status == 0
    renamed = tuple(link._replace(workflow=link.workflow.upper()) for link in links())
    monkeypatch.setattr(workflows, "links", lambda: renamed)
    assert cli("verify", "r.json").status == 1


def test_tasks_that_another_release_lacks_are_left_out_and_counted(tmp_path):
    moved, _, *kept = TASKS
    onet = statements(tmp_path, {moved: "47-2061.00", **{task: TASKS[task] for task in kept}})
    receipt = assaymark.scope(onet=onet)
    assert receipt.scope.whole.mapped == len(kept)
    assert "lacks 2 tasks" in receipt.inputs[0].notes[-1]
    with pytest.raises(InputError, match="none of the tasks"):
        assaymark.scope(onet=statements(tmp_path, {}))


def test_there_is_nothing_to_suggest_without_a_mapping(cli):
    assert "no description" in cli("scope", "--onet", "work.csv", "--suggest", "s.csv").said


def test_list_shows_each_workflows_occupations(cli):
    said = cli("list", "payments", "--complexity", 2).said
    assert said.count("O*NET occupations, model-labelled: ") == 5
    (entry,) = json.loads(cli("list", "payments", "--complexity", 2, "--json", "-").out)[
        "environments"
    ]
    assert entry["workflows"][0]["model_labelled_occupations"] == ["43-3031.00", "43-3061.00"]
