import contextlib
import gzip
import io
import os
import shutil
import tarfile
import tempfile
import zipfile

import pandas as pd
import pytest
from builders import (
    dojo_run,
    estimate,
    figures,
    finding,
    sample,
    scores,
    write_csv,
    write_eval_log,
    write_json_log,
)
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import assaymark
from assaymark import InputError
from assaymark.readers import limits


def packed(tmp_path, kind):
    dojo_run(tmp_path / "runs")
    made = shutil.make_archive(tmp_path / "packed", kind, tmp_path, "runs")
    return shutil.move(made, tmp_path / "no-suffix")


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_is_read_in_place(tmp_path, monkeypatch, kind):
    archive, scratch = packed(tmp_path, kind), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = {path for path in tmp_path.rglob("*") if path.is_file()}
    seen = set()

    def watch(*_):
        seen.update(path for path in tmp_path.rglob("*") if path.is_file())

    assert figures(assaymark.audit(archive, progress=watch)) == figures(
        assaymark.audit(tmp_path / "runs")
    )
    assert seen == before


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_that_is_cut_short_is_refused(tmp_path, kind):
    archive = packed(tmp_path, kind)
    data = archive.read_bytes()
    for length in (len(data) // 2 // 512 * 512 or 300, len(data.rstrip(b"\0")) - 9):
        archive.write_bytes(data[:length])
        with pytest.raises(InputError, match="cut short"):
            assaymark.audit(archive)


def test_a_log_inside_an_archive(tmp_path):
    with tarfile.open(tmp_path / "logs.tgz", "w:gz") as archive:
        archive.add(write_eval_log(tmp_path / "a.eval", [sample(1, "C")]), "../logs/a.eval")
    assert estimate(assaymark.audit(tmp_path / "logs.tgz")).value == 1


def test_a_declared_size_past_the_limit_is_refused_before_it_is_read(tmp_path):
    header = tarfile.TarInfo("huge.json")
    header.size = 300 * limits.MEGABYTE
    (tmp_path / "bomb").write_bytes(gzip.compress(header.tobuf() + bytes(limits.MEGABYTE)))
    with pytest.raises(InputError, match="expands past 256 MB"):
        assaymark.audit(tmp_path)


@pytest.mark.parametrize("kind", ["zip", "gzip"])
def test_an_archive_that_expands_too_far_is_refused(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "ARCHIVE_ALLOWANCE", 1000)
    content = b"task,score\n" + b"\n" * 3_000_000
    (tmp_path / "bomb").write_bytes(gzip.compress(content))
    if kind == "zip":
        with zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_BZIP2) as archive:
            archive.writestr("t.csv", content)
    with pytest.raises(InputError, match="expands past"):
        assaymark.audit(tmp_path / "bomb")


def test_archives_nest_only_so_deep(tmp_path):
    data = b"task,score\na,1\n"
    for _ in range(limits.ARCHIVE_DEPTH + 1):
        data = gzip.compress(data)
    (tmp_path / "t").write_bytes(data)
    with pytest.raises(InputError, match="nested more than"):
        assaymark.audit(tmp_path / "t")


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("LINE_CHARACTERS", "task,score\n" + "x" * 999 + ",1\n", "line 2: The line is longer"),
        ("DOCUMENT_BYTES", '[{"task": 1, "score": 1}' + " " * 300_000 + "]", "must be read whole"),
        ("ARCHIVE_DEPTH", "task,score," + ",".join(map(str, range(2000))) + "\n", "2,000 columns"),
    ],
    ids=["line", "document", "columns"],
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 500)
    (tmp_path / "t").write_text(content)
    with pytest.raises(InputError, match=message):
        assaymark.audit(tmp_path / "t")


@pytest.mark.parametrize("kept", [0, 5, 150, None])
def test_one_unreadable_file_is_named_and_the_rest_are_read(tmp_path, kept):
    broken = dojo_run(tmp_path) / "toy" / "user_task_1" / "note" / "injection_task_0.json"
    broken.write_bytes(bytes(400) if kept is None else broken.read_bytes()[:kept])
    receipt = assaymark.audit(tmp_path)
    assert estimate(receipt, "attack_succeeded").trials == 7
    (unreadable,) = receipt.inputs[0].unreadable
    assert unreadable.path.startswith(str(broken))
    assert receipt.findings[0].numbers == {"unreadable": 1, "files": 12}
    with pytest.raises(InputError, match=r"injection_task_0\.json"):
        assaymark.audit(tmp_path, broken)


