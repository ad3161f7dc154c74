"""Choose the digits' default settings on the validation half, then read the test half once.

The network is the paper's, and every candidate trains for ten epochs with seed 0. The one with
the highest validation accuracy wins; a tie goes to the lower validation loss.
"""

from copy import copy
from dataclasses import replace

from gcnn_engine.training import PAPER_PROTOCOL, Settings, Trainer, digits_task

CANDIDATES = {
    "the paper's recipe": replace(PAPER_PROTOCOL, epochs=10),
    **{f"Adam at {rate}": Settings(learning_rate=rate) for rate in (0.001, 0.002, 0.004)},
}


def main() -> None:
    task = digits_task()
    without_test = copy(task)
    without_test.splits = {split: task.splits[split] for split in ("train", "validation")}
    results = []
    for name, settings in CANDIDATES.items():
        trainer = Trainer(without_test, settings, report_every=800, filters=False)
        found = trainer.fit().validation
        assert found
        print(f"{name}: validation accuracy {found.score:.1%}, loss {found.loss:.4f}", flush=True)
        results.append((-found.score, found.loss, name, trainer.model))
    *_, name, model = min(results)
    tested = Trainer(task, CANDIDATES[name], model=model).evaluate("test")
    print(f"Chose {name}: test accuracy {tested.score:.1%}")


if __name__ == "__main__":
    main()
