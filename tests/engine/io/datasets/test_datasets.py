import gzip
import hashlib
import io
import pickle
import re
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.progress import Cancelled, listen
from gcnn_engine.io import datasets
from gcnn_engine.io.datasets import catalogue, citations, fetch, posts

ARCHIVE = "20newsgroups/20news-bydate.tar.gz"


def packed(texts):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in texts:
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return buffer.getvalue()


POSTS = [
    ("20news-bydate-train/sci.space/2", b"From: a\n\nCaf\xe9 in orbit"),
    ("20news-bydate-test/rec.autos/3", b"From: b\n\n> quoted\nA wheel\n--\nb"),
    ("20news-bydate-train/rec.autos/1", b"From: c\n\nAn engine"),
]
ORIGINAL, REPACKED = packed(POSTS), packed(POSTS[::-1])


def idx(*shape):
    header = bytes([0, 0, 8, len(shape)]) + np.array(shape, ">i4").tobytes()
    return gzip.compress(header + bytes(i % 256 for i in range(np.prod(shape))))


DIGITS = {
    f"mnist/{split}-{kind}-ubyte.gz": idx(count, *shape)
    for split, count in (("train", 3), ("t10k", 2))
    for kind, shape in (("images-idx3", (28, 28)), ("labels-idx1", ()))
}


