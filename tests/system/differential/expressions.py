"""Random expressions. Most of each is well typed, so that a mistake deep inside it is reached."""

from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.versions import NEWTON, SPELLINGS, VERSIONS, WALLABY
from tests.system.differential.cases import Case

TEXTS = [
    "",
    "a",
    "b",
    "ab",
    "a,b",
    "a, b,,c",
    "X",
    "XY",
    "X-Y/a",
    "1",
    "0",
    " ",
    ",",
    "é",
    "€ x",
    "[1, 2]",
    '{"a": 1}',
]
KEYS = ["a", "b", "ab", "X", "Y", "XY", "1"]
PARAMETERS = {
    "text": {"type": "string", "default": "a,X b"},
    "number": {"type": "number", "default": 1},
    "flag": {"type": "boolean", "default": True},
    "texts": {"type": "comma_delimited_list", "default": "a, b,X"},
    "map": {"type": "json", "default": {"a": ["x", {"b": None}], "b": "Y", "1": 2.5}},
    "secret": {"type": "string", "default": "Xyzzy-ab", "hidden": True},
}
CONDITIONS = {"on": True, "off": {"not": {"get_param": "flag"}}}
RESOURCES = {"held": {"type": "OS::Heat::Value", "properties": {"value": PARAMETERS["map"]["default"]}}}
FILES = {"script.sh": "echo X\n"}
QUERIES = {
    "text": [
        "$.data.toUpper()",
        "'{0}:{k}'.format($.data, k => 1)",
        "$.data.replace(regex('[aX]'), '_')",
        "$.data * 2",
    ],
    "texts": ["$.data.where($ != 'a')", "$.data.distinct().orderBy($)", "$.data.select(format('<{}>', $))"],
    "list": ["$.data.flatten()", "$.data + [1]", "coalesce($.data, []).skip(1)", "$.data.first()"],
    "map": ["$.data.mergeWith({a => 1})", "dict($.data.items().select([$[0] + '!', $[1]]))", "$.data.a"],
    "number": ["$.data / 2", "pow($.data, 2)", "int($.data)", "datetime(2020, 1, 1).year + $.data"],
    "flag": ["not $.data", "$.data = null", "bool($.data)", "isString($.data)"],
}
MAKERS = {
    "text": "list_join str_replace str_replace_strict str_replace_vstrict digest make_url get_file "
    "Fn::Join Fn::Replace Fn::Base64 Fn::Select",
    "texts": "str_split repeat filter list_concat list_concat_unique Fn::Split",
    "list": "repeat filter list_concat list_concat_unique",
    "map": "map_merge map_replace Fn::MemberListToMap",
    "flag": "contains",
    "number": "",
}
"""The functions that give each kind of value, beside those that give any."""
GENERAL = ["get_param", "if", "yaql", "Ref"]
UNCOMPARABLE = {"Fn::GetAZs"}
"""It asks Nova."""
OPERATORS = ["equals", "not", "and", "or"]


def expression_cases(random, count):
    names = sorted(FUNCTIONS.keys() - UNCOMPARABLE)
    for number in range(count):
        name = names[number % len(names)]
        version = random.choice(versions_with(name) if random.random() < 0.95 else VERSIONS)
        writer = Writer(random, version, f"case{number}")
        output = writer.output(name)
        spelling = random.choice([spelt for spelt, date in SPELLINGS.items() if date == version])
        yield Case("expressions", spelling, writer.name, output, writer.sections, files=FILES)


def versions_with(name):
    return [version for version in VERSIONS if _has(version, name)]


def _has(version, name):
    function = FUNCTIONS[name]
    return (function.since or function.in_conditions_since) <= version < (function.withdrawn or "9")


