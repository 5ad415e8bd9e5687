"""Random compute shaders that have one right answer.

Nothing in them is undefined: every variable has a value, indices are reduced to their range,
divisors are positive, shifts are small and loops count to a bound. Floats hold small whole numbers,
so that no order of evaluation rounds. Each invocation has one row of the buffer to itself.
"""

import contextlib
import random
import re
from typing import NamedTuple

UNSIGNED = ["uint8_t", "uint16_t", "uint", "uint64_t"]
SIGNED = ["int8_t", "int16_t", "int", "int64_t"]
FLOATS = ["float16_t", "float", "double"]
SCALARS = UNSIGNED + SIGNED + FLOATS
VECTORS = {
    "u8vec3": "uint8_t", "i16vec3": "int16_t", "uvec3": "uint", "i64vec3": "int64_t",
    "f16vec3": "float16_t", "vec3": "float", "dvec3": "double",
}  # fmt: skip
STRUCTS = {
    "Pair": {"small": "int8_t", "wide": "uint64_t"},
    "Record": {"tag": "uint16_t", "place": "vec3", "pairs": "Pair[2]", "count": "int"},
}
COMPOSITES = [*VECTORS, *STRUCTS, "mat3", "uint[5]", "int16_t[3]", "double[2]", "Pair[2]"]
ROW = {"hash": "uint", "words": "uint[5]", "pair": "Pair", "halves": "int16_t[3]"}
ROW_BYTES = 48


class Variable(NamedTuple):
    name: str
    type: str
    is_writable: bool = True


def parts_of(type):
    """The accessor and the type of each part."""
    if type in STRUCTS:
        return [(f".{name}", member) for name, member in STRUCTS[type].items()]
    element, _, length = type.rstrip("]").partition("[")
    element = "vec3" if type == "mat3" else VECTORS.get(type, element)
    return [] if type in SCALARS else [(f"[{n}]", element) for n in range(int(length or 3))]


def holds(type, wanted):
    return type == wanted or any(holds(part, wanted) for _, part in parts_of(type))


def scalars_in(text, type):
    if type in SCALARS:
        yield text, type
    for accessor, part in parts_of(type):
        yield from scalars_in(text + accessor, part)


def as_small_float(type, text):
    """From -8 to 7. Sums of a few products of those are exact even in a half."""
    integer = "int" if type in SCALARS else "ivec3"
    return f"{type}(({integer}({text}) & 15) - 8)"


