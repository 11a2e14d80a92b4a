import pytest

from tests.stable.built import build_new_project, build_packages


@pytest.fixture(scope="session")
def packages(opforge, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stable")
    build_packages(opforge, folder)
    return folder


@pytest.fixture(scope="session", params=["setuptools", "cmake"])
def stable_wheel(opforge, tmp_path_factory, request):
    options = "--abi", "stable", "--build-system", request.param
    return build_new_project(opforge, tmp_path_factory.mktemp(request.param), *options)
