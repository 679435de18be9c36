"""One call of an operator: on the CPU, over the virtual GPU's own bytes, at its turn in a stream."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from heddle_hooks import driver, is_checking
from heddle_hooks.pytorch import definedness
from heddle_hooks.pytorch.deferring import defer
from heddle_hooks.pytorch.footprints import footprint
from heddle_hooks.pytorch.operators import Operator
from heddle_hooks.pytorch.views import CPU, Arguments, View, each, replaced

CHECKS = is_checking()


@dataclass(slots=True)
class Outcome:
    returned: Any
    results: list[Any]  # the tensors that were written, and then the new ones

    def observed(self) -> list[Any]:
        """All that the program gets, which may be an answer for the host."""
        is_answer = isinstance(self.returned, bool)
        return [torch.tensor(self.returned, device=CPU)] if is_answer else self.results


def use(turn: driver.Turn, operands: list[driver.Operand]) -> Any:
    """Returns the operands as the driver leaves them."""
    array = (driver.Operand * len(operands))(*operands)
    torch.cuda.check_error(driver.use_operands(turn, array, len(operands)))
    return array


class Call:
    """It holds no tensor of the card's, so it can wait in a stream or be kept in a graph."""

    def __init__(self, operator: Operator, arguments: Arguments, device: Any) -> None:
        self.operator, self.device = operator, device
        self.written = operator.written(arguments)
        self.unread = operator.unread(arguments)
        self.arguments = replaced(
            torch.Tensor, lambda t: View.of(t) if t.is_cuda else t.clone(), arguments
        )
        self.generator = arguments.get("generator")
        if self.generator is not None and self.generator.device.type != "cuda":
            found = self.generator.device.type
            raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{found}'")
        self.seed = 0

    def draw_seed(self) -> None:
        """The card's generator keeps the state, so saving, restoring and seeding it all work."""
        generator = self.generator or torch.cuda.default_generators[self.device.index]
        offset = generator.get_offset()
        generator.set_offset(offset + 4)
        self.seed = hash((generator.initial_seed(), offset))

    def evaluate(self, arguments: Arguments) -> Outcome:
        if self.operator.is_random:
            arguments = arguments | {"generator": torch.Generator(CPU).manual_seed(self.seed)}
        if "device" in arguments:
            arguments = arguments | {"device": CPU}
        try:
            returned = self.operator.kernel(arguments)
        except RuntimeError as error:
            if "not resizable" not in str(error):
                raise
            outs = {name: arguments[name] for name in self.operator.outs}
            arguments = arguments | replaced(torch.Tensor, lambda out: out.new_empty(0), outs)
            returned = self.operator.kernel(arguments)
        results = each(torch.Tensor, [arguments[name] for name in self.written])
        known = set(map(id, results))
        return Outcome(
            returned, results + [t for t in each(torch.Tensor, returned) if id(t) not in known]
        )

    def rehearse(self) -> Outcome:
        """On made-up values, for the shapes. Zero is a safe index, and one a safe divisor."""

        def sample(view: View, integer: int) -> Any:
            tensor = torch.empty_strided(view.shape, view.strides, dtype=view.dtype, device=CPU)
            return tensor.fill_(1 if view.dtype.is_floating_point else integer)

        try:
            return self.evaluate(replaced(View, lambda view: sample(view, 0), self.arguments))
        except (IndexError, RuntimeError):
            return self.evaluate(replaced(View, lambda view: sample(view, 1), self.arguments))

    def run(self, turn: driver.Turn, place: Callable[[Outcome], list[View]]) -> Outcome:
        """`place` says where on the card the results go."""
        storages: dict[int, Any] = {}
        views = [(n, v) for n, value in self.arguments.items() for v in each(View, value)]
        aliases = {id(view): view.alias(storages) for _, view in views}
        arguments = replaced(View, lambda view: aliases[id(view)], self.arguments)
        touched = self.touched(arguments)
        reads = [
            view.operand(
                name, driver.BOUNDS_ONLY if name in self.unread else driver.READ, touched.get(name)
            )
            for name, view in views
        ]
        if self.operator.draws(arguments):
            self.draw_seed()
        tainted = [
            (operand, view, aliases[id(view)])
            for operand, (_, view) in zip(use(turn, reads), views, strict=True)
            if operand.mark
        ]
        source, undefined = self.trace(turn, arguments, tainted) if tainted else (None, None)
        outcome = self.evaluate(arguments)
        targets = place(outcome)
        for target, result in zip(targets, outcome.results, strict=True):
            alias = target.alias(storages)
            if alias.data_ptr() != result.data_ptr():
                alias.copy_(result)
        if CHECKS:
            self.announce_results(turn, outcome, targets, touched, source, undefined)
        driver.count_operator()
        return outcome

    def touched(self, arguments: Arguments) -> dict[str, Any]:
        if not CHECKS or not self.operator.footprint:
            return {}
        name, marker = self.operator.footprint
        view = self.arguments[name]
        if not isinstance(view, View) or view.is_empty:
            return {}
        return {name: footprint(view, marker, arguments)}

    def trace(self, turn: driver.Turn, arguments: Arguments, tainted: list[Any]) -> tuple[Any, Any]:
        """The operand to blame, and the flags of the results that are undefined."""
        holes, sources = {}, {}
        for operand, view, alias in tainted:
            if not operand.is_testable:
                holes[id(alias)], sources[id(alias)] = view.new_flags(), operand
                operand.undefined = holes[id(alias)].data_ptr()
                use(turn, [operand])

        def changing(some: definedness.Holes) -> list[Any] | None:
            return definedness.changing(
                lambda probed: self.evaluate(probed).observed(),
                arguments,
                some,
                self.operator.is_pointwise,
            )

        def matter(flags: list[Any] | None) -> bool:
            return flags is None or any(each.any() for each in flags)

        flags = changing(holes) if holes else []
        if not matter(flags):
            return next((operand for operand, *_ in tainted if operand.is_testable), None), None
        *others, last = holes
        blamed = next((key for key in others if matter(changing({key: holes[key]}))), last)
        return sources[blamed], flags

    def announce_results(
        self,
        turn: driver.Turn,
        outcome: Outcome,
        targets: list[View],
        touched: dict[str, Any],
        source: Any,
        undefined: list[Any] | None,
    ) -> None:
        results = outcome.observed()
        if results is not outcome.results:
            targets = [View.of(results[0])]
        writes, kept = [], []
        for index, (target, result) in enumerate(zip(targets, results, strict=True)):
            is_self = index == 0 and self.written[:1] == ["self"]
            write = target.operand("result", driver.WRITE, touched.get("self") if is_self else None)
            if source and not target.is_empty:
                flags = target.new_flags()
                if source.is_testable:
                    flags.copy_(definedness.not_finite(result))
                elif undefined and undefined[index].shape == flags.shape:
                    flags.copy_(undefined[index])
                else:
                    flags.fill_(True)
                write.mark, write.undefined = source.mark, flags.data_ptr()
                write.is_moved = self.operator.is_mover and undefined is not None
                kept.append(flags)
            writes.append(write)
        use(turn, writes)


