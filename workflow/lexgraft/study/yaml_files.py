"""Read YAML 1.2, in which `no` is text, `1e6` is a number and a key cannot occur twice."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode

from lexgraft.errors import UserError

TAG = "tag:yaml.org,2002:"


class _Constructor(SafeConstructor):
    def flatten_mapping(self, node: Any) -> None:
        """Keys are names, so `01` and `true` stay as typed."""
        seen = set()
        for key, _ in node.value if node.merge is None else ():
            if isinstance(key, ScalarNode) and key.tag != f"{TAG}merge":
                key.tag = f"{TAG}str"
                # The library's own check skips mappings that have a merge key.
                if key.value in seen:
                    problem = f"the key `{key.value}` occurs twice"
                    raise DuplicateKeyError(None, None, problem, key.start_mark)
                seen.add(key.value)
        super().flatten_mapping(node)


_Constructor.yaml_constructors = {
    **SafeConstructor.yaml_constructors,
    f"{TAG}timestamp": SafeConstructor.construct_yaml_str,
}


def read_yaml(path: Path) -> Any:
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    try:
        text = path.read_text(encoding="utf-8-sig")
        _refuse_no_break_spaces(path, text)
        return reader.load(text)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from error
    except MarkedYAMLError as error:
        raise UserError(f"{path}, line {error.problem_mark.line + 1}: {_cause(error)}") from error
    except (YAMLError, ValueError, TypeError) as error:
        raise UserError(f"{path}: not valid YAML: {error}") from error


def _refuse_no_break_spaces(path: Path, text: str) -> None:
    """They come with text copied from a web page. YAML takes them for letters of the key."""
    if found := re.search(r"^ *([\w.-]+:|-)?\xa0", text, re.MULTILINE):
        line = text.count("\n", 0, found.start()) + 1
        raise UserError(f"{path}, line {line}: replace the no-break space with a plain one")


def _cause(error: MarkedYAMLError) -> str:
    if "'\\t'" in error.problem:
        return "YAML does not allow a tab here. Use spaces."
    if "alias" in error.problem:
        return f"{error.problem}. Put a glob that starts with * in quotes."
    if error.context and error.context_mark:
        return f"{error.problem} ({error.context} from line {error.context_mark.line + 1})"
    return error.problem
