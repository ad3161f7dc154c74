"""Whatever was saved opens, at any size. An archive that misstates its size does not."""

import io
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine.io import files
from gcnn_engine.io.files import File
from gcnn_engine.training import SavedRun, Trainer, load_run, train_into, zip_run
from gcnn_engine.training.runs import checkpoints
from tests.engine.training.runs.old_runs import FOLDER, READINGS, SETTINGS, table_task

LIMIT = 20_000
WIDE = replace(SETTINGS, architecture="GC8-FC256", epochs=1)


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", LIMIT)
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", LIMIT)


def archive(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", compression) as made:
        for name, data in members.items():
            made.writestr(name, data)
    return stream.getvalue()


def with_checkpoint(data, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(FOLDER / "classes.zip") as run:
        members = {name: run.read(name) for name in run.namelist()}
    return File("run.zip", archive(members | {"checkpoint.npz": data}, compression))


@pytest.mark.slow
def test_a_run_past_the_limit_on_files_opens_in_every_form(tmp_path, low_limits):
    task, folder = table_task(), tmp_path / "run"
    run = train_into(folder, task, WIDE)
    assert (folder / "checkpoint.npz").stat().st_size > 10 * LIMIT
    (tmp_path / "stored.zip").write_bytes(stored := zip_run(run))
    deflated = shutil.make_archive(tmp_path / "deflated", "zip", tmp_path, "run")
    for source in (folder, tmp_path / "stored.zip", deflated, File("upload.zip", stored)):
        assert load_run(source).probabilities(READINGS).equals(run.probabilities(READINGS))
    longer = train_into(folder, task, replace(WIDE, epochs=2), resume=True)
    assert longer.metrics["step"] == 2 * run.metrics["step"]


def test_an_archive_that_unpacks_out_of_proportion_is_refused_unread(low_limits, monkeypatch):
    zeros = {"index.npy": bytes(100 * LIMIT)}
    opened, open_member = [], zipfile.ZipFile.open
    outer = with_checkpoint(archive(zeros), zipfile.ZIP_DEFLATED)
    inner = with_checkpoint(archive(zeros, zipfile.ZIP_DEFLATED))

    def spy(self, name, *args, **options):
        opened.append(self.getinfo(name).file_size)
        return open_member(self, name, *args, **options)

    monkeypatch.setattr(zipfile.ZipFile, "open", spy)
    for source in (outer, inner):
        with pytest.raises(ge.InputError, match="unpacks to more than"):
            load_run(source)
    assert max(opened) < LIMIT


@pytest.mark.parametrize("length", [10**6, 10**15])
def test_an_array_longer_than_its_file_is_refused(length):
    header = {"descr": "|u1", "fortran_order": False, "shape": (length,)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    with pytest.raises(ge.InputError, match=r"Cannot read checkpoint\.npz"):
        load_run(with_checkpoint(archive({"index.npy": stream.getvalue()})))


def test_a_missing_run_or_part_is_named(tmp_path):
    for source in (tmp_path, tmp_path / "none.zip"):
        with pytest.raises(ge.InputError, match=r"Cannot open .*(run\.json|none\.zip)"):
            load_run(source)


@pytest.mark.slow
def test_checkpoints_are_written_from_the_trainers_own_weights(tmp_path, monkeypatch):
    places = []

    def write_run(run, *_):
        places.append(run.state["model"]["layers.dense1.weight"])

    monkeypatch.setattr(checkpoints, "write_run", write_run)
    train_into(tmp_path, table_task(), WIDE)
    assert len(places) > 1
    assert len({weights.data_ptr() for weights in places}) == 1


def test_a_saved_run_does_not_change_as_training_goes_on():
    trainer = Trainer(table_task(), WIDE)
    run = SavedRun.of(trainer, trainer.fit())
    before = zip_run(run)
    trainer.train_step()
    then = load_run(File("run.zip", before)).state
    for part in (lambda s: s["model"], lambda s: s["early_stopping"]["best"]):
        torch.testing.assert_close(part(run.state), part(then), rtol=0, atol=0)