def allocate(outcome: Outcome, written: list[Any], device: Any) -> list[Any]:
    """The card's tensors for the results: those that were given, resized, and then new ones."""
    for tensor, result in zip(written, outcome.results, strict=False):
        if tensor.shape != result.shape:
            tensor.resize_(result.shape).as_strided_(result.shape, dense_strides(result))
    return written + [
        torch.empty_strided(each.shape, dense_strides(each), dtype=each.dtype, device=device)
        for each in outcome.results[len(written) :]
    ]


def dense_strides(tensor: Any) -> Any:
    return (tensor if tensor.is_contiguous() else torch.empty_like(tensor, device="meta")).stride()


def call_operator(operator: Operator, arguments: Arguments) -> Any:
    device = operator.device(arguments)
    call = Call(operator, arguments, device)
    written = each(torch.Tensor, [arguments[name] for name in call.written])
    turn = driver.Turn(
        operator.title, torch._C._cuda_getCurrentRawStream(device.index), device.index
    )
    tensors: list[Any] = []

    def place(outcome: Outcome) -> list[View]:
        tensors.extend(allocate(outcome, written, device))
        return [View.of(tensor) for tensor in tensors]

    if operator.waits(arguments):
        torch.cuda.current_stream(device).synchronize()
    if driver.can_run_now(turn):
        outcome = call.run(turn, place)
    else:
        outcome = call.rehearse()
        targets = place(outcome)
        defer(turn, lambda later: call.run(later, lambda outcome: targets))
    on_card = dict(zip(map(id, outcome.results), tensors, strict=True))
    return replaced(torch.Tensor, lambda result: on_card[id(result)], outcome.returned)
