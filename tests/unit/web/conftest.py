import shutil

import pytest

from jinlin.web.app import create_app


@pytest.fixture
def workspace(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "work")


@pytest.fixture
def client(workspace):
    app = create_app(workspace)
    app.testing = True
    yield app.test_client()
    app.extensions["jinlin"].jobs.close()
