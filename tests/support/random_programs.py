"""Seeded programs of arithmetic and control flow whose results are all defined."""

import itertools
import random
import struct

INTEGERS = {"i1": 1, "i8": 8, "i32": 32, "i64": 64}
FLOATS = {"f32": ("f", "i32"), "f64": ("d", "i64")}
TOTAL_OPS = ["addi", "addi", "subi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"]
SHIFTS = ["shli", "shrsi", "shrui"]
FLOAT_OPS = ["addf", "subf", "mulf", "divf", "maximumf", "minimumf"]
INTEGER_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
FLOAT_PREDICATES = [kind + name for kind in "ou" for name in ("eq", "ne", "lt", "le", "gt", "ge")] + ["ord", "uno"]


def generate_literal(rng, type_):
    if type_ in FLOATS:
        special = [0.0, -0.0, 1.0, -1.0, 2.5, float("inf"), float("-inf"), float("nan"), 1e-40, 3e38]
        return "0x" + struct.pack(">" + FLOATS[type_][0], rng.choice([*special, rng.uniform(-99, 99)])).hex()
    half = 1 << INTEGERS[type_] - 1
    return str((rng.choice([0, 1, -1, 2, 7, half, half - 1, rng.getrandbits(64)]) + half) % (2 * half) - half)


class RandomProgram:
    """`text` has a `@main` that passes every value to `@print`. Function arguments are the non-constant values."""

    def __init__(self, seed, steps):
        self.rng, self.names, self.lines = random.Random(seed), itertools.count(), []
        types = [*INTEGERS, *FLOATS] * 2
        arguments = [self.constant(type_) for type_ in types]
        call = f"func.call @work({', '.join(arguments)}) : ({', '.join(types)}) -> ()"
        main, self.lines = "\n".join([*self.lines, call, "return"]), []
        self.values = {type_: [] for type_ in types}
        for argument, type_ in zip(arguments, types, strict=True):
            self.values[type_].append(argument)
        for _ in range(steps):
            self.emit_branches() if self.rng.random() < 0.06 else self.step(depth=0)
        signature, work = (
            ", ".join(map("{}: {}".format, arguments, types, strict=False)),
            "\n".join([*self.lines, "return"]),
        )
        self.text = f"func.func @main() {{\n{main}\n}}\nfunc.func @work({signature}) {{\n{work}\n}}\n"

    def name(self, sigil="%"):
        return f"{sigil}v{next(self.names)}"

    def define(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def constant(self, type_, text=None):
        return self.define(f"arith.constant {generate_literal(self.rng, type_) if text is None else text} : {type_}")

    def pick(self, type_):
        return self.constant(type_) if self.rng.random() < 0.4 else self.rng.choice(self.values[type_][-4:])

    def step(self, depth):
        kinds = [self.emit_integer_op] * 5 + [self.comparison, self.emit_select, self.cast, self.real]
        type_ = self.rng.choice(list(INTEGERS))
        if depth < 2 and self.rng.random() < 0.15:
            value = self.rng.choice([self.conditional, self.loop])(type_, depth + 1)
        else:
            value, type_ = self.rng.choice(kinds)(type_)
        self.values[type_].append(value)
        if self.rng.random() < 0.7:
            self.show(value, type_)

    def show(self, value, type_):
        if type_ in FLOATS:
            is_nan = self.define(f"arith.cmpf uno, {value}, {value} : {type_}")
            value = self.define(f"arith.select {is_nan}, {self.constant(type_, '42.0')}, {value} : {type_}")
            value, type_ = self.define(f"arith.bitcast {value} : {type_} to {FLOATS[type_][1]}"), FLOATS[type_][1]
        wide = value if type_ == "i64" else self.define(f"arith.extsi {value} : {type_} to i64")
        self.lines.append(f"func.call @print({wide}) : (i64) -> ()")

    def emit_integer_op(self, type_):
        name = self.rng.choice(TOTAL_OPS * 2 + (DIVISIONS + SHIFTS) * (type_ != "i1"))
        if name in TOTAL_OPS:
            right = self.pick(type_)
        else:
            right = self.constant(type_, self.rng.choice([0, 1, 7] if name in SHIFTS else [1, 2, 7, -3]))
        return self.define(f"arith.{name} {self.pick(type_)}, {right} : {type_}"), type_

    def comparison(self, type_):
        type_ = self.rng.choice([type_, type_, *FLOATS])
        op, predicates = ("cmpf", FLOAT_PREDICATES) if type_ in FLOATS else ("cmpi", INTEGER_PREDICATES)
        operands = f"{self.pick(type_)}, {self.pick(type_)}"
        return self.define(f"arith.{op} {self.rng.choice(predicates)}, {operands} : {type_}"), "i1"

    def emit_select(self, type_):
        return self.define(f"arith.select {self.pick('i1')}, {self.pick(type_)}, {self.pick(type_)} : {type_}"), type_

    def cast(self, source):
        value, target = self.pick(source), self.rng.choice([*INTEGERS, *FLOATS])
        if target == source:
            name = self.rng.choice(["index_cast", "index_castui"])
            value, source = self.define(f"arith.{name} {value} : {source} to index"), "index"
        elif target in FLOATS:
            name = self.rng.choice(["sitofp", "uitofp"])
        else:
            name = "trunci" if INTEGERS[target] < INTEGERS[source] else self.rng.choice(["extsi", "extui"])
        return self.define(f"arith.{name} {value} : {source} to {target}"), target

    def real(self, _):
        type_ = self.rng.choice(list(FLOATS))
        if self.rng.random() < 0.2:
            return self.define(f"arith.negf {self.pick(type_)} : {type_}"), type_
        operands = f"{self.pick(type_)}, {self.pick(type_)}"
        return self.define(f"arith.{self.rng.choice(FLOAT_OPS)} {operands} : {type_}"), type_

    def body(self, type_, depth, terminator, argument=None):
        """A few steps whose values go out of scope afterwards. `ending` gets one value of `type_`."""
        outer = self.values
        self.values = {key: list(values) for key, values in outer.items()}
        self.values[type_] += [argument] if argument else []
        for _ in range(self.rng.randrange(4)):
            self.step(depth)
        self.lines.append(terminator.replace("$", f"{self.pick(type_)} : {type_}"))
        self.values = outer

    def conditional(self, type_, depth):
        result = self.define(f"scf.if {self.pick('i1')} -> {type_} {{")
        self.body(type_, depth, "scf.yield $ } else {")
        self.body(type_, depth, "scf.yield $ }")
        return result

    def loop(self, type_, depth):
        lower, upper, step = (self.constant("index", self.rng.randint(*limits)) for limits in ((-1, 1), (0, 3), (1, 2)))
        carried, bounds = self.name(), f"{self.name()} = {lower} to {upper} step {step}"
        result = self.define(f"scf.for {bounds} iter_args({carried} = {self.pick(type_)}) -> {type_} {{")
        self.body(type_, depth, "scf.yield $ }", carried)
        return result

    def emit_branches(self):
        type_, (left, right, join), result = "i32", (self.name("^") for _ in range(3)), self.name()
        self.lines.append(f"cf.cond_br {self.pick('i1')}, {left}, {right}")
        for block in (left, right):
            self.lines.append(f"{block}:")
            self.body(type_, 1, f"cf.br {join}($)")
        self.lines.append(f"{join}({result}: {type_}):")
        self.values[type_].append(result)
