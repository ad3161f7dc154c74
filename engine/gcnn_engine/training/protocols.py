"""The settings of the papers' own experiments, and ours for the embedded digits."""

from gcnn_engine.training.settings import Settings

#: The MNIST recipe of the ChebNet authors' notebook.
PAPER_PROTOCOL = Settings(optimizer="sgd", learning_rate=0.02, init="paper", epochs=20)

#: The best of four candidates on the validation half; see scripts/choose_digits_settings.py.
DIGITS_PROTOCOL = Settings(learning_rate=0.001)

#: The recipe of Kipf and Welling's citation experiments.
GCN_PROTOCOL = Settings(
    "GC16",
    K=3,
    family="gcn",
    learning_rate=0.01,
    decay=1.0,
    init="glorot",
    epochs=200,
    bias=False,
    decay_on="first",
    patience=10,
)
