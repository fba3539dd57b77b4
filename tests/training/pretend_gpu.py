"""A device that computes on the CPU, and refuses what CUDA would refuse.

Each of torch's calls is looked at from outside, so what happens inside `backward` is not checked.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

PLACE = torch.device("cpu", 1)
ANSWERS = {"device": PLACE, "is_cpu": False, "is_cuda": True}
# These take tensors of both devices, and their result lies where the first one does.
ANY_DEVICE = {"copy_", "view_as", "expand_as", "_has_compatible_shallow_copy_type", "__set__"}
# The lengths of packed sequences stay on the CPU.
WITH_LENGTHS = {"lstm", "_pack_padded_sequence", "_pad_packed_sequence"}


def tensors_in(*values):
    return [v for v in tree_leaves(values) if isinstance(v, torch.Tensor) and not v.is_meta]


class PretendGpu(TorchFunctionMode):
    # By storage, so that a view or a parameter lies where its tensor does.
    storages = WeakIdKeyDictionary()
    calls = 0

    def holds(self, tensor):
        return tensor.untyped_storage() in self.storages

    def __torch_function__(self, function, _types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        given = tensors_in(args, kwargs)
        if given and name in ("to", "cpu", "type_as"):
            return self._move(function, name, args, kwargs)
        held = [tensor for tensor in given if self.holds(tensor)]
        if held:
            self.calls += 1
            if name == "__get__" and function.__self__.__name__ in ANSWERS:
                return ANSWERS[function.__self__.__name__]
            self._check(name, args, given)
        result = function(*args, **kwargs)
        if kwargs.get("device") is not None:
            there = torch.device(kwargs["device"]) == PLACE
            if given and result is given[0] and there != bool(held):
                result = result.clone()
        else:
            there = self.holds(given[0]) if held and name in ANY_DEVICE else bool(held)
        for tensor in tensors_in(result) if there else []:
            if name not in WITH_LENGTHS or tensor.is_floating_point():
                self.storages[tensor.untyped_storage()] = True
        return result

    def _check(self, name, args, given):
        if name in ("numpy", "__array__"):
            raise TypeError("a tensor on the GPU cannot become a NumPy array")
        if name in WITH_LENGTHS:
            given = [tensor for tensor in given if tensor.is_floating_point()]
        elif name in ("__getitem__", "__setitem__"):
            # An index may come from the CPU, and writing to a slice is a copy.
            given = tensors_in(args[0], args[2:]) if tensors_in(args[1]) else []
        # So may a single number, unless it is written to.
        in_place = name.endswith("_") and not name.endswith("__")
        behind = [t for t in given if not self.holds(t) and (t.ndim or (in_place and t is args[0]))]
        if behind and name not in ANY_DEVICE:
            raise RuntimeError(f"`{name}` got tensors of two devices")

    def _move(self, function, name, args, kwargs):
        tensor, *others = args
        there = self.holds(tensor) and name != "cpu"
        for other in (*others, *kwargs.values()):
            if isinstance(other, torch.Tensor):
                there = self.holds(other)
            elif isinstance(other, torch.device | str):
                there = torch.device(other) == PLACE
        moved = function(*args, **kwargs)
        if self.holds(moved) != there and moved.untyped_storage() is tensor.untyped_storage():
            moved = moved.clone()
        if there:
            self.storages[moved.untyped_storage()] = True
        return moved
