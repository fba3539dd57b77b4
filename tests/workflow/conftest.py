import pytest

from workflow.projects import ToyProject


@pytest.fixture
def toy(tmp_path):
    project = ToyProject(tmp_path / "my project")
    yield project
    project.stop()
