"""Every kind of problem that orchweb reports. The names are stable: people silence and search by them."""

from orchweb.hot.diagnostics.report import Severity
from orchweb.hot.problems import Code

CATALOGUE: dict[str, Code] = {}


def _declare(name: str, summary: str, severity: Severity = Severity.ERROR, structural: bool = False) -> Code:
    CATALOGUE[name] = Code(name, summary, severity, structural)
    return CATALOGUE[name]


def _structural(name: str, summary: str) -> Code:
    return _declare(name, summary, structural=True)


def _warning(name: str, summary: str) -> Code:
    return _declare(name, summary, Severity.WARNING)


# Files
SYNTAX = _structural("syntax", "A file is not valid YAML or JSON, or is not text.")
MISSING_FILE = _declare(
    "missing-file", "A template, environment or `get_file` names a file that is not there."
)
LIMIT_EXCEEDED = _declare("limit-exceeded", "A file, stack or computed value is past one of the limits.")
DUPLICATE_KEY = _warning("duplicate-key", "A map has the same key twice, and only the last one counts.")
YAML_SURPRISE = _warning("yaml-surprise", "An unquoted word such as `0644` or `no` turns into other text.")

# The shape of templates and environments
UNSUPPORTED_FORMAT = _structural("unsupported-format", "The file is a CloudFormation template.")
BAD_VERSION = _structural("bad-version", "`heat_template_version` is missing or unknown.")
UNKNOWN_KEY = _structural("unknown-key", "A section or definition has a key that means nothing there.")
MISSING_KEY = _structural("missing-key", "A definition lacks a key that it needs.")
BAD_DEFINITION = _structural("bad-definition", "A section or definition has the wrong shape.")
BAD_NAME = _structural("bad-name", "A stack, resource or output has a name that is not allowed.")
NAME_TAKEN = _structural("name-taken", "A name is already in use.")

# Parameters and properties
UNKNOWN_PARAMETER = _declare("unknown-parameter", "A name matches no parameter of the template.")
MISSING_PARAMETER = _declare("missing-parameter", "A parameter has no default and was given no value.")
OVERRIDDEN_PARAMETER = _warning(
    "overridden-parameter", "An environment file wins over the `--parameter` of one of Heat's clients."
)
IGNORED_SINKS = _warning("ignored-sinks", "An environment has `event_sinks`, to which orchweb sends nothing.")
UNUSED_DEFAULT = _warning(
    "unused-default", "A name in `parameter_defaults` matches no parameter, but nearly matches one."
)
UNKNOWN_PROPERTY = _declare("unknown-property", "A resource sets a property that its type lacks.")
MISSING_PROPERTY = _declare("missing-property", "A resource leaves out a property that its type requires.")
WRONG_TYPE = _declare("wrong-type", "A value cannot be converted to the type of its parameter or property.")
CONSTRAINT = _declare("constraint", "A value breaks a constraint of its parameter or property.")
UNSUPPORTED_FEATURE = _declare("unsupported-feature", "Heat has this feature, and orchweb cannot honour it.")

# Functions
MALFORMED_CALL = _structural("malformed-call", "A function's arguments are not written in a form it takes.")
UNAVAILABLE_FUNCTION = _structural(
    "unavailable-function", "A function was withdrawn from this version, or is not allowed in a condition."
)
BAD_ARGUMENT = _declare("bad-argument", "A function cannot work with the value it was given.")
BAD_CONDITION = _structural("bad-condition", "A condition is undefined, circular, or not true or false.")
UNKNOWN_RESOURCE = _structural("unknown-resource", "A reference names a resource that is absent or disabled.")
UNKNOWN_ATTRIBUTE = _structural("unknown-attribute", "`get_attr` names an attribute that the type lacks.")
UNKNOWN_OUTPUT = _declare(
    "unknown-output", "`get_attr` names an output or member that a nested stack or a script does not have."
)
PATH_MISSES = _warning("path-misses", "The path in a `get_attr` or `get_param` leads nowhere.")
FUNCTION_AS_DATA = _warning(
    "function-as-data", "A function is too new, mistyped or misplaced, and so is taken as plain data."
)
NEVER_EQUAL = _warning("never-equal", "`equals` compares text with a boolean or a number.")
INDEX_NOT_REPLACED = _warning(
    "index-not-replaced", "`%index%` is used before a group replaces it, or where no group does."
)
UNMATCHED_KEY = _warning(
    "unmatched-key", "A `str_replace` key matches nothing, but nearly matches something."
)
KEY_IN_WORD = _warning("key-in-word", "A `str_replace` key also replaces part of a longer word.")

# What Heat accepts, and a cloud or a server then gets wrong
CLOUD_WILL_REFUSE = _warning("cloud-will-refuse", "An address or a range of ports is one that cannot work.")
RACE = _warning(
    "race", "A resource needs a subnet or a router interface, and nothing makes it wait for that."
)
NEVER_POLLS = _warning("never-polls", "A deployment is aimed at a server that will not ask for it.")
NO_HOOK = _warning("no-hook", "A deployed config has no `group` that names a hook to run it.")
WRONG_HANDLE = _warning("wrong-handle", "A wait condition waits on a handle that its signals will not reach.")
BAD_CLOUD_CONFIG = _warning("bad-cloud-config", "A `#cloud-config` text is not a YAML map.")
USER_DATA_IGNORED = _warning(
    "user-data-ignored", "User data is in a form in which cloud-init will not use it."
)
PART_OVERWRITTEN = _warning(
    "part-overwritten", "One part of a server's user data replaces what another sets."
)

