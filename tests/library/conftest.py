import importlib
import sys

import pytest


@pytest.fixture(scope="session")
def import_built(opforge, pytestconfig, tmp_path_factory):
    """Builds a library and imports it. The objects are kept in pytest's cache, so a second run is quick."""

    def build(namespace, *files):
        output = tmp_path_factory.mktemp(namespace)
        objects = pytestconfig.cache.mkdir("library-objects")
        flags = "--cxxflags=-O0 -Wall -Werror"
        result = opforge("build", *files, "-o", output, "--build-dir", objects, flags)
        assert result.stderr == ""
        sys.path.insert(0, str(output))
        try:
            return importlib.import_module(namespace)
        finally:
            sys.path.remove(str(output))

    return build
