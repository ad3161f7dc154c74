"""Which data sets there are, where they come from, and what their files must hash to."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class DataSet:
    title: str
    #: What the paths of its files start with, below the data folder.
    prefix: str
    #: Where a file is downloaded from; ``{}`` stands for its name. It names a commit, not a branch.
    address: str
    megabytes: float
    credit: str

    @property
    def checksums(self) -> dict[str, set[str]]:
        """For the path of each file, the SHA-256 of every version that is accepted."""
        return {path: sums for path, sums in _checksums().items() if path.startswith(self.prefix)}


def _citations(name: str, megabytes: float) -> DataSet:
    return DataSet(
        name.capitalize(),
        f"planetoid/ind.{name}.",
        "https://github.com/kimiyoung/planetoid/raw/"
        "af6abf468a772cc055bec88c52e4d6f51b7c37e3/data/{}",
        megabytes,
        "Sen et al. (2008), in the split of Yang, Cohen and Salakhutdinov (2016).",
    )


DATA_SETS = {
    "mnist": DataSet(
        "MNIST",
        "mnist/",
        "https://ossci-datasets.s3.amazonaws.com/mnist/{}",
        11.6,
        "Y. LeCun, C. Cortes and C. Burges (CC BY-SA 3.0).",
    ),
    "20news": DataSet(
        "20 Newsgroups",
        "20newsgroups/",
        "https://ndownloader.figshare.com/files/5975967",
        14.5,
        "K. Lang (1995), in J. Rennie's split by date.",
    ),
    "cora": _citations("cora", 0.6),
    "citeseer": _citations("citeseer", 1.0),
    "pubmed": _citations("pubmed", 8.7),
    "motifs": DataSet(
        "C. elegans and Florida Bay",
        "motifs/",
        "https://github.com/arbenson/higher-order-organization-julia/raw/"
        "bc637d907076d803ef2fb6400c91b27860c03d86/data/{}",
        0.01,
        "Kaiser and Hilgetag (2006), and Ulanowicz, Bondavalli and Egnotovich, as prepared by "
        "Benson, Gleich and Leskovec (2016).",
    ),
    "minilm": DataSet(
        "MiniLM's word vectors",
        "minilm/",
        "https://huggingface.co/sentence-transformers/all-MiniLM-L6-v2/resolve/"
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41/{}",
        91.1,
        "all-MiniLM-L6-v2, by the Sentence Transformers project (Apache 2.0).",
    ),
}


@cache
def _checksums() -> dict[str, set[str]]:
    # 20 Newsgroups has two lines: the original archive, and the same posts packed afresh.
    sums: dict[str, set[str]] = {}
    for line in (files("gcnn_engine.io.datasets") / "SHA256SUMS").read_text().splitlines():
        digest, path = line.split()
        sums.setdefault(path, set()).add(digest)
    return sums
