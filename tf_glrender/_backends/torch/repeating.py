"""Spares a training loop the checks of a call that is like an earlier one.

A primitive's Python takes longer than queueing its kernels, and what it does follows from its
outline: the types, shapes and devices of its tensors, and its other arguments. So its few calls to
the back end are noted once, and from then on made directly. A call that makes a tensor in any other
way, or reads one, always runs in full.
"""

import functools
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from tf_glrender._backends.torch import hooks
from tf_glrender._core.backend import Setting, backend
from tf_glrender._core.choosing import choose
from tf_glrender._core.declarations import picker
from tf_glrender._core.library import native

# The back end's members that can be repeated, and which argument of each holds its tensors.
_STEPS = {
    "run": 2,
    "with_gradient": 2,
    "bitcast": 0,
    "broadcast_to": 0,
    "stack": 0,
    "stop_gradient": 0,
}
_MOST_OUTLINES = 256

_Tensors = list[torch.Tensor]
_Pick = Callable[[_Tensors], Any]
_Note = tuple[str, tuple[Any, ...], Any]  # A member, its arguments and its result.
_Step = tuple[Any, Sequence[Any], _Pick, Sequence[Any]]  # A member and its arguments, in 3 parts.


class _Recipe(NamedTuple):
    """Its values are the call's tensors, then the constants, and then what each step gives."""

    setting: Setting
    constants: _Tensors
    steps: list[_Step]
    finish: _Pick

    def follow(self, values: _Tensors) -> Any:
        values += self.constants
        for member, before, pick, after in self.steps:
            found = member(*before, pick(values), *after)
            values += found if type(found) is list else (found,)
        return self.finish(values)


_SEEN = "seen once"  # Noting takes time too, so it waits for the second call.
_known: dict[Hashable, _Recipe | str | None] = {}
_outline_of = native.torch_outliner(torch)


def repeat(function: Callable[..., Any], arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
    """Return the function's result, or None if the caller must run it."""
    if hooks.is_watched():
        return None
    if (found := _outline_of(function, (torch.is_grad_enabled(), arguments, named))) is None:
        return None
    outline, tensors = found
    known = _known.get(outline)
    if type(known) is _Recipe:
        return known.setting.call(known.follow, (tensors,), {})
    if known is _SEEN:
        setting, _ = choose(function.__qualname__, tensors)
        result, notes = setting.call(_noted, (function, arguments, named), {})
        _known[outline] = _recipe(setting, tensors, notes, result)
        return result
    if len(_known) > _MOST_OUTLINES:
        _known.clear()
    _known.setdefault(outline, _SEEN)
    return None


def _noted(function: Callable[..., Any], arguments: Any, named: Any) -> tuple[Any, list[_Note]]:
    members, notes = vars(backend), []
    real = {name: members[name] for name in (*_STEPS, "known_value")}
    if torch.is_grad_enabled():
        del real["run"]  # It is then a part of `with_gradient`.

    def noting(name: str, *given: Any) -> Any:
        notes.append((name, given, found := real[name](*given)))
        return found

    members.update({name: functools.partial(noting, name) for name in real})
    try:
        return function(*arguments, **named), notes
    finally:
        members.update(real)


def _recipe(setting: Setting, tensors: _Tensors, notes: list[_Note], result: Any) -> _Recipe | None:
    """Return None unless the notes account for every tensor."""
    if any(name not in _STEPS for name, _, _ in notes):
        return None
    taken = [x for name, given, _ in notes for x in _listed(given[_STEPS[name]])]
    constants = [x for x in taken if x.numel() == 0]  # They carry sizes. No argument is empty.
    values = [*tensors, *constants, *(x for _, _, found in notes for x in _listed(found))]
    # A step may give back what it took, so the first place counts.
    places = {id(x): place for place, x in reversed(list(enumerate(values)))}
    if any(id(x) not in places for x in (*taken, *_listed(result))):
        return None

    def picker_of(value: Any) -> _Pick:
        if isinstance(value, torch.Tensor):
            return operator.itemgetter(places[id(value)])
        pick, kind = picker([places[id(x)] for x in value]), type(value)
        return (lambda values: kind._make(pick(values))) if hasattr(kind, "_make") else pick

    steps: list[_Step] = []
    for name, given, _ in notes:
        at = _STEPS[name]
        steps.append((setting.members[name], given[:at], picker_of(given[at]), given[at + 1 :]))
    return _Recipe(setting, constants, steps, picker_of(result))


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]
