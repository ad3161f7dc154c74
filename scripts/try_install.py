"""python -m scripts.try_install BIN

Train and serve with the viz-gcnn that is installed in the folder BIN, away from the checkout.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.browser import driver

TABS = ("Spectrum", "Coarsening", "Graph", "Training")


def main(installed: Path, folder: str) -> None:
    def run(program: str, *arguments: str) -> str:
        return subprocess.check_output([installed / program, *arguments], cwd=folder, text=True)

    report = "import sys, torch, gcnn_engine as ge; print(sys.version, torch.__version__, ge)"
    print(found := run("python", "-c", report))
    assert str(driver.ROOT) not in found, "the checkout was imported"

    result = json.loads(run("viz-gcnn", "train", "digits", "--epochs=2", "--out=run", "--json"))
    print(f"Test accuracy on the digits after 2 epochs: {result['test_accuracy']:.1%}")
    assert result["test_accuracy"] > 0.9
    run("viz-gcnn", "export", "run", "run", "-o", "run.html")

    with driver.chromium() as browser, driver.served(bin=installed, cwd=folder) as url:
        app = driver.App(browser).open(url)
        for name in TABS:
            app.tab(name)
            app.idle()
        app.press("Start")
        app.until("model('score-lines').data.ys[0].at(-1) > 80")
        app.leave()
    assert app.errors == app.outside == []
    print("The served page trained past 80%.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), scratch)
