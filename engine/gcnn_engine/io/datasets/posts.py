"""20 Newsgroups, split by date."""

import io
import re
import tarfile
from dataclasses import dataclass

from gcnn_engine.base.progress import report
from gcnn_engine.io.datasets.fetch import fetch

_N_POSTS = 18_846
#: The lines that scikit-learn takes for quotations, and so the ChebNet authors too.
_QUOTATION = re.compile(r"^(?:[>|]|In article|Quoted from)|writes in|(?:writes|wrote|says|said):")


@dataclass(frozen=True, eq=False)
class Posts:
    """Texts, and the group that each was posted to."""

    train_texts: list[str]
    train_labels: list[str]
    test_texts: list[str]
    test_labels: list[str]


def newsgroups(bare: bool = True) -> Posts:
    """11,314 posts to train on and 7,532 later ones to test on, by group and number.

    Unless ``bare`` is false each post is cut down to its `body`, since headers name the group.
    """
    (archive,), found = fetch("20news").values(), []
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r|gz", bufsize=2**16) as members:
        for member in members:
            if member.isfile() and (stream := members.extractfile(member)):
                folder, group, number = member.name.split("/")[-3:]
                text = stream.read().decode("latin-1")
                found.append((folder, group, number, body(text) if bare else text))
                if len(found) % 500 == 0:
                    report("Reading 20 Newsgroups", len(found) / _N_POSTS)
    found.sort()  # the two accepted archives need not hold the posts in the same order
    train, test = ([p for p in found if p[0].endswith(split)] for split in ("train", "test"))
    return Posts(*([post[field] for post in posts] for posts in (train, test) for field in (3, 1)))


def body(post: str) -> str:
    r"""A post without its header, its quotations, and its last paragraph, often a signature.

    >>> body("From: me\n\nYou wrote:\n> Hello\nGoodbye\n--\nMe")
    'Goodbye'
    """
    text = post.partition("\n\n")[2]
    lines = text.strip().split("\n")
    breaks = [number for number, line in enumerate(lines) if not line.strip().strip("-")]
    kept = lines[: breaks[-1]] if breaks and breaks[-1] else text.split("\n")
    return "\n".join(line for line in kept if not _QUOTATION.search(line))
