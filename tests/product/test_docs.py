import re

import keras
import pytest
import tensorflow as tf

import tf_glrender as glr
from support.processes import TESTS

PAGES = [*sorted(TESTS.parent.glob("*.md")), *sorted(TESTS.parent.glob("docs/*.md"))]


@pytest.mark.host
@pytest.mark.parametrize("page", [p for p in PAGES if "```python" in p.read_text()])
def test_the_code_runs(page):
    names = {"glr": glr, "keras": keras, "tf": tf}
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(code, names)
    assert len(names) > 4


def test_the_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
