import ast
import itertools
import re

import pytest

from lexgraft.study.fingerprint import PACKAGE, code_fingerprint, module_digests

FILES = {
    "__init__.py": "",
    "stages/train.py": (
        "from pkg.parts import used\nfrom pkg.study.settings import X\n"
        "def run(work):\n    from ..parts.late import y\n    return used.f(f'{y:>{X}}é', 1)\n"
    ),
    "parts/__init__.py": "",
    "parts/used.py": "import pkg.deep\ndef f(a, b):\n    return a * b\n",
    "parts/late.py": "y = 1\n",
    "parts/unused.py": "z = 1\n",
    "parts/templates/page.html": "<p>",
    "deep.py": "class A:\n    n: int = 1\n",
    "study/settings.py": "X = 1\n",
}


@pytest.fixture
def fingerprint(tmp_path):
    numbers = itertools.count()

    def of(changes):
        package = tmp_path / str(next(numbers)) / "pkg"
        for name, text in (FILES | changes).items():
            (package / name).parent.mkdir(parents=True, exist_ok=True)
            (package / name).write_bytes(text.encode())
        return code_fingerprint("train", package)

    return of


@pytest.mark.parametrize(
    "changes",
    [
        {"parts/used.py": '"D"\nimport pkg.deep #\r\n\r\ndef f(a,\n b): "D"; return (a*b)'},
        {"deep.py": 'class A:\n    n: int = 0x1\n    """What n is."""\n'},
        {"parts/unused.py": "z = 2\n"},
        {"study/settings.py": "X = 2\n"},
        {"parts/templates/.page.html": "an editor's copy"},
    ],
)
def test_what_cannot_change_a_result_is_ignored(fingerprint, changes):
    assert fingerprint(changes) == fingerprint({})


@pytest.mark.parametrize(
    "changes",
    [
        {"parts/used.py": "import pkg.deep\ndef f(a, b):\n    return b * a\n"},
        {"parts/late.py": "y = 1.0\n"},
        {"parts/late.py": "y = True\n"},
        {"parts/late.py": "y = '1'\n"},
        {"deep.py": "class A:\n    n: int = 2\n"},
        {"parts/__init__.py": "print()"},
        {"parts/templates/page.html": "<b>"},
    ],
)
def test_every_file_that_the_script_runs_counts(fingerprint, changes):
    assert fingerprint(changes) != fingerprint({})


def test_it_is_the_same_on_every_python(fingerprint):
    """The value that Python 3.11, 3.12 and 3.13 give. A change to it reruns every user's jobs."""
    assert fingerprint({}) == "614b38778252"


def test_nothing_that_a_script_uses_hides_an_import():
    scripts = [path.stem for path in PACKAGE.glob("stages/[!_]*.py")]
    used = {name for script in scripts for name in module_digests(script)}
    assert not [name for name in used if name.startswith(("running/", "cli/"))]
    for name in used:
        if name.endswith(".py"):
            code = ast.unparse(ast.parse((PACKAGE / name).read_bytes()))
            assert not re.search(r"import_module\(f?'(lexgraft|\.)|__import__", code), name


@pytest.mark.parametrize("script", ["pretrain", "pretrained", "embed", "finetune", "ids", "text"])
def test_no_edit_to_probing_or_reporting_retrains_a_model(script):
    used = module_digests(script)
    assert not [name for name in used if name.startswith(("probing/", "reporting/"))]
