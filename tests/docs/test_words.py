"""The source keeps to its conventions on names and docstrings."""

import importlib
import inspect
import re
from dataclasses import is_dataclass
from enum import Enum

import pytest
from annotationlib import Format

from tests.docs.pages import MODULES


def callables(module):
    """Public functions, classes and methods. A dataclass explains its fields where they stand."""
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isfunction(inspect.unwrap(value)):
            yield name, value, ""
        elif inspect.isclass(value) and not issubclass(value, Enum | BaseException):
            if not is_dataclass(value) and inspect.isfunction(value.__init__):
                yield name, value.__init__, inspect.getdoc(value)
            for method in vars(value):
                if method[0] != "_" and callable(found := getattr(value, method)):
                    yield f"{name}.{method}", found, inspect.getdoc(value)


@pytest.mark.parametrize("name", MODULES)
def test_public_docstrings_mention_every_argument(name):
    unexplained = {}
    for label, function, of_class in callables(importlib.import_module(name)):
        words = {"self", *re.findall(r"\w+", f"{inspect.getdoc(function)} {of_class}")}
        arguments = inspect.signature(function, annotation_format=Format.STRING).parameters
        if missing := [each for each in arguments if each not in words]:
            unexplained[label] = missing
    assert unexplained == {}