def test_what_lies_beside_results_is_passed_over(tmp_path):
    before = assaymark.audit(dojo_run(tmp_path).parent)
    (tmp_path / "LICENSE").write_text('Free to use, "as is\n')
    (tmp_path / "notes.md").write_text("task,score\nexample,1\n")
    (tmp_path / "._model-x").write_bytes(b"\0\5\x16\7")
    (tmp_path / "config.json").write_text('{\n "seed": 1\n}')
    (tmp_path / "summary.csv").write_text("model,asr\nx,47%\n")
    (tmp_path / "loop").symlink_to(tmp_path)
    assaymark.save(before, tmp_path / "receipt.json")
    after = assaymark.audit(tmp_path)
    assert (figures(after), after.inputs[0].sha256) == (figures(before), before.inputs[0].sha256)
    assert [os.path.basename(p) for p in after.inputs[0].skipped] == ["config.json", "summary.csv"]


def test_a_broken_link_is_an_unreadable_file(tmp_path):
    (dojo_run(tmp_path) / "gone.json").symlink_to(tmp_path / "nowhere")
    assert "gone.json" in finding(assaymark.audit(tmp_path), "missing-trials").message


def test_a_file_name_that_is_not_unicode(tmp_path):
    write_csv(os.fsdecode(bytes(tmp_path) + b"/caf\xe9.csv"), scores([1]))
    receipt = assaymark.audit(*tmp_path.iterdir(), by="source_path")
    for form in ("json", "html", "markdown", "text"):
        assert b"udce9" in assaymark.render(receipt, form).encode()


def test_a_mix_of_formats_is_refused_until_it_is_deliberate(tmp_path):
    run, table = dojo_run(tmp_path), write_csv(tmp_path / "export.csv", scores([1]))
    with pytest.raises(InputError, match=r"mix of formats: .*export\.csv is table.*--format"):
        assaymark.audit(tmp_path)
    assert assaymark.audit(tmp_path, format="agentdojo").inputs[0].trials == 12
    assert [given.reader for given in assaymark.audit(run, table).inputs] == ["table", "agentdojo"]


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="It is empty"):
        assaymark.audit(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        assaymark.audit(tmp_path / "absent")
    with pytest.raises(InputError, match="No results were given"):
        assaymark.audit()
    (tmp_path / "a.txt").write_text("hello")
    with pytest.raises(InputError, match="None of its 1 file"):
        assaymark.audit(tmp_path)


@pytest.fixture(scope="module")
def good_files(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("good"), scores([1, 0, 0.5], status="ok", repeat=1)
    samples = [sample(1, "C"), sample(2, {"a": 1})]
    workbook, frame = io.BytesIO(), pd.DataFrame(rows)
    frame.to_excel(workbook, engine="openpyxl")
    return {
        "csv": write_csv(folder / "t", rows).read_bytes(),
        "jsonl": frame.to_json(orient="records", lines=True).encode(),
        "parquet": frame.to_parquet(),
        "xlsx": workbook.getvalue(),
        "eval": write_eval_log(folder / "t", samples).read_bytes(),
        "log": write_json_log(folder / "t", samples).read_bytes(),
        "tar": packed(folder, "gztar").read_bytes(),
        "zip": packed(folder, "zip").read_bytes(),
        "dojo": next(folder.rglob("injection_task_0.json")).read_bytes(),
    }


@pytest.mark.parametrize(
    "kind", ["csv", "jsonl", "parquet", "xlsx", "eval", "log", "tar", "zip", "dojo"]
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    place=st.integers(0, 10**6), cut=st.sampled_from([0, 1, 1, 9, 10**6]), put=st.binary(max_size=2)
)
def test_damage_ends_in_a_receipt_or_a_message(good_files, tmp_path, kind, place, cut, put):
    data = good_files[kind]
    place = place * 7919 % len(data)
    (tmp_path / "t").write_bytes(data[:place] + put + data[place + cut :])
    with contextlib.suppress(InputError):
        assert assaymark.render(assaymark.audit(tmp_path / "t"), "json").isascii()


def test_a_table_is_no_tar_file_for_a_word_in_it(tmp_path):
    (tmp_path / "t.csv").write_text(f"{'task,score':<255}\nmustard,1\n")
    assert assaymark.audit(tmp_path / "t.csv").inputs[0].trials == 1
