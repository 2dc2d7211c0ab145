"""Vector registers as a numba type, so that the training kernel can stay in Python.

A *tile* is a few rows of `LANES` floats, held in registers. Tiles take `+ - * /`; a scalar or a
one-row tile is broadcast to the other operand, as in numpy. LLVM maps the rows onto whatever
the processor has, and fuses multiplications with additions.

Nothing here checks bounds. numba's cache does not see edits to this file: touch `kernels.py`.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


def count_lanes() -> int:
    """Return the tile width at which twelve rows fit in the registers of numba's target CPU."""
    features = config.CPU_FEATURES
    if features is None and config.ENABLE_AVX:
        with suppress(RuntimeError):  # LLVM cannot list the features of some ARM CPUs.
            features = binding.get_host_cpu_features().flatten()
    return 16 if "+avx512f" in (features or "") else 8


LANES = count_lanes()

_INT = ir.IntType(32)
_ROW = ir.VectorType(ir.FloatType(), LANES)
_FAST = ("fast",)

# The result of an intrinsic: its signature, and a function that emits its instructions.
Lowering = tuple[Any, Callable[..., Any]]


class Tile(types.Type):
    """The numba type of `height` rows of `LANES` floats."""

    def __init__(self, height: int) -> None:
        self.height = height
        super().__init__(name=f"Tile({height}x{LANES})")


@register_model(Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        super().__init__(manager, tile, ir.ArrayType(_ROW, tile.height))


def _get_height(value_type: Any) -> int:
    return len(value_type) if isinstance(value_type, types.BaseTuple) else getattr(value_type, "height", 1)


def _shuffle_lanes(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, LANES), lanes))


def _broadcast_scalar(builder: Any, scalar: Any) -> Any:
    row = builder.insert_element(_ROW(ir.Undefined), scalar, _INT(0))
    return _shuffle_lanes(builder, row, row, [0] * LANES)