def put(folder, files):
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server in place of every real address, with small files of known checksums."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_error(self, *_):
            pass

        def do_GET(self):
            match server.faults.pop() if server.faults else None:
                case "busy":
                    self.send_error(503)
                case "cut off":
                    self.send_response(200)
                    self.send_header("Content-Length", str(len(ORIGINAL)))
                    self.end_headers()
                    self.wfile.write(ORIGINAL[:20])
                case _:
                    super().do_GET()

    put(tmp_path / "served", DIGITS | {ARCHIVE: ORIGINAL})
    versions = {path: [data] for path, data in DIGITS.items()} | {ARCHIVE: [ORIGINAL, REPACKED]}
    sums = {path: {hashlib.sha256(v).hexdigest() for v in each} for path, each in versions.items()}
    known = catalogue._checksums() | sums
    monkeypatch.setattr(catalogue, "_checksums", lambda: known)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served"))
    server.requests, server.faults = requests, []
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("VIZ_GCNN_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("VIZ_GCNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("VIZ_GCNN_DATA", str(tmp_path / "own"))
    yield server
    server.shutdown()
    server.server_close()


def test_a_data_set_downloads_once_with_progress(mirror, tmp_path):
    reports = []
    assert not datasets.is_local("mnist")
    with listen(lambda *report: reports.append(report)):
        first = datasets.mnist()
    assert ("Downloading train-images-idx3-ubyte.gz", 1) in reports
    assert first.train_images.shape == (3, 784)
    assert first.train_images[0, 255] == 1
    assert first.test_labels.tolist() == [0, 1]
    assert np.array_equal(datasets.mnist().test_images, first.test_images)
    assert len(mirror.requests) == 4
    assert datasets.is_local("mnist")
    assert not (tmp_path / "own").exists()


def test_only_the_files_that_the_data_folder_lacks_are_downloaded(mirror, tmp_path):
    missing, *held = sorted(DIGITS)
    put(tmp_path / "own", {path: DIGITS[path] for path in held})
    datasets.mnist()
    assert mirror.requests == [f"/{missing}"]
    assert (files_in(tmp_path / "own"), files_in(tmp_path / "cache")) == (held, [missing])


@pytest.mark.parametrize("archive", [ORIGINAL, REPACKED], ids=["original", "repacked"])
@pytest.mark.parametrize("place", ["own", "served"])
def test_both_archives_give_the_same_posts(mirror, tmp_path, archive, place):
    put(tmp_path / place, {ARCHIVE: archive})
    found = datasets.newsgroups()
    assert found.train_texts == ["An engine", "Café in orbit"]
    assert found.train_labels == ["rec.autos", "sci.space"]
    assert (found.test_texts, found.test_labels) == (["A wheel"], ["rec.autos"])


def test_the_real_catalogue_accepts_two_archives():
    assert len(datasets.DATA_SETS["20news"].checksums[ARCHIVE]) == 2
    assert all(data_set.checksums for data_set in datasets.DATA_SETS.values())


def test_no_address_names_a_moving_branch():
    for data_set in datasets.DATA_SETS.values():
        if revision := re.search(r"/(?:raw|resolve)/([^/]+)/", data_set.address):
            assert re.fullmatch("[0-9a-f]{40}", revision[1]), data_set.address


def test_a_download_is_tried_three_times(mirror):
    mirror.faults += ["busy"] * 3
    with pytest.raises(InputError, match="answered 503"):
        datasets.newsgroups()
    mirror.faults += ["busy", "cut off"]
    assert datasets.newsgroups().test_texts == ["A wheel"]
    assert len(mirror.requests) == 6


def test_a_wrong_download_is_not_kept(mirror, tmp_path):
    put(tmp_path / "served", {ARCHIVE: b"<html>Please sign in</html>"})
    with pytest.raises(InputError, match="does not match the checksum"):
        datasets.newsgroups()
    assert files_in(tmp_path / "cache") == []


def test_an_endless_download_is_cut_off(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(fetch, "_MAX_BYTES", 100_000)
    put(tmp_path / "served", {ARCHIVE: bytes(1_000_000)})
    with pytest.raises(InputError, match="far more"):
        datasets.newsgroups()
    assert files_in(tmp_path / "cache") == []


def test_a_cancelled_download_leaves_nothing(mirror, tmp_path):
    def cancel(stage, fraction):
        if fraction:
            raise Cancelled

    with listen(cancel), pytest.raises(Cancelled):
        datasets.newsgroups()
    assert files_in(tmp_path / "cache") == []


def test_offline_it_says_which_file_to_put_where(mirror, tmp_path):
    mirror.shutdown()
    mirror.server_close()
    with pytest.raises(InputError, match="could not be reached") as caught:
        datasets.mnist()
    for path in DIGITS:
        assert f"{mirror.server_port}/{path}\n    as {tmp_path / 'own' / path}" in str(caught.value)


def test_a_missing_file_on_the_server_is_named(mirror):
    with pytest.raises(InputError, match=r"(?s)answered 404.*ind\.cora\.graph"):
        datasets.planetoid("cora")


def test_a_cache_inside_the_data_folder_is_not_written_to(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("VIZ_GCNN_CACHE", str(tmp_path / "own" / "cache"))
    with pytest.raises(InputError, match="never written to"):
        datasets.mnist()
    assert not (tmp_path / "own").exists()


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def test_a_changed_pickle_is_never_opened_or_replaced(mirror, tmp_path, monkeypatch):
    trap = pickle.dumps(Trap(tmp_path / "sprung"))
    put(tmp_path / "own", dict.fromkeys(datasets.DATA_SETS["cora"].checksums, trap))
    monkeypatch.setattr(citations, "unpickle", lambda data: pytest.fail("opened"))
    with pytest.raises(InputError, match=r"ind\.cora\.allx does not match its checksum"):
        datasets.planetoid("cora")
    assert mirror.requests == []


def test_the_unpickler_refuses_everything_but_arrays(tmp_path):
    with pytest.raises(pickle.UnpicklingError, match="may not refer to"):
        citations.unpickle(pickle.dumps(Trap(tmp_path / "sprung")))
    assert not (tmp_path / "sprung").exists()


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match="'cora', 'citeseer', 'pubmed'"):
        datasets.planetoid("../cora")


@pytest.fixture
def real(data_dir):
    def require(name):
        if not datasets.is_local(name):
            pytest.skip(f"{name} is not in VIZ_GCNN_DATA")

    return require


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["cora", "citeseer"])
def test_planetoid_agrees_with_pytorch_geometric(real, data_dir, name):
    from torch_geometric.io import read_planetoid_data

    real(name)
    ours, theirs = datasets.planetoid(name), read_planetoid_data(str(data_dir / "planetoid"), name)
    known = ours.labels >= 0
    assert (~known).sum() == {"cora": 0, "citeseer": 15}[name]
    assert np.array_equal(ours.labels[known], theirs.y.numpy()[known])
    shares = theirs.x / theirs.x.sum(1, keepdim=True).clamp(min=1)
    assert abs(ours.features - shares.numpy()).max() < 1e-6
    pairs = set(map(tuple, theirs.edge_index.T.tolist()))
    assert set(zip(*ours.graph.weights.nonzero(), strict=True)) == pairs
    masks = theirs.train_mask, theirs.val_mask, theirs.test_mask
    for nodes, mask in zip((ours.train, ours.validation, ours.test), masks, strict=True):
        assert np.array_equal(nodes, np.flatnonzero(mask))


@pytest.mark.slow
def test_the_whole_of_mnist(real):
    real("mnist")
    data = datasets.mnist()
    assert data.train_images.shape == (60_000, 784)
    counts = [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]
    assert np.bincount(data.test_labels).tolist() == counts


@pytest.mark.slow
def test_posts_are_stripped_as_scikit_learn_strips_them(real):
    from sklearn.datasets import _twenty_newsgroups as theirs

    real("20news")
    whole = datasets.newsgroups(bare=False)
    assert (len(whole.train_texts), len(whole.test_texts)) == (11_314, 7_532)
    for text in whole.train_texts[::5]:
        cut = theirs.strip_newsgroup_footer(theirs.strip_newsgroup_header(text))
        assert posts.body(text) == theirs.strip_newsgroup_quoting(cut)
