"""Small OpenACC programs of shapes that no front end writes: empty regions, several blocks, any nesting."""

from itertools import count

_RECIPES = """
acc.private.recipe @private : memref<f32> init {
^bb0(%old: memref<f32>):
  %new = memref.alloca() : memref<f32>
  acc.yield %new : memref<f32>
}
acc.firstprivate.recipe @firstprivate : memref<f32> init {
^bb0(%old: memref<f32>):
  %new = memref.alloca() : memref<f32>
  acc.yield %new : memref<f32>
} copy {
^bb0(%old: memref<f32>, %new: memref<f32>):
  memref.copy %old, %new : memref<f32> to memref<f32>
  acc.terminator
}
acc.reduction.recipe @reduction : memref<f32> reduction_operator <add> init {
^bb0(%old: memref<f32>):
  %new = memref.alloca() : memref<f32>
  %none = arith.constant 0.0 : f32
  memref.store %none, %new[] : memref<f32>
  acc.yield %new : memref<f32>
} combiner {
^bb0(%left: memref<f32>, %right: memref<f32>):
  %one = memref.load %left[] : memref<f32>
  %other = memref.load %right[] : memref<f32>
  %sum = arith.addf %one, %other : f32
  memref.store %sum, %left[] : memref<f32>
  acc.yield %left : memref<f32>
}
func.func @callee() {
  return
}
"""
_ANY = "[#acc.device_type<none>]"
_ROUTINE = " attributes {acc.routine_info = #acc.routine_info<[@routine]>}"


def generate_irregular_program(random):
    """Return a random module. Most results pass the verifier."""
    body = _ProgramGenerator(random).blocks(3, "%zero", "%s", "func.return")
    is_routine = random.random() < 0.2
    text = f"""{_RECIPES}
func.func @f(%a: memref<?xf32>, %s: memref<f32>, %n: index, %c: i1, %v: f32){_ROUTINE * is_routine} {{
%zero = arith.constant 0 : index
%one = arith.constant 1 : index
{body}
}}
"""
    if is_routine:
        text += f"acc.routine @routine func(@f) {random.choice(['gang', 'worker', 'vector', 'seq'])}\n"
    return f"module {{ module {{ {text} }} }}" if random.random() < 0.05 else text