def _unpack_rows(context: Any, builder: Any, value_type: Any, value: Any, height: int) -> list[Any]:
    """Return the rows of a tile or a scalar, broadcast to `height`."""
    if not isinstance(value_type, Tile):
        return [_broadcast_scalar(builder, context.cast(builder, value, value_type, types.float32))] * height
    return list(cgutils.unpack_tuple(builder, value)) * (height // value_type.height)


def _get_addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Return the address of each row, for arguments that begin (matrix, row or tuple of rows, column)."""
    matrix_type, rows_type, column_type = signature.args[:3]
    matrix = context.make_array(matrix_type)(context, builder, args[0])
    rows, row_type = [args[1]], rows_type
    if isinstance(rows_type, types.UniTuple):
        rows, row_type = cgutils.unpack_tuple(builder, args[1]), rows_type.dtype
    column = context.cast(builder, args[2], column_type, types.intp)
    indices = [[context.cast(builder, row, row_type, types.intp), column] for row in rows]
    return [cgutils.get_item_pointer(context, builder, matrix_type, matrix, index) for index in indices]


@intrinsic
def load_tile(_: Any, matrix: Any, rows: Any, column: Any) -> Lowering:
    """`matrix[rows, column : column + LANES]`, for one row or a tuple of them."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _get_addresses(context, builder, signature, args)
        return cgutils.pack_array(builder, [builder.load(a, typ=_ROW, align=4) for a in addresses])

    return Tile(_get_height(rows))(matrix, rows, column), emit_code


def _make_writer(*, accumulate: bool) -> Any:
    def write_tile(_: Any, matrix: Any, rows: Any, column: Any, tile: Any) -> Lowering:
        def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> None:
            addresses = _get_addresses(context, builder, signature, args)
            values = _unpack_rows(context, builder, tile, args[3], len(addresses))
            for address, value in zip(addresses, values, strict=True):
                pointer = builder.bitcast(address, _ROW.as_pointer())
                if accumulate:
                    value = builder.fadd(builder.load(pointer, align=4), value, flags=_FAST)
                builder.store(value, pointer, align=4)

        return types.none(matrix, rows, column, tile), emit_code

    return intrinsic(write_tile)


store_tile = _make_writer(accumulate=False)  # matrix[rows, column : column + LANES] = tile
add_tile = _make_writer(accumulate=True)  # the same with +=; a repeated row index accumulates


@intrinsic
def prefetch_rows(_: Any, matrix: Any, rows: Any, column: Any) -> Lowering:
    """Prefetch the cache lines at `matrix[rows, column]` for writing."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, value_type, "llvm.prefetch.p0")
        for address in _get_addresses(context, builder, signature, args):
            pointer = builder.bitcast(address, cgutils.voidptr_t)
            builder.call(function, [pointer, _INT(1), _INT(3), _INT(1)])

    return types.none(matrix, rows, column), emit_code


@intrinsic
def make_zero_tile(_: Any, rows: Any) -> Lowering:
    """A tile of zeros, as high as `load_tile` would make it for `rows`."""
    height = _get_height(rows)
    return Tile(height)(rows), lambda *_: ir.ArrayType(_ROW, height)(None)


@intrinsic
def broadcast_elements(_: Any, matrix: Any, row: Any, column: Any, like: Any) -> Lowering:
    """A tile as high as `like`, whose row k is filled with `matrix[row, column + k]`."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (start,) = _get_addresses(context, builder, signature, args)
        scalars = [builder.load(builder.gep(start, [_INT(k)])) for k in range(like.height)]
        return cgutils.pack_array(builder, [_broadcast_scalar(builder, scalar) for scalar in scalars])

    return like(matrix, row, column, like), emit_code


@intrinsic
def sum_rows(_: Any, tile: Any) -> Lowering:
    """One row: the sum of the tile's rows."""

    def emit_code(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        total, *rest = cgutils.unpack_tuple(builder, args[0])
        for row in rest:
            total = builder.fadd(total, row, flags=_FAST)
        return cgutils.pack_array(builder, [total])

    return Tile(1)(tile), emit_code


@intrinsic
def sum_lanes(_: Any, tile: Any) -> Lowering:
    """One row, whose lane k is the sum of the tile's row k. Later lanes repeat earlier ones.

    Folding two rows into one at each level takes a third of the work of separate sums.
    """

    def emit_code(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        def fold_rows(first: Any, second: Any, bit: int) -> Any:
            mask = [lane + LANES * bool(lane & bit) for lane in range(LANES)]
            halves = [mask, [lane ^ bit for lane in mask]]
            return builder.fadd(*(_shuffle_lanes(builder, first, second, half) for half in halves))

        rows = cgutils.unpack_tuple(builder, args[0])
        for level in range(LANES.bit_length() - 1):
            rows += rows[-1:] * (len(rows) % 2)
            rows = [fold_rows(rows[k], rows[k + 1], 1 << level) for k in range(0, len(rows), 2)]
        return cgutils.pack_array(builder, rows)

    return Tile(1)(tile), emit_code


def _register_elementwise(function: Any, instruction: Callable[[Any, Any, Any], Any]) -> None:
    """Overload `function` for tiles. `instruction` emits it for one pair of rows."""

    @type_callable(function)
    def get_typer(_: Any) -> Any:
        def infer_type(left: Any, right: Any) -> Tile | None:
            if isinstance(left, Tile) or isinstance(right, Tile):
                return Tile(max(_get_height(left), _get_height(right)))
            return None

        return infer_type

    @lower_builtin(function, Tile, Tile)
    @lower_builtin(function, Tile, types.Number)
    @lower_builtin(function, types.Number, Tile)
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lefts, rights = (
            _unpack_rows(context, builder, value_type, value, signature.return_type.height)
            for value_type, value in zip(signature.args, args, strict=True)
        )
        rows = [instruction(builder, a, b) for a, b in zip(lefts, rights, strict=True)]
        return cgutils.pack_array(builder, rows)


_register_elementwise(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_register_elementwise(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
_register_elementwise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
_register_elementwise(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_register_elementwise(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_register_elementwise(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
