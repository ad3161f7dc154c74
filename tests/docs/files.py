"""Small stand-ins for what the manual's reader brings: files, and objects already in memory."""

import numpy as np
import pandas as pd
from PIL import Image

import gcnn_engine as ge

TOWNS = [f"town {letter}" for letter in "abcdefghijkl"]
WORDS = ["graph", "node", "edge", "filter", "signal", "pool", "tree", "level", "kernel", "wave"]

#: Run before a page's own code.
GIVEN = {
    "constructions.md": """
import numpy as np, pandas as pd
import gcnn_engine as ge
rng = np.random.default_rng(0)
points, images = rng.normal(size=(60, 3)), rng.random((3, 28, 28))
frame = pd.DataFrame(rng.normal(size=(40, 1)) * 3 + rng.normal(size=(40, 12)))
""",
    "formats.md": "import networkx; x = networkx.path_graph(4)",
    "model.md": """
import torch
import gcnn_engine as ge
graph, x, y = ge.ring_graph(8), torch.rand(10, 8, 1), torch.arange(10)
model = ge.nn.build("GC2-P2", graph, n_classes=10, K=3)
batches, loss, step = range(2), 0.5, 1
""",
    "runs.md": """
import pandas as pd
import gcnn_engine as ge
graph = ge.read_graph("edges.csv")
new_samples = pd.read_csv("samples.csv").drop(columns="diagnosis")
mine = ge.training.read_task("samples.csv", graph, target="diagnosis")
ge.training.train_into("run", mine, ge.training.Settings("GC2", K=2, epochs=1))
""",
}
GIVEN["predictions.md"] = GIVEN["runs.md"]


def write_files(folder):
    rng = np.random.default_rng(0)
    ring = ge.ring_graph(len(TOWNS))
    sources, targets, _ = ring.edges()
    tables = {
        "edges.csv": {"source": np.take(TOWNS, sources), "target": np.take(TOWNS, targets)},
        "nodes.csv": {"id": TOWNS, "x": ring.positions[:, 0], "y": ring.positions[:, 1]},
    }
    readings = rng.normal(size=(60, len(TOWNS)))
    labels = np.where(readings[:, 0] > 0, "ill", "well")
    tables["samples.csv"] = dict(zip(TOWNS, readings.T, strict=True)) | {"diagnosis": labels}
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / name, index=False)
    Image.fromarray(rng.integers(256, size=(6, 6, 3), dtype=np.uint8)).resize((48, 48)).save(
        folder / "photo.jpg"
    )
    (folder / "posts.txt").write_text("\n".join(" ".join(rng.choice(WORDS, 8)) for _ in range(60)))
    vectors = (" ".join([word, *map(str, rng.normal(size=4))]) for word in WORDS)
    (folder / "glove.txt").write_text("\n".join(vectors))
