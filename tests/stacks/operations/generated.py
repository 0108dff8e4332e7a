"""Random but valid stacks, with what each should hold once it is built."""

from dataclasses import dataclass, field

from tests.support import blueprint, hot, resource


@dataclass
class Design:
    files: dict = field(default_factory=dict)
    addresses: set = field(default_factory=set)
    servers: int = 0
    fails: bool = False

    @property
    def blueprint(self):
        return blueprint(self.files["main.yaml"], self.files)


def design(random, *, failures=0.0, waits=0.0):
    """Names and values come from small sets, so that two designs have much in common."""
    result = Design()

    def template(file, prefixes):
        resources, readable = {}, [{"get_param": "word"}]
        for name in sorted(random.sample("abcde", random.randint(1, 4)), reverse=random.random() < 0.2):
            here = [f"{prefix}{name}" for prefix in prefixes]
            result.addresses.update(here)
            word = random.choice([*readable, "x", "y"])
            kind = random.choice(kinds(name, file))
            resources[name], attribute = definition(kind, word, f"{file[:-5]}-{name}.yaml", here)
            readable += [{"get_resource": name}] + ([{"get_attr": [name, attribute]}] if attribute else [])
        parameters = {"word": {"type": "string", "default": "x"}}
        result.files[file] = hot(resources, {"out": random.choice(readable)}, parameters=parameters)

    def kinds(name, file):
        usual = {"a": "probe", "b": "server", "c": "nested", "d": "value", "e": "group"}[name]
        choices = [usual] * 5 + ["probe", "value", "key"]
        return [kind for kind in choices if file.count("-") < 2 or kind not in ("nested", "group")]

    def definition(kind, word, child, here):
        if kind == "probe":
            fail = random.random() < failures
            result.fails |= fail and bool(here)
            wait = {"create": 0.05 if random.random() < waits else 0}
            text = {random.choice(["value", "update_replace_value"]): word}
            return resource("TestResource", fail=fail, action_wait_secs=wait, **text), "output"
        if kind == "server":
            result.servers += len(here)
            return resource(
                "OS::Nova::Server", image="debian", flavor="m1.tiny", user_data=word
            ), "first_address"
        if kind == "nested":
            template(child, [f"{address}." for address in here])
            return resource(child, word=word), "out"
        if kind == "group":
            count = random.randint(0, 2)
            members = [f"{address}.{index}" for address in here for index in range(count)]
            result.addresses.update(members)
            template(child, [f"{member}." for member in members])
            return resource("ResourceGroup", count=count, resource_def=resource(child, word=word)), None
        if kind == "key":
            return resource("RandomString", salt=word), "value"
        return resource("Value", value=word), "value"

    template("main.yaml", [""])
    return result
