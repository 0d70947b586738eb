"""A seeded module of small functions, globals and recipes, and the edits that a user makes to one."""

import random
import re
from dataclasses import dataclass, replace

_SCALARS = ("f32", "f64", "i32", "i64", "i16")
_CONSTRUCTS = ("parallel", "serial", "kernels")


@dataclass(frozen=True)
class Function:
    name: str
    scalars: tuple[str, ...]
    constructs: tuple[str, ...]
    number: int
    table: str
    callee: str | None
    comment_lines: int = 0
    fault: str = ""

    def lines(self):
        """`LOC` stands for a location."""
        yield f"func.func @{self.name}(%a: memref<8xi32> INLINE) {{"
        yield from ["  // a comment"] * self.comment_lines
        yield f"  %n = arith.constant {self.number} : i32 LOC"
        yield "  %c = arith.constant 1 : index LOC"
        yield "  %d = arith.constant 1 : index LOC"
        yield f"  %t = memref.get_global @{self.table} : memref<2xi32> LOC"
        for index, (scalar, construct) in enumerate(zip(self.scalars, self.constructs, strict=True)):
            yield f"  %s{index} = memref.alloca() : memref<{scalar}> LOC"
            yield f"  acc.{construct} {{"
            yield f"    %x = memref.load %s{index}[] : memref<{scalar}> LOC"
            yield "    %y = memref.load %t[%c] : memref<2xi32> LOC"
            yield "    %z = arith.addi %y, %n : i32 LOC"
            yield "    memref.store %z, %a[%d] : memref<8xi32> LOC"
            yield f"    acc.{'terminator' if construct == 'kernels' else 'yield'} LOC"
            yield "  } LOC"
        if self.callee:
            yield f"  func.call @{self.callee}(%a) : (memref<8xi32>) -> () LOC"
        if self.fault:
            yield f"  {self.fault} LOC"
        yield "  return LOC"
        yield "} LOC"


@dataclass(frozen=True)
class RawOp:
    name: str
    text: str

    def lines(self):
        return self.text.split("\n")


def create_global(name, kind="", values="[1, 2]", attributes=""):
    return RawOp(name, f'memref.global "private" {kind} @{name} : memref<2xi32> = dense<{values}> {attributes} LOC')


def create_recipe(scalar, name=None):
    name, type_ = name or f"firstprivatization_memref_{scalar}_", f"memref<{scalar}>"
    init = f"^bb0(%x: {type_} INLINE):\n  acc.yield %x : {type_} LOC"
    copy = f"^bb0(%x: {type_} INLINE, %y: {type_} INLINE):\n  acc.terminator LOC"
    return RawOp(name, f"acc.firstprivate.recipe @{name} : {type_} init {{\n{init}\n}} copy {{\n{copy}\n}} LOC")


class EditedModule:
    def __init__(self, seed, *, located, functions=12):
        self.chance, self.located = random.Random(seed), located
        self.ops = [create_global(f"table{index}") for index in range(4)]
        self.attribute = self.top_lines = self._made = 0
        for _ in range(functions):
            self.ops.append(self._function())

    def text(self):
        body = [f"  {line}" for op in self.ops for line in op.lines()]
        lines = [*["// a comment"] * self.top_lines, f"module attributes {{test.n = {self.attribute}}} {{", *body]
        return self._add_locations([*lines, "} LOC"])

    def _add_locations(self, lines):
        """As flang prints them: lines follow the text, aliases are numbered in order, and some are fused."""
        aliases = []
        for index, line in enumerate(lines):
            position = f'loc("made.f90":{index + 1}:{len(line) % 7 + 1})'
            if line.endswith("LOC"):
                aliases.append(position)
                if "memref.store" in line:
                    aliases.append(f"loc(fused[#loc{len(aliases) - 1}, #loc{len(aliases)}])")
            alias = f"loc(#loc{len(aliases)})"
            lines[index] = line.replace("LOC", alias).replace("INLINE", position)
        if not self.located:
            return re.sub(r" loc\([^)]*\)", "", "\n".join(lines)) + "\n"
        return "\n".join([*lines, *(f"#loc{index} = {body}" for index, body in enumerate(aliases, 1))]) + "\n"

    def _function(self, name=None):
        choose, count = self.chance.choice, self.chance.randrange(3)
        self._made += 1
        return Function(
            name or f"f{self._made}",
            tuple(choose(_SCALARS) for _ in range(count)),
            tuple(choose(_CONSTRUCTS) for _ in range(count)),
            self.chance.randrange(1000),
            f"table{self.chance.randrange(4)}",
            choose([None, *(self.ops[index].name for index in self._functions())]),
        )

    def _functions(self):
        return [index for index, op in enumerate(self.ops) if isinstance(op, Function)]

    def _change(self, **fields):
        index = self.chance.choice(self._functions())
        self.ops[index] = replace(self.ops[index], **fields)

    def rewrite_body(self):
        index = self.chance.choice(self._functions())
        self.ops[index] = self._function(self.ops[index].name)

    def shift_lines(self):
        self.top_lines = self.chance.randrange(30)
        self._change(comment_lines=self.chance.randrange(9))

    def add_function(self):
        self.ops.insert(self.chance.randrange(len(self.ops)), self._function())

    def remove_function(self):
        """This is an error if it has a caller."""
        del self.ops[self.chance.choice(self._functions())]

    def reorder(self):
        self.chance.shuffle(self.ops)

    def change_global(self):
        name, choose = f"table{self.chance.randrange(4)}", self.chance.choice
        declared = "{acc.declare = #acc.declare<dataClause = acc_create>}"
        new = create_global(name, choose(["", "constant"]), choose(["[1, 2]", "7"]), choose(["", "", declared]))
        self.ops = [new if op.name == name else op for op in self.ops]

    def toggle_recipe(self):
        new = create_recipe(self.chance.choice(_SCALARS))
        self.ops.remove(new) if new in self.ops else self.ops.insert(0, new)

    def change_callee(self):
        """To a declaration, whose type its callers may not agree with."""
        index, argument = self.chance.choice(self._functions()), self.chance.choice(["memref<8xi32>", "i1"])
        self.ops[index] = RawOp(self.ops[index].name, f"func.func private @{self.ops[index].name}({argument}) LOC")

    def change_module(self):
        self.attribute += 1

    def break_function(self):
        self._change(fault=self.chance.choice(["arith.addi %n, %c : i32", "func.call @gone() : () -> ()", "}", '"x']))

    def define_twice(self):
        self.ops.append(self.chance.choice(self.ops))

    EDITS = (
        *(rewrite_body, rewrite_body, shift_lines, add_function, remove_function, reorder, reorder),
        *(change_global, toggle_recipe, change_callee, change_module, break_function, define_twice),
    )