# Types and the registry
UNKNOWN_TYPE = _declare("unknown-type", "A resource's type is neither built in, registered nor a template.")
UNSUPPORTED_TYPE = _declare("unsupported-type", "Heat has this resource type, and orchweb cannot deploy it.")
UNCHECKED_TYPE = _declare(
    "unchecked-type", "A type that orchweb cannot deploy was checked by its schema alone.", Severity.NOTE
)
RETIRED_TYPE = _warning("retired-type", "Heat still accepts this type, and builds nothing for it.")
FACADE_MISMATCH = _declare(
    "facade-mismatch", "A template stands in for a built-in type that it does not fit."
)
WILDCARD_HIDES_ENTRY = _warning(
    "wildcard-hides-entry", "A wildcard in the registry wins over the entry for one type."
)
UNMATCHED_RULE = _warning("unmatched-rule", "Hooks or restricted actions are under a misspelt resource name.")
CYCLE = _declare("cycle", "Resources, templates or registry entries depend on each other in a circle.")

# Running
RESOURCE_FAILED = _declare("resource-failed", "A resource could not be created or deleted.")
DEPLOYMENT_FAILED = _declare("deployment-failed", "A deployment's script reported a failure.")
SCRIPT_NOT_RUN = _declare("script-not-run", "The simulated cloud could not run a deployment's script.")
UNKNOWN_OBJECT = _declare(
    "unknown-object", "A property names a flavor, config or other object that is not there."
)
CLOUD_ERROR = _declare("cloud-error", "The cloud refused a request, or an object ended up in error.")
CLOUD_TOO_OLD = _declare("cloud-too-old", "A resource asks for what needs a newer version of a cloud's API.")
DRIFT = _warning("drift", "An object was changed outside its stack.")
OVER_QUOTA = _declare("over-quota", "A plan needs more than the project's quota has free.")
HANDOVER = _warning("handover", "An update takes an address away from a resource that is still in service.")
USER_DATA_FAILED = _warning(
    "user-data-failed", "A check found that cloud-init failed on a server's user data."
)
ASSUMED = _declare("assumed", "A rehearsal took something for granted.", Severity.NOTE)
STAGED_FAILURE = _declare("staged-failure", "A rehearsal was asked to make a resource fail.")
RESTRICTED = _declare("restricted-action", "An update needs an action that the environment forbids.")
PROTECTED = _declare("protected", "An operation would delete or replace a resource that is protected.")
UNCONFIRMED = _declare(
    "unconfirmed", "A command would destroy a cloud object, and nobody has confirmed that."
)
BAD_MOVE = _declare("bad-move", "A move names no resource, or an address that the resource cannot have.")
BAD_IMPORT = _declare("bad-import", "An object cannot be imported as the resource at that address.")
IMPORT_DIFFERS = _warning("import-differs", "An imported object was changed to agree with its template.")
UNPLANNED = _declare("unplanned", "A resource turned out to need replacing, which the plan did not name.")
NOT_SAVED = _declare("not-saved", "A snapshot lacks the data of a volume or a server.")
NOT_ROLLED_BACK = _warning("not-rolled-back", "An update failed too late for a rollback to undo it.")
LEFT_BEHIND = _warning("left-behind", "An object stays on the cloud, although the stack has no use for it.")
IMMUTABLE = _declare("immutable", "An update changes a parameter or an external id that cannot change.")
MASKED_SECRET = _declare("masked-secret", "A hidden parameter is given the asterisks that mask a secret.")
TIMED_OUT = _declare("timed-out", "The operation's time ran out before a resource was complete.")
GUESTS_CUT_OFF = _declare(
    "guests-cut-off", "A real cloud's servers would be given a loopback address to call."
)
WAIT_FAILED = _declare("wait-failed", "A wait condition's handle was sent a failure.")
WAIT_TIMED_OUT = _declare("wait-timed-out", "A wait condition did not get enough signals in time.")
BROKEN_PLUGIN = _declare("broken-plugin", "The package that adds a resource type is missing, or went wrong.")
BAD_REQUEST = _declare("bad-request", "The API refused a request for a reason that lies in no template.")
INTERNAL_ERROR = _declare("internal-error", "orchweb itself went wrong. The server's log has the details.")

# Tests
EXPECTATION_FAILED = _declare("expectation-failed", "A run of a test did not turn out as the test expects.")
NO_TESTS = _declare("no-tests", "A folder has no test file, or a test file has no run.")

# Someone else's Heat
UNREAD = _warning("unread", "Part of a stack in another Heat could not be read.")
CHECKOUT_DIFFERS = _warning("checkout-differs", "A file of the checkout is not what was deployed.")
PARTIAL_TRACE = _warning("partial-trace", "A status reason could be followed only part of the way.")
NOT_KEPT = _warning("not-kept", "Something does not come along in an import, or in a take-over from Heat.")
HELD_IN_HEAT = _declare("held-in-heat", "A stack in Heat is in no state to be taken over or released.")
