"""Split the loops under a `tile` clause into tile loops and element loops (OpenACC 3.3, section 2.9.8).

    acc.loop gang vector tile({%c8}) control(%i)         acc.loop gang control(%t) = (%lb) to (%ub) step (%c8) {
        = (%lb) to (%ub) step (%c1) {                      %end = min(%t + 8, %ub)
      ...                                           =>     acc.loop vector control(%i) = (%t) to (%end) step (%c1) {
    }                                                        ...
                                                           }
                                                         }

`gang` goes to the tile loops and `vector` to the element loops. `worker` goes to the element loops unless there
is a `vector` clause too. Reductions span the whole nest; private copies belong to each iteration.
The new loops count in `index`, so the end of a tile cannot overflow a narrow variable.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.analysis.entities import get_source_name
from accforge.analysis.gpu_dims import get_constant_through_casts
from accforge.ir.builder import INDEX, Builder
from accforge.ir.diagnostics import create_input_error, create_unsupported_error
from accforge.ir.dialects.acc.loops import (
    MODE_PROPERTIES,
    ParallelismLevels,
    get_collapse_count,
    get_inclusive_upper_bounds,
    get_loop_levels,
    get_tile_sizes,
    set_inclusive_upper_bounds,
    set_loop_levels,
)
from accforge.ir.dialects.acc.segments import (
    SEGMENT_SIZES,
    create_i32_array,
    get_segment,
    get_segment_names,
    set_segment,
)
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value
from accforge.passes.utils.loop_nests import collapse_associated_loops
from accforge.passes.utils.region_utils import erase_op, inline_region
from accforge.passes.utils.scf_loops import is_counted, select_induction_cast, verify_counted_loop


@dataclass(frozen=True)
class _LoopRange:
    lower: SSAValue
    upper: SSAValue
    step: SSAValue
    inclusive: bool


@dataclass(frozen=True)
class LoopTiling(Pass):
    """Tile the loops that have a tile clause."""

    name = "acc-loop-tiling"
    anchor = "func.func"
    remark_category = "acc-loop-tile"

    default_tile_size: int = define_option(32, "The size that `*` stands for.")
    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")
    grouped: bool = define_option(
        False,
        "Make one loop over all tiles and one over a tile's elements, with the first size for the innermost variable.",
    )

    def run(self, op: Operation, report: PassReport) -> None:
        for loop in [nested for nested in op.walk() if isinstance(nested, acc.LoopOp)]:
            if loop.parent is not None and get_tile_sizes(loop, self.device_type):
                self._tile_loop(loop, report)

    def _tile_loop(self, loop: acc.LoopOp, report: PassReport) -> None:
        if get_collapse_count(loop, self.device_type) is not None:
            raise create_unsupported_error(
                loop, "not yet implemented: a tile clause combined with a collapse clause on the same loop"
            )
        collapse_associated_loops(loop, self.device_type)
        if not is_counted(loop):
            raise create_unsupported_error(loop, "not yet implemented: a tile clause on a loop without a trip count")
        verify_counted_loop(loop)
        clause_sizes = get_tile_sizes(loop, self.device_type)
        if not self.grouped:  # Upstream has this limit. The pipeline accepts any width, as tiles count in `index`.
            _check_bit_widths(loop, clause_sizes)
        report.emit_remark(
            loop,
            f"Tiling {len(clause_sizes)}-level loop nest with tile({','.join(map(_format_tile_size, clause_sizes))})",
        )
        sizes = [self._resolve_tile_size(loop, size, report) for size in clause_sizes]
        if len(sizes) > len(loop.step):
            report.emit_remark(
                loop, f"Only the outer {len(loop.step)} of these loops are tightly nested, and get tiles"
            )
        sizes = (sizes[::-1] if self.grouped else sizes)[: len(loop.step)]
        _TiledNestBuilder(loop, self.device_type, self.grouped).build(sizes)

    def _resolve_tile_size(self, loop: acc.LoopOp, size: SSAValue, report: PassReport) -> Index:
        constant = get_constant_through_casts(size)
        if constant is None:
            # Clamp a dynamic size to at least 1, so that the loop runs for any value.
            return IndexBuilder(Builder.before(loop)).emit_max(size, 1)
        if constant < 0:
            report.emit_remark(loop, f"Picking default tile size {self.default_tile_size} for unknown tile size '*'")
        if (self.default_tile_size if constant < 0 else constant) <= 0:
            raise create_input_error(
                loop, f"tile size {self.default_tile_size if constant < 0 else constant} must be positive"
            )
        return self.default_tile_size if constant < 0 else size


def _format_tile_size(size: SSAValue) -> str:
    constant = get_constant_through_casts(size)
    if constant is None:
        return get_source_name(size) or "*"
    return "*" if constant < 0 else str(constant)


def _check_bit_widths(loop: acc.LoopOp, sizes: Sequence[SSAValue]) -> None:
    for size in sizes:
        for type_ in loop.region.blocks[0].arg_types:
            if (
                isinstance(size.type, IntegerType)
                and isinstance(type_, IntegerType)
                and size.type.width.data > type_.width.data
                and (get_constant_through_casts(size) or 0) >= 0
            ):
                raise create_unsupported_error(
                    loop, f"not yet implemented: tile size type ({size.type}) is wider than loop IV type ({type_})"
                )


class _TiledNestBuilder:
    """Builds the new loops from the outside in."""

    def __init__(self, loop: acc.LoopOp, device_type: DeviceType, grouped: bool) -> None:
        self.original = loop
        self.levels = get_loop_levels(loop, device_type)
        self.device_type = device_type
        self.grouped = grouped
        self.builder = Builder.before(loop)
        self.loops: list[acc.LoopOp] = []

    def build(self, sizes: Sequence[Index]) -> None:
        original, levels, math = self.original, self.levels, IndexBuilder(self.builder)
        bounds = zip(original.lowerbound, original.upperbound, original.step, strict=True)
        ranges = [
            _LoopRange(math.materialize(lower), math.materialize(upper), math.materialize(step), inclusive)
            for (lower, upper, step), inclusive in zip(bounds, get_inclusive_upper_bounds(original), strict=True)
        ]
        tiles = [
            replace(full_range, step=math.materialize(math.multiply(full_range.step, size)))
            for full_range, size in zip(ranges, sizes, strict=False)
        ]
        untiled = ranges[len(tiles) :]
        tile_starts = self._open_loops(
            [*tiles, *untiled], replace(levels, vector=False, worker=levels.worker and levels.vector)
        )
        math = IndexBuilder(self.builder)
        elements = [
            _build_element_range(math, *ranges_and_start)
            for ranges_and_start in zip(ranges, tiles, tile_starts, strict=False)
        ]
        variables = self._open_loops(elements, replace(levels, gang=False, worker=levels.worker and not levels.vector))
        self._move_body([*variables, *tile_starts[len(tiles) :]])

    def _open_loops(self, ranges: Sequence[_LoopRange], levels: ParallelismLevels) -> list[SSAValue]:
        """Create loops over `ranges`, the first with `levels`, and move the builder inside.

        Return their induction variables.
        """
        variables: list[SSAValue] = []
        for group in [ranges] if self.grouped else [[loop_range] for loop_range in ranges]:
            terminator = acc.YieldOp()
            loop = acc.LoopOp.create(
                properties={
                    SEGMENT_SIZES: create_i32_array(0 for _ in get_segment_names(acc.LoopOp)),
                    **{key: mode for key, mode in self.original.properties.items() if key in MODE_PROPERTIES.values()},
                },
                regions=[Region(Block([terminator], arg_types=[INDEX] * len(group)))],
            )
            set_segment(loop, "lowerbound", (loop_range.lower for loop_range in group))
            set_segment(loop, "upperbound", (loop_range.upper for loop_range in group))
            set_segment(loop, "step", (loop_range.step for loop_range in group))
            if any(loop_range.inclusive for loop_range in group):
                set_inclusive_upper_bounds(loop, [loop_range.inclusive for loop_range in group])
            if not variables:
                set_loop_levels(loop, levels, self._get_levels_device_type())
            variables += loop.region.block.args
            self.loops.append(self.builder.insert(loop))
            self.builder = Builder.before(terminator)
        return variables

    def _get_levels_device_type(self) -> DeviceType:
        return DeviceType.NONE if self.levels == get_loop_levels(self.original) else self.device_type

    def _move_body(self, variables: Sequence[SSAValue]) -> None:
        original, outermost, innermost = self.original, self.loops[0], self.loops[-1]
        types = original.region.blocks[0].arg_types
        narrow = select_induction_cast(original, exact=self.grouped)
        narrowed = [narrow(self.builder, value, type_) for value, type_ in zip(variables, types, strict=True)]
        inline_region(original.region, original, narrowed, self.builder)
        for name in ("private_operands", "firstprivate_operands", "cache_operands"):
            set_segment(innermost, name, get_segment(original, name))
        for loop in self.loops:
            set_segment(loop, "reduction_operands", original.reduction_operands)
        innermost.attributes.update(original.attributes)
        if original.combined is not None:
            outermost.properties["combined"] = original.combined
        erase_op(original)


def _build_element_range(math: IndexBuilder, full_range: _LoopRange, tile: _LoopRange, start: SSAValue) -> _LoopRange:
    """Return the part of `full_range` in the tile that begins at `start`."""
    tile_end = math.add(start, math.subtract(tile.step, full_range.step) if full_range.inclusive else tile.step)
    if (step := get_static_value(full_range.step)) is None:
        upper = math.select_if_negative(
            full_range.step, math.emit_max(tile_end, full_range.upper), math.emit_min(tile_end, full_range.upper)
        )
    else:
        upper = math.emit_max(tile_end, full_range.upper) if step < 0 else math.emit_min(tile_end, full_range.upper)
    return replace(full_range, lower=start, upper=math.materialize(upper))