def hash_of(text, type):
    if type in FLOATS:
        return f"uint(int({text}))"
    return f"(uint({text}) + uint({text} >> 32))" if "64" in type else f"uint({text})"


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.names, self.functions = 0, []
        self.visible = [Variable(name, "uint", False) for name in ("PUSHED", "SPECIAL")]
        self.visible += [Variable(f"ROW.{name}", type) for name, type in ROW.items()][1:]
        self.exits, self.result_type = [], None

    def chance(self, share):
        return self.random.random() < share

    def declare(self, type, is_writable=True):
        self.names += 1
        self.visible.append(Variable(f"v{self.names}", type, is_writable))
        return self.visible[-1].name

    @contextlib.contextmanager
    def scope(self, *exits):
        before = self.visible[:], self.exits
        self.exits = [*self.exits, *exits]
        yield
        self.visible, self.exits = before

    # Expressions

    def place(self, wanted, depth=0, writes=False):
        """A variable or a part of one, or None. Later variables are likelier."""
        found = [v for v in self.visible if holds(v.type, wanted) and v.is_writable >= writes]
        if not found:
            return None
        text, type, _ = self.pick(found[-3:] if self.chance(0.5) else found)
        while type != wanted:
            parts = parts_of(type)
            accessor, type = self.pick([part for part in parts if holds(part[1], wanted)])
            if accessor[0] == "[" and depth > 0 and self.chance(0.6):
                accessor = f"[{self.value('uint', depth - 1)} % {len(parts)}u]"
            text += accessor
        return text

    def literal(self, type):
        if type in FLOATS:
            return f"{type}({self.random.randrange(-8, 8)})"
        return f"{type}({self.random.getrandbits(self.pick([2, 7, 32, 64]))}ul)"

    def value(self, type, depth=2):
        if depth <= 0 or self.chance(0.15):
            if self.chance(0.9) and (place := self.place(type, depth)):
                return place
            if type in SCALARS:
                return self.literal(type) if self.chance(0.4) else self.conversion(type, 0, "uint")
        elif self.chance(0.1):
            a, b = self.value(type, depth - 1), self.value(type, depth - 1)
            return f"({self.condition(depth - 1)} ? {a} : {b})"
        elif type in SCALARS and self.chance(0.3):
            return self.conversion(type, depth - 1, self.pick(SCALARS))
        elif type in SCALARS or type in VECTORS:
            is_float = VECTORS.get(type, type) in FLOATS
            return (self.float_operation if is_float else self.integer_operation)(type, depth - 1)
        elif self.chance(0.7) and (place := self.place(type, depth)):
            return f"transpose({place})" if type == "mat3" else place
        return f"{type}({', '.join(self.value(part, depth - 1) for _, part in parts_of(type))})"

    def conversion(self, type, depth, source):
        text = self.place("uint") if source == "uint" else self.value(source, depth)
        if type in FLOATS:
            return as_small_float(type, text)
        return f"{type}(int({text}))" if source in FLOATS else f"{type}({text})"

    def integer_operation(self, type, depth):
        forms = ["A + B", "A - B", "A * B", "A ^ B", "A + B * C", "(A & B) + C", "(A | B) - C"]
        forms += ["~A", "-A", "min(A, B)", "max(A, B)", "A / ((B & T(7)) + T(1))"]
        forms += ["A << (B & T(7))", "A >> (B & T(7))"]
        forms += ["A % ((B & T(7)) + T(2))"] if type[0] == "u" else []
        forms += ["A.zxy + B", "mix(A, B, lessThan(B, C))"] if type in VECTORS else []
        return f"{type}({self.filled(self.pick(forms), type, depth)})"

    def float_operation(self, type, depth):
        forms = ["A + B", "A - B", "A * B + C", "-A", "abs(A)", "max(A, B)", "floor(A * T(0.25))"]
        forms += ["cross(A, B)", "A.yzx * dot(B, C)"] if type in VECTORS else []
        forms += ["M * A", "A * M", "(M * M)[1]", "outerProduct(A, B)[2]"] if type == "vec3" else []
        return as_small_float(type, self.filled(self.pick(forms), type, depth))

    def filled(self, form, type, depth):
        """A, B and C become values of the type T, and M a matrix."""
        form = re.sub(r"\bT\b", type, form)
        return re.sub(
            r"\b[ABCM]\b", lambda name: self.value("mat3" if name[0] == "M" else type, depth), form
        )

    def condition(self, depth=1):
        if depth > 0 and self.chance(0.25):
            a, b = self.condition(depth - 1), self.condition(depth - 1)
            return f"({a} {self.pick(['&&', '||', '^^'])} {b})"
        if self.chance(0.5):
            return f"((hash >> {self.random.randrange(8, 28)} & {self.pick([1, 3])}u) == 0u)"
        type, relation = self.pick(SCALARS), self.pick(["<", "<=", ">", ">=", "!="])
        return f"({self.value(type, depth)} {relation} {self.value(type, depth)})"

    # Statements

    def any_type(self):
        return self.pick(self.pick([["uint"], SCALARS, COMPOSITES]))

    def declaration(self, type):
        value = self.value(type)
        return f"{type} {self.declare(type)} = {value};"

    def observation(self, variables):
        """Mixes what the variables hold into the hash, and so into the result."""
        scalars = (scalar for v in variables for scalar in scalars_in(v.name, v.type))
        return "".join(f"hash = hash * 31u + {hash_of(*scalar)};\n" for scalar in scalars)

    def assignment(self):
        type = self.any_type()
        if not (target := self.place(type, 1, writes=True)):
            return self.declaration(type)
        if self.chance(0.2):
            target, other = self.place(type, writes=True), self.place(type, writes=True)
            spare = self.declare(type)
            return f"{type} {spare} = {target}; {target} = {other}; {other} = {spare};"
        return f"{target} = {self.value(type)};"

    def stirring(self):
        type = self.pick(SCALARS)
        return f"hash = hash * 2654435761u + {hash_of(self.value(type, 1), type)};"

    def call(self):
        if not self.functions:
            return self.assignment()
        name, result, parameters = self.pick(self.functions)
        before, arguments = "", []
        for qualifier, type in parameters:
            # Arguments that are written must not overlap, since their order isn't defined.
            place = self.place(type, writes=True) if qualifier else self.value(type, 1)
            if qualifier and (not place or any(place[:3] == other[:3] for other in arguments)):
                before += self.declaration(type)
                place = self.visible[-1].name
            arguments.append(place)
        text = f"{name}({', '.join(arguments)}); "
        text = f"{result} {self.declare(result)} = {text}"
        return before + text + self.observation(self.visible[-1:])

    def early_exit(self):
        word = self.pick([*self.exits, *self.exits, "return"])
        if word != "return":
            with self.scope():
                return f"if ({self.condition()}) {{ {self.assignment()} {word}; }}"
        return f"if ({self.condition()} && hash % 5u == 0u) {self.returning()}"

    def returning(self):
        if self.result_type:
            return f"return {self.value(self.result_type)};"
        return "{ ROW.hash = hash; return; }"

    def branch(self, depth):
        otherwise = f" else {self.block(depth)}" if self.chance(0.5) else ""
        return f"if ({self.condition()}) {self.block(depth)}{otherwise}"

    def switch(self, depth):
        labels = [f"case {n}u" for n in self.random.sample(range(5), 3)]
        labels.insert(self.random.randrange(4), "default")
        selector = self.pick(["(hash >> 9)", "SPECIAL", self.value("uint", 1)])
        with self.scope("break"):
            cases = [
                f"{label}: {self.block(depth, 1)} {'break;' * self.chance(0.6)}"
                for label in labels[self.chance(0.2) :]
            ]
        return f"switch ({selector} % 5u) {{\n" + "\n".join(cases) + "\n}"

    def loop(self, depth):
        """Its counter outlives it, and so do two values. A swap makes phis that read each other."""
        source = self.pick(["(hash >> 11)", "(hash >> 17)", "PUSHED", self.value("uint", 1)])
        bound, counter = self.declare("uint", False), self.declare("uint", False)
        type = self.pick(SCALARS)
        declarations = self.declaration(type) + self.declaration(type)
        a, b = (variable.name for variable in self.visible[-2:])
        with self.scope("break", "continue"):
            changes = [f"{a} = {self.value(type)};", f"{type} spare = {a}; {a} = {b}; {b} = spare;"]
            body = f"{self.pick(changes)} {self.block(depth, 3)}"
        form = self.pick([
            "for (; N < BOUND; N++) { BODY }",
            "while (N++ < BOUND) { BODY }",
            "do { BODY } while (++N < BOUND);",
            "for (;;) { if (++N > BOUND) break; BODY }",
        ])  # fmt: skip
        text = form.replace("BOUND", bound).replace("N", counter).replace("BODY", body)
        start = f"uint {bound} = {source} % 4u + 1u, {counter} = 0u; {declarations}"
        return f"{start}\n{text}\n{self.observation(self.visible[-3:])}"

    def statement(self, depth):
        if depth > 0 and self.chance(0.5):
            return self.pick([self.branch, self.switch, self.loop, self.loop])(depth - 1)
        simple = [self.assignment] * 3 + [self.stirring, self.early_exit] * 2 + [self.call]
        return self.pick(simple)()

    def block(self, depth, length=2):
        with self.scope():
            return "{\n" + "\n".join(self.statement(depth) for _ in range(length)) + "\n}"

    def function(self, name):
        self.result_type = self.any_type()
        parameters = [(self.pick(["", "inout"]), self.any_type()), ("inout", self.any_type())]
        with self.scope():
            head = ", ".join(f"{how} {type} {self.declare(type)}" for how, type in parameters)
            changed = self.visible[-1]
            body = [self.statement(1), f"{changed.name} = {self.value(changed.type)};"]
            body += [self.loop(0) if self.chance(0.5) else self.early_exit(), self.returning()]
        self.functions.append((name, self.result_type, parameters))
        return f"{self.result_type} {name}({head}) {{\n" + "\n".join(body) + "\n}"

    def main(self):
        self.result_type = None
        body = [self.declaration(type) for type in self.random.sample(SCALARS, 4)]
        body += [self.declaration(type) for type in self.random.sample(COMPOSITES, 4)]
        variables = self.visible[-8:]
        body += [self.loop(2), self.call(), self.switch(1), self.branch(1), self.loop(1)]
        body += [self.observation(variables), self.returning()]
        return "void main() { hash = ROW.hash;\n" + "\n".join(body) + "\n}"


def program(seed):
    """GLSL for glsl.shader. Specialization constant 0 is the size of a workgroup."""
    writer = Writer(seed)
    lines = [
        f"struct {name} {{ {' '.join(f'{type} {part};' for part, type in members.items())} }};"
        for name, members in (STRUCTS | {"Row": ROW}).items()
    ]
    lines.append("""layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint SPECIAL = 3;
layout(push_constant) uniform Push { uint PUSHED; };
layout(binding = 0) buffer Rows { Row rows[]; };
#define ROW rows[gl_GlobalInvocationID.x]
uint hash;""")
    writer.visible.append(Variable("hash", "uint", False))
    return "\n".join([*lines, writer.function("inner"), writer.function("outer"), writer.main()])