class _ProgramGenerator:
    def __init__(self, random):
        self.random = random
        self.pick = lambda *choices: random.choice(choices)
        self.numbers = count()

    def fresh(self, sigil):
        return f"{sigil}x{next(self.numbers)}"

    def blocks(self, depth, index, scalar, end):
        first, second, label = self.code(depth, index, scalar), self.code(depth - 1, index, scalar), self.fresh("^")
        between = self.pick(
            *[""] * 8,
            f"cf.br {label}\n{label}:",
            f"cf.cond_br %c, {label}a, {label}b\n{label}a:\n{end}\n{label}b:",
            f"cf.br {label}a\n{label}a:\n{self.statement(index, scalar)}\ncf.cond_br %c, {label}a, {label}b\n{label}b:",
            f"{end}\n{label}:",
        )
        return f"{first}\n{between}\n{second}\n{end}"

    def region(self, depth, index, scalar, end="acc.yield"):
        return self.pick("", end) if self.random.random() < 0.15 else self.blocks(depth - 1, index, scalar, end)

    def code(self, depth, index, scalar):
        if depth <= 0:
            return self.pick("", self.statement(index, scalar))
        kinds = {3: [self.compute] * 6, 2: [self.loop] * 4}.get(depth, [self.loop])
        return self.pick(*kinds, self.compute, self.loop, self.data, self.control, self.control)(depth, index, scalar)

    def statement(self, index, scalar):
        x = self.fresh("%")
        add = f"{x}b = arith.addf {x}a, %v : f32"
        return self.pick(
            f"memref.store %v, %a[{index}] : memref<?xf32>",
            f"memref.store %v, {scalar}[] : memref<f32>",
            f"{x}a = memref.load {scalar}[] : memref<f32>\n{add}\nmemref.store {x}b, {scalar}[] : memref<f32>",
            f"{x}a = memref.load {scalar}[] : memref<f32>\nmemref.store {x}a, %a[{index}] : memref<?xf32>",
            f"{x} = memref.alloca({index}) : memref<?xf32>\nmemref.store %v, {x}[%zero] : memref<?xf32>",
            f"acc.atomic.update {scalar} : memref<f32> {{\n^bb0({x}a: f32):\n{add}\nacc.yield {x}b : f32\n}}",
            self.pick("func.call @callee() : () -> ()", "acc.wait"),
        )

    def clause(self, scalar, *kinds):
        """The op before a construct, the construct's clause, and the scalar to use inside."""
        kind, x = self.pick("", "", *kinds), self.fresh("%")
        if not kind:
            return "", "", scalar
        recipe, name = ("", "dataOperands") if kind == "copyin" else (f"recipe(@{kind})", kind)
        entry = f"{x} = acc.{kind} varPtr({scalar} : memref<f32>) {recipe} -> memref<f32>\n"
        return entry, f"{name}({x} : memref<f32>)", self.pick(x, x, scalar)

    def compute(self, depth, index, scalar):
        kind = self.pick("parallel", "parallel", "kernels", "serial")
        entry, clause, scalar = self.clause(scalar, "private", "firstprivate", "reduction", "copyin")
        extra_clauses = self.pick("", "", "", "if(%c)", "self(%c)", "async(%n : index)")
        if kind != "serial":
            extra_clauses += self.pick("", "", " num_gangs({%n : index})", " vector_length(%one : index)")
        end = "acc.terminator" if kind == "kernels" else self.pick("acc.yield", "acc.yield", "acc.terminator")
        return f"{entry}acc.{kind} {clause} {extra_clauses} {{\n{self.region(depth, index, scalar, end)}\n}}"

    def loop(self, depth, index, scalar):
        entry, clause, scalar = self.clause(scalar, "private", "firstprivate", "reduction")
        mode, i = self.pick("independent", "independent", "auto_", "seq"), self.fresh("%")
        levels = "" if mode == "seq" else self.pick("", "", "gang", "worker", "vector", "gang vector")
        tile = self.pick(*[""] * 5, "tile({%n : index})", "tile({%one : index, %n : index})")
        collapse = self.pick(*[""] * 5, f", collapse = [2], collapseDeviceType = {_ANY}")
        control = f"control({i} : index) = (%zero : index) to ({self.pick('%n', index)} : index) step (%one : index)"
        if self.random.random() < 0.1:
            control, i, collapse = "", index, collapse + ", unstructured"
        body = self.region(depth, i, scalar) or "acc.yield"
        attributes = f"attributes {{{mode} = {_ANY}{collapse}}}"
        return f"{entry}acc.loop {levels} {clause} {tile} {control} {{\n{body}\n}} {attributes}"

    def data(self, depth, index, scalar):
        x, (kind, entry) = self.fresh("%"), self.pick(("data", "copyin"), ("host_data", "use_device"))
        head = f"{x} = acc.{entry} varPtr({scalar} : memref<f32>) -> memref<f32>\nacc.{kind} {self.pick('', 'if(%c)')}"
        body = self.region(depth + self.pick(0, 1), index, self.pick(x, scalar), "acc.terminator")
        return f"{head} dataOperands({x} : memref<f32>) {{\n{body}\n}}"

    def control(self, depth, index, scalar):
        i = self.fresh("%")
        head, index = self.pick(
            ("scf.if %c", index),
            (f"scf.for {i} = %zero to %n step %one", i),
            (f"scf.parallel ({i}) = (%zero) to (%n) step (%one)", i),
            ("scf.execute_region", None),
        )
        if index is None:
            return f"{head} {{\n{self.blocks(depth - 1, '%zero', scalar, 'scf.yield')}\n}}"
        return f"{head} {{\n{self.code(depth - self.pick(0, 1), index, scalar)}\n}}"
