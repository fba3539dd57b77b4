import ast
import importlib
import itertools
import re
from functools import cache, cached_property
from inspect import isfunction, ismodule
from typing import get_origin, is_typeddict

import pytest
from pydantic import BaseModel

from lexgraft.config.base import is_model
from lexgraft.planning.loading import load_study, parse_study
from lexgraft.planning.planner import plan_study
from lexgraft.store.fingerprint import ANY_MODULE, PACKAGE, code_fingerprint, module_digests
from workflow.projects import CHECKOUT
from workflow.studies import tiny_study

DEFAULT_OF_A_FIELD = r"model_fields.*default$"
FILES = {
    "__init__.py": "",
    "stages/train.py": (
        "from pkg.parts import used\nfrom pkg.config.settings import X\n"
        "def run(work):\n    from ..parts.late import y\n    return used.f(f'{y:>{X}}é', 1)\n"
    ),
    "parts/__init__.py": "",
    "parts/used.py": "import pkg.deep\ndef f(a, b):\n    return a * b\n",
    "parts/late.py": "y = 1\n",
    "parts/unused.py": "z = 1\n",
    "parts/templates/page.html": "<p>",
    "deep.py": "class A:\n    n: int = 1\n",
    "config/settings.py": "X = 1\n",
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
        {"config/settings.py": "X = 2\n"},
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


def test_a_module_that_is_imported_by_name_counts(fingerprint):
    script = {"stages/train.py": 'def run(name):\n    import_module(f"pkg.parts.{name}")\n'}
    assert fingerprint(script | {"parts/unused.py": "z = 2\n"}) != fingerprint(script)
    assert "tasks/types/qa.py" in module_digests("swap")


def test_it_is_the_same_on_every_python(fingerprint):
    """The value that Python 3.11 to 3.15 give. A change to it reruns every user's jobs."""
    assert fingerprint({}) == "c9bc0dfee8d8"


def test_nothing_that_a_script_uses_hides_an_import():
    scripts = [path.stem for path in PACKAGE.glob("stages/[!_]*.py")]
    used = {name for script in scripts for name in module_digests(script)}
    assert not [name for name in used if name.startswith(("running/", "cli/"))]
    for name in used:
        if name.endswith(".py"):
            code = ast.unparse(ast.parse((PACKAGE / name).read_bytes()))
            code = ANY_MODULE.sub("", code)
            assert not re.search(r"import_module\(f?'(lexgraft|\.)|__import__", code), name


@pytest.mark.parametrize("script", ["pretrain", "pretrained", "embed", "finetune", "ids", "text"])
def test_no_edit_to_probing_or_reporting_retrains_a_model(script):
    used = module_digests(script)
    assert not [name for name in used if name.startswith(("probing/", "reporting/"))]


@cache
def schema_models():
    paths = PACKAGE.glob("config/*.py")
    modules = [importlib.import_module(f"lexgraft.config.{path.stem}") for path in paths]
    found = {value for module in modules for value in vars(module).values() if is_model(value)}
    return found - {BaseModel}


@cache
def schema_logic():
    """The models' properties and class constants, and their methods with numbers of arguments."""
    logic = {name for model in schema_models() for name in model.__class_vars__}
    for name, member in [item for model in schema_models() for item in vars(model).items()]:
        if isinstance(member, property | cached_property):
            logic.add(name)
        elif name[0] != "_" and isfunction(member := getattr(member, "__func__", member)):
            logic |= {(name, count) for count in range(member.__code__.co_argcount)}
    return logic


def unhashed_logic(source):
    """What this code takes from the unhashed folders other than the declarations of settings."""
    nodes, taken = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and re.match(
            r"lexgraft(\.(config|planning|store)|$)", node.module or ""
        ):
            for alias in node.names:
                module = __import__(node.module, fromlist=[alias.name])
                taken[alias.asname or alias.name] = getattr(module, alias.name)
        elif isinstance(node, ast.Import | ast.ImportFrom) and re.search(
            r"\.(config|planning|store)\b", ast.unparse(node)
        ):
            yield ast.unparse(node)
    modules = {name: taken.pop(name) for name in [*taken] if ismodule(taken[name])}
    for node in (node for node in nodes if isinstance(node, ast.Attribute)):
        if module := modules.get(getattr(node.value, "id", None)):
            taken[ast.unparse(node)] = getattr(module, node.attr)
        elif node.attr in schema_logic() or re.search(DEFAULT_OF_A_FIELD, ast.unparse(node)):
            yield ast.unparse(node)
    declarations = (is_model, is_typeddict, get_origin)
    yield from (name for name, value in taken.items() if not any(f(value) for f in declarations))
    for node in (node for node in nodes if isinstance(node, ast.Call)):
        if (getattr(node.func, "attr", ""), len(node.args) + len(node.keywords)) in schema_logic():
            yield ast.unparse(node)
        given = {keyword.arg for keyword in node.keywords}
        if is_model(model := taken.get(ast.unparse(node.func))) and None not in given:
            yield from (f"the default of {name}" for name in left_to_defaults(model, given))


def left_to_defaults(model, given):
    fields = model.model_fields.items()
    return [name for name, field in fields if name not in given and field.default is not None]


@pytest.mark.parametrize(
    "source",
    [
        "from lexgraft.config.base import distinct",
        "from lexgraft.config.training import NAMED_PARTS",
        "from lexgraft.config import base\nbase.distinct([])",
        "from lexgraft.store.artifacts import Store",
        "import lexgraft.planning.plan",
        "from ..planning import plan",
        "settings.reads_list",
        "task.roles",
        "splits.names()",
        "Mixed.model_fields['open_probability'].default",
        "from lexgraft.config.training import Training\nTraining(batch_tokens=8)",
    ],
)
def test_each_way_to_unhashed_logic_is_noticed(source):
    assert list(unhashed_logic(source))


def test_no_job_can_reach_unhashed_logic():
    """Move what this finds to `spec/`. An attribute that only shares its name needs another."""
    scripts = [path.stem for path in PACKAGE.glob("stages/[!_]*.py")]
    used = {name for script in scripts for name in module_digests(script) if name.endswith(".py")}
    found = {(name, way) for name in used for way in unhashed_logic((PACKAGE / name).read_bytes())}
    # It gives the file's JSON or stops, so it cannot change a result.
    assert found == {("reporting/results.py", "read_manifest")}


def test_devices_is_the_only_setting_that_stays_out_of_a_job():
    fields = (item for model in schema_models() for item in model.model_fields.items())
    assert {name for name, field in fields if field.exclude} == {"devices"}


def test_a_script_reads_no_setting_that_the_planner_left_to_a_default():
    studies = [parse_study(tiny_study()), load_study(CHECKOUT / "config.yaml")]
    jobs = {job.script: job for study in studies for job in plan_study(study).jobs.values()}
    models, checked = {model.__name__: model for model in schema_models()}, set()
    for script, job in jobs.items():
        source = (PACKAGE / "stages" / f"{script}.py").read_text()
        for name in re.findall(r"work\.settings\((\w+)\)", source):
            assert not left_to_defaults(models[name], {*job.settings, "devices"})
            read = models[name].model_validate(job.settings).model_dump(mode="json")
            assert read == job.settings
            checked.add(job.stage)
    assert len(checked) == 7
