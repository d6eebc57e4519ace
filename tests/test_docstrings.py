"""Every public function, class and method has a complete docstring, whose example runs."""

import doctest
import inspect

import pytest

import fastcount as fc
from fastcount import cluster, info, lm, measures, plot


def list_public_objects():
    """Return each exported function and class, and each public method of those classes."""
    objects = {}
    for module in (fc, cluster, info, lm, measures, plot):
        for name in module.__all__:
            value = getattr(module, name)
            if callable(value):
                objects[f"{module.__name__}.{name}"] = value
    for class_name, value in list(objects.items()):
        if inspect.isclass(value):
            for name, method in inspect.getmembers(value, inspect.isroutine):
                is_ours = str(getattr(method, "__module__", None)).startswith("fastcount")
                if is_ours and not name.startswith("_"):
                    objects[f"{class_name}.{name}"] = method
    return objects


PUBLIC_OBJECTS = list_public_objects()


def list_parameters(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def has_section(docstring, title):
    return f"{title}\n{'-' * len(title)}\n" in docstring


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_docstring_is_complete(name):
    value = PUBLIC_OBJECTS[name]
    docstring = inspect.getdoc(value)
    assert has_section(docstring, "Examples")
    if inspect.isclass(value):
        return
    if parameters := list_parameters(value):
        assert has_section(docstring, "Parameters")
        assert has_section(docstring, "Raises")
    assert [parameter for parameter in parameters if parameter not in docstring] == []
    if inspect.signature(value).return_annotation is not None:
        assert has_section(docstring, "Returns") or has_section(docstring, "Yields")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if ".cluster." in name else [])
        for name in PUBLIC_OBJECTS
    ],
)
def test_docstring_example_runs(name, working_directory):
    docstring = inspect.getdoc(PUBLIC_OBJECTS[name])
    example = doctest.DocTestParser().get_doctest(docstring, {}, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    results = runner.run(example)
    assert results.attempted > 0
    assert results.failed == 0
