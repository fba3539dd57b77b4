"""Read YAML 1.2, in which `no` is text, `1e6` is a number and a key cannot occur twice."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from lexgraft.errors import UserError

TAG = "tag:yaml.org,2002:"
DEEPEST = 50
MOST_VALUES = 1_000_000


class _Composer(Composer):
    """Refuses what would overflow the stack, or never end, in the code that walks the values."""

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self._level = 0
        self._extents: dict[int, tuple[int, int]] = {}
        """The depth and size of each finished node, with its aliases written out."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.parser.peek_event().start_mark
        too_deep = ComposerError(None, None, f"values are nested over {DEEPEST} deep", mark)
        if self._level > DEEPEST:
            raise too_deep
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if node.end_mark is None:
            raise ComposerError(None, None, "this value contains itself", mark)
        if id(node) not in self._extents:
            inner = [self._extents[id(child)] for child in _children(node)]
            depth = max((depth + 1 for depth, _ in inner), default=0)
            self._extents[id(node)] = depth, 1 + sum(size for _, size in inner)
        depth, size = self._extents[id(node)]
        if self._level + depth > DEEPEST:
            raise too_deep
        if size > MOST_VALUES:
            raise ComposerError(None, None, f"this expands to over {MOST_VALUES:,} values", mark)
        return node


def _children(node: Any) -> list[Any]:
    if isinstance(node, MappingNode):
        return [child for pair in node.value for child in pair]
    return [] if isinstance(node, ScalarNode) else node.value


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
    reader.Composer, reader.Constructor = _Composer, _Constructor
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
