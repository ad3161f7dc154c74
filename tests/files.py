"""Files in memory, for the tests of the readers."""

import io

import gcnn_engine as ge
from gcnn_engine.io.files import File


def read(name, content, **options):
    data = content.encode() if isinstance(content, str) else content
    return ge.read_graph(File(name, data), **options)


def saved(write):
    write(stream := io.BytesIO())
    return stream.getvalue()