class Writer:
    def __init__(self, random, version, name):
        self.random, self.version, self.name = random, version, name
        self.sections = {"parameters": PARAMETERS} | (
            {"conditions": dict(CONDITIONS)} if version >= NEWTON else {}
        )
        self.depth, self.in_condition = 0, False

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def some(self, make, least=0, most=3):
        return [make() for _ in range(self.random.randint(least, most))]

    def output(self, function):
        if function not in OPERATORS:
            return {"value": self.call(function, self.pick(*MAKERS))}
        condition = self.condition(function)
        if self.chance(0.3):
            return {"value": "yes", "condition": condition}
        return {"value": {"if": [condition, "yes", "no"]}}

    def value(self, kind=None):
        if kind is None or self.chance(0.06):
            kind = self.pick(*MAKERS, "null")
        if kind == "null":
            return None
        if self.depth < 3 and self.chance(0.3):
            names = (
                ["get_param"] if self.in_condition and self.chance(0.9) else [*MAKERS[kind].split(), *GENERAL]
            )
            return self.call(
                self.pick(*(n for n in names if _has(self.version, n) or self.chance(0.01))), kind
            )
        self.depth += 1
        literal = self.literal(kind)
        self.depth -= 1
        return literal

    def literal(self, kind):
        most = max(0, min(3, 5 - self.depth))
        match kind:
            case "text":
                return self.pick(*TEXTS)
            case "number":
                return self.pick(0, 1, 2, -1, 1.0, 1.5, 80, 1e22)
            case "flag":
                return self.chance(0.5)
            case "map":
                return {self.pick(*KEYS): item for item in self.some(self.value, most=most)}
        return self.some(lambda: self.value("text" if kind == "texts" else None), most=most)

    def call(self, name, kind):
        self.depth += 1
        argument = self.argument(name, kind)
        if self.chance(0.05):
            argument = self.spoiled(argument)
        self.depth -= 1
        return {name: argument}

    def spoiled(self, argument):
        """Arguments with one too many or too few, or something else altogether."""
        if self.chance(0.4) or not argument or not isinstance(argument, list | dict):
            return self.pick(None, 1, True, "", "text", [], {}, [None], {"a": 1})
        if isinstance(argument, list):
            return self.pick(argument[1:], argument[:-1], [*argument, self.literal("text")])
        return self.pick(dict(list(argument.items())[1:]), argument | {"extra": self.literal("text")})

    def condition(self, operator=None):
        if operator is None and (self.depth > 2 or self.chance(0.6)):
            return (
                self.pick("on", "off", True, False) if self.chance(0.95) else self.pick(None, "nope", 1, [])
            )
        outer, self.in_condition = self.in_condition, True
        condition = self.call(operator or self.pick(*OPERATORS, "contains", "yaql", "get_param"), "flag")
        self.in_condition = outer
        if "conditions" not in self.sections or self.chance(0.7):
            return condition
        name = f"{self.name}-{len(self.sections['conditions'])}"
        self.sections["conditions"][name] = condition
        return name

    def path(self):
        return self.some(lambda: self.pick("a", "a", "b", "1", "0", 0, 1, -1, 5, None, True, 1.0, ["a"]))

    def argument(self, name, kind):
        value, some, pick = self.value, self.some, self.pick
        match name:
            case "get_param" | "Ref":
                parameter = kind if kind in PARAMETERS and self.chance(0.9) else pick(*PARAMETERS, "nope")
                return [parameter, *self.path()] if name != "Ref" and self.chance(0.3) else parameter
            case "get_attr":
                self.sections["resources"] = RESOURCES
                return pick(
                    *[["held", "value", *self.path()]] * 12, ["held"], ["held", "nope"], ["nope", "value"]
                )
            case "get_resource":  # A real id is random.
                return pick("nope", None, ["nope"], {"get_param": "text"})
            case "get_file":
                return pick(*["script.sh"] * 10, "nope.sh", {"list_join": [".", ["script", "sh"]]})
            case "resource_facade" | "Fn::ResourceFacade":
                return pick("metadata", "update_policy", "Metadata", "DeletionPolicy")
            case "if":
                short = self.chance(0.4 if self.version >= WALLABY else 0.02)
                return [self.condition(), *(value(kind) for _ in range(1 if short else 2))]
            case "equals":
                first = value()
                return [first, first if self.chance(0.3) else value()]
            case "not":
                return self.condition()
            case "and" | "or":
                return some(self.condition, least=2)
            case "list_join" | "Fn::Join":
                several = self.chance(0.4 if self.version > "2015-10" else 0.03)
                return [
                    value("text"),
                    *some(lambda: value(pick("texts", "texts", "list")), 1, 3 if several else 1),
                ]
            case "str_replace" | "str_replace_strict" | "str_replace_vstrict":
                return {"template": pick(value("text"), "XY ab1 b a, X Y"), "params": value("map")}
            case "Fn::Replace":
                return [value("map"), pick(value("text"), "XY ab1 b a, X Y")]
            case "str_split":
                return [
                    pick(",", value("text")),
                    value("text"),
                    *some(lambda: value("number"), most=kind != "texts"),
                ]
            case "Fn::Split":
                return [pick(",", value("text")), value("text")]
            case "digest":
                return [
                    pick("md5", "sha1", "SHA256", "sha512", "sha3_224", "shake_128", value("text")),
                    value("text"),
                ]
            case "make_url":
                return self.url()
            case "repeat":
                loops = {
                    pick(*KEYS): items for items in some(lambda: value(pick("texts", "texts", "map")), 1, 2)
                }
                permutations = {"permutations": value("flag")} if self.chance(0.3) else {}
                return {
                    "for_each": loops,
                    "template": value("text" if kind == "texts" else None),
                    **permutations,
                }
            case "map_merge":
                return some(lambda: value("map"))
            case "map_replace":
                parts = some(lambda: pick("keys", "values"), most=2)
                changes = {part: {pick(*KEYS): pick(*KEYS, value()) for _ in range(3)} for part in parts}
                return [value("map"), changes if self.chance(0.9) else value("map")]
            case "filter":
                return [value("texts"), value("texts")] if kind == "texts" else [value("list"), value("list")]
            case "list_concat" | "list_concat_unique":
                return some(lambda: value("texts" if kind == "texts" else "list"))
            case "contains":
                return [value(pick("text", None)), value(pick("text", "texts", "list"))]
            case "yaql":
                expression = (
                    pick(*QUERIES[kind]) if self.chance(0.93) else pick("$.data +", "$", value("text"))
                )
                return {"expression": expression, "data": value(kind)}
            case "Fn::Select":
                return [value(pick("number", "number", "text")), value(pick("texts", "list", "map", "text"))]
            case "Fn::Base64":
                return value("text")
            case "Fn::MemberListToMap":
                lines = some(lambda: f".member.{pick(0, 0, 1, 10)}.{pick('K', 'V')}={pick(*TEXTS)}", most=8)
                return [
                    "K",
                    pick("V", "V", "K", value("text")),
                    lines if self.chance(0.8) else value("texts"),
                ]
        raise NotImplementedError(f"Say here how the arguments of {name} are written.")

    def url(self):
        parts = {
            "scheme": self.pick("https", "mysql+pymysql", "file", "x:", self.value("text")),
            "username": self.pick("a@b", self.value("text")),
            "password": self.pick("p/w:", self.value("text")),
            "host": self.pick("db", "fd00::1", "[fd00::1]", self.value("text")),
            "port": self.pick(80, 443, "8080", "65536", self.value("number")),
            "path": self.pick("/a b", "//a", self.value("text")),
            "query": self.value("map"),
            "fragment": self.value("text"),
        }
        return {part: value for part, value in parts.items() if self.chance(0.5)}
