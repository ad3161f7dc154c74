import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, sys
from viz_gcnn.views.app import explorer_page

explorer_page("ring")
print(os.environ.get("GOMP_SPINCOUNT"), "torch" in sys.modules)
"""


@pytest.mark.parametrize(
    ("given", "count"), [({}, "2000"), ({"OMP_WAIT_POLICY": "ACTIVE"}, "None")]
)
@pytest.mark.slow
def test_the_server_shortens_the_wait_before_torch_loads_unless_the_user_chose(given, count):
    env = {name: value for name, value in os.environ.items() if "OMP_" not in name} | given
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=env, text=True)
    assert printed.split() == [count, "False"]
