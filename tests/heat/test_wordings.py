"""Each kind of message in which Heat names a place. The reasons are made up, in Heat's forms."""

import textwrap

import pytest

from orchweb.engine.plan.validate import validate
from orchweb.heat.inspection.causes import from_reason_alone
from tests.heat.test_locate import located
from tests.support import blueprint, hot, resource

FILES = {
    "main.yaml": """\
heat_template_version: 2021-04-16
parameter_groups:
  - label: All
    parameters:
      - size  # grouped
parameters:
  size: {type: number, default: 1}  # size
  motto:  # motto
    type: string  # motto's type
    label: Motto  # label
conditions:  # conditions
  big: {equals: [{get_param: size}, 9]}  # big
  small: {not: big}  # use of big
resources:  # resources
  salt:  # salt
    type: OS::Heat::RandomString  # random type
    deletion_policy: Retain  # policy
    properties:  # salt's properties
      length: 8  # length
      salt: x  # seasoning
  motd:  # motd
    type: OS::Heat::Value
    condition: small  # use of small
    depends_on:
      - shed  # depends
    properties:
      value:
        - {get_attr: [salt, value]}  # first read
        - {get_resource: salt}  # second read
        - {get_attr: [pool, resource.0.pump]}  # member read
        - {get_file: words.txt}  # file
        - {digest: [md5, a]}  # function
  shed:  # shed
    type: parts/shed.yaml  # template
    properties: {load: 1}  # load
  pool:  # pool
    type: OS::Heat::ResourceGroup
    properties: {resource_def: {type: Farm::Well}}  # well type
  old:
    type: OS::Heat::None
    external_id: abc-123  # external
outputs:  # outputs
  total:
    value: 1  # total
""",
    "parts/shed.yaml": """\
heat_template_version: wallaby  # version
parameters:  # shed's parameters
  load: {type: number}
  tools: {type: string, default: ''}  # tools
resources:
  door: {type: OS::Heat::None}  # door
  pump: {type: OS::Heat::None}  # shed's pump
  lock:
    type: OS::Heat::None
    properties:
      on_door: {get_resource: door}  # door read
""",
    "well.yaml": """\
heat_template_version: 2021-04-16
resources:
  pump: {type: OS::Heat::None}  # well's pump
""",
    "words.txt": "hello",
    "env.yaml": """\
parameters:
  size: 2  # given size
parameter_merge_strategies:
  motto: merge  # strategy
event_sinks: []  # sinks
resource_registry:
  Farm::Well: well.yaml  # registry
  resources:
    salt:
      hooks: pre-create  # hook
""",
}
FARM = blueprint(FILES["main.yaml"], FILES, FILES["env.yaml"])
ID = "[0f0f0f0f-1111-2222-3333-444444444444]"
STACK = f'Stack "farm" {ID}'
FAILED = "Resource CREATE failed: "
IN_SHED = "ERROR: resources.shed<file:///src/parts/shed.yaml>: : "

KINDS = [
    ("first read", 'The specified reference "salt" (in motd.Properties.value[0]) is incorrect.'),
    ("second read", 'The specified reference "salt" (in motd.Properties.value[1]) is incorrect.'),
    ("depends", 'The specified reference "shed" (in motd) is incorrect.'),
    ("door read", 'The specified reference "door" (in unknown) is incorrect.'),
    ("door read", f'{IN_SHED}The specified reference "door" (in lock.Properties.on_door) is incorrect.'),
    ("first read", "The Referenced Attribute (salt value) is incorrect."),
    ("first read", f"{FAILED}Error: resources.motd: The Referenced Attribute (salt value) is incorrect."),
    ("first read", f"{FAILED}KeyError: salt: Invalid attribute value"),
    ("member read", "Member '0' not found in group resource 'pool'."),
    ("pool", f'CREATE aborted (Task create from ResourceGroup "pool" {STACK} Timed out)'),
    ("shed", f'UPDATE aborted (Task update from TemplateResource "shed" {ID} {STACK} Timed out)'),
    ("shed's pump", f'Task create from NoneResource "pump" Stack "farm-shed-abcdefgh2345" {ID} Timed out'),
    (
        "well's pump",
        f'Task create from NoneResource "pump" Stack "f-pool-abcdefgh2345-0-bcdefgh23456" {ID} Timed out',
    ),
    ("door", f'resources.shed: CREATE aborted (Task create from NoneResource "door" {STACK} Timed out)'),
    ("salt", 'Resource salt is missing "type"'),
    ("salt", 'Resource "salt" has no type'),
    ("salt", 'Non-empty resource type is required for resource "salt"'),
    ("salt's properties", "Resource salt properties type must be object"),
    ("policy", '"deletion_policy" is not a valid keyword inside a resource definition'),
    ("policy", "Invalid keyword(s) inside a resource definition: {'deletion_policy'}"),
    ("policy", 'Invalid deletion policy "Retain"'),
    ("policy", "Invalid DeletionPolicy Retain"),
    ("policy", '"Retain" deletion policy not supported'),
    ("external", "Invalid external resource: Resource abc-123 (OS::Heat::None) can not be found."),
    ("external", "Invalid dependency with external OS::Heat::None resource: abc-123"),
    ("salt", "Duplicate names set([u'salt'])"),
    ("salt", "The Resource (salt) is not available."),
    ("door", "The Resource (door) could not be found in Stack farm-shed-abcdefgh2345."),
    ("salt", "The Resource salt requires replacement."),
    ("salt", "The physical resource for (salt) exists."),
    ("shed", "Cannot suspend shed, stack not created"),
    ("salt", "Resource salt create failed: No."),
    (
        "length",
        "NotSupported: Update to properties length, salt of salt (OS::Heat::RandomString) is not supported.",
    ),
    ("length", "Unknown Property length"),
    ("length", "Property error : salt: length 8 is out of range (min: 9, max: 512)"),
    ("length", "Property error: salt.Properties.length: 8 is out of range"),
    ("salt's properties", "Property error : salt: Property sequence not assigned"),
    (
        "salt's properties",
        f"{FAILED}resources.salt: At least one of the following properties must be specified: a.",
    ),
    ("seasoning", "resources.salt: Cannot define the following properties at the same time: salt, sequence."),
    ("length", f"{FAILED}ResourcePropertyDependency: resources.salt: length cannot be specified without b."),
    ("motto", "The Parameter (motto) was not provided."),
    ("motto", "Missing parameter motto"),
    ("tools", f"{IN_SHED}The Parameter (tools) was not provided."),
    ("tools", f"{IN_SHED}Parameter 'tools' is invalid: Too blunt."),
    ("size", "Parameter 'size' is invalid: 2 is out of range"),
    ("given size", "The Parameter (size) was not defined in template."),
    ("size", "The following parameters are immutable and may not be updated: size, motto"),
    ("motto", "Missing parameter type for parameter: motto"),
    ("motto", "Invalid parameter constraints for parameter motto, expected a list"),
    ("label", "Invalid key 'label' for parameter (motto)"),
    ("size", "Invalid type (number)"),
    (
        "grouped",
        "parameter_groups.All: The grouped parameter size does not reference a valid parameter.",
    ),
    ("big", 'Condition validation error: Circular definition for condition "big"'),
    ("big", 'The definition of condition "big" is invalid: 9'),
    ("big", "conditions.big.equals: Arguments must be a pair"),
    ("use of big", 'Invalid condition "big"'),
    ("use of small", 'ValueError: resources.motd.condition: Invalid condition "small"'),
    ("total", "Output validation error: outputs.total.value: No."),
    ("total", "Output validation error: Outputs.total.Value: No."),
    ("function", "The function digest is not supported in this version of HOT."),
    ("template", 'Could not fetch remote template "file:///src/parts/shed.yaml": Invalid URL scheme file'),
    ("template", "Could not fetch remote template 'parts/shed.yaml': Invalid URL scheme"),
    ("registry", "Could not fetch contents for file:///src/well.yaml"),
    ("file", 'No content found in the "files" section for get_file path: file:///src/words.txt'),
    ("random type", "The Resource Type (OS::Heat::RandomString) could not be found."),
    ("well type", "Unknown resource Type : Farm::Well"),
    ("well type", "HEAT-E99001 Service farm is not available for resource type Farm::Well, reason: No."),
    ("registry", "Required property depth for facade Farm::Well missing in provider"),
    ("registry", "Provider requires property depth unknown in facade Farm::Well"),
    ("version", 'The template version is invalid: "heat_template_version: wallaby". It should be another.'),
    ("version", "Unknown version (heat_template_version: wallaby). Should be one of: juno"),
    ("load", f"{FAILED}resources.shed: Parameter 'load' is invalid: Too heavy."),
    ("shed's parameters", f"{IN_SHED}The template section is invalid: parameters"),
    ("conditions", "The template section is invalid: conditions"),
    ("outputs", '"outputs" is not a valid template section'),
    ("resources", '"resources" must contain a map of resource maps. Found a [list] instead'),
    ("sinks", 'environment has wrong section "event_sinks"'),
    ("strategy", "Invalid merge strategy 'merge' for parameter 'motto'."),
    ("strategy", "Conflicting merge strategy 'merge' for parameter 'motto' in file 'file:///src/env.yaml'."),
    ("hook", 'Invalid hook type "pre-create" for resource breakpoint, acceptable hook types are: ()'),
    (
        "motd",
        f'Circular Dependency Found: {{RandomString "salt" {STACK}: {{Value "motd" {STACK}}}, '
        f'Value "motd" {STACK}: {{TemplateResource "shed" {STACK}}}, '
        f'TemplateResource "shed" {STACK}: {{Value "motd" {STACK}}}}}',
    ),
    ("motd", 'Circular Dependency Found: {Value "motd": {Other "shed"}, Other "shed": {Value "motd"}}'),
    ("door", f"{FAILED}resources.door: resources.shed.Went wrong: badly"),
    ("well's pump", f"{FAILED}resources.pump: resources.pool.resources[0].Went wrong: badly"),
]


def marks(causes):
    return [FILES[cause.file].splitlines()[cause.line - 1].partition("  # ")[2] for cause in causes]


@pytest.mark.parametrize(("mark", "reason"), KINDS)
def test_each_kind_leads_to_its_line(mark, reason):
    causes, doubts = located(FARM, reason)

    assert (marks(causes), doubts) == ([mark], "")


@pytest.mark.parametrize(("mark", "reason"), KINDS)
def test_each_kind_is_found_when_it_is_wrapped_and_quoted(mark, reason):
    pasted = textwrap.indent(textwrap.fill(f"ERROR: {reason.removeprefix('ERROR: ')}", 23), "> ")

    assert marks(located(FARM, pasted)[0]) == [mark]


@pytest.mark.parametrize(("mark", "reason"), KINDS)
def test_an_inspection_with_nothing_but_the_reason_finds_the_same_line(mark, reason):
    assert marks(from_reason_alone(validate(FARM).node, reason)) == [mark]


@pytest.mark.parametrize(
    "reason",
    [
        'The specified reference "salt" (in barn.Properties.value) is incorrect.',
        f'CREATE aborted (Task create from Server "barn" {STACK} Timed out)',
        f"Task stack_task from {STACK} Timed out",
        'Could not fetch remote template "file:///src/woodshed.yaml": No.',
        'Circular Dependency Found: {Value "motd": {Other "barn"}, Other "barn": {Value "motd"}}',
        "The Flavor (salt) could not be found.",
        "Deployment to server failed: The Parameter (motto) was not provided.",
    ],
)
def test_words_that_name_nothing_in_the_files_lead_nowhere(reason):
    assert located(FARM, reason)[0] == []


def test_words_that_fit_several_places_list_them_and_choose_none():
    causes, doubts = located(FARM, "The Resource (pump) is not available.")

    assert causes == []
    assert "fits several places: well.yaml:3, parts/shed.yaml:7" in doubts


def test_what_a_guest_or_a_cloud_said_is_not_searched_for_names():
    reason = (
        f'{FAILED}ResourceInError: resources.shed: Went to status ERROR due to "Unknown Property on_door"'
    )

    assert marks(located(FARM, reason)[0]) == ["shed"]


def test_a_file_that_two_resources_use_gives_the_line_and_no_parent():
    plan = blueprint(hot({"a": resource("w.yaml"), "b": resource("w.yaml")}), {"w.yaml": FILES["well.yaml"]})

    (cause,), _ = located(plan, "The Resource (pump) is not available.")

    assert (cause.file, cause.line, cause.resource, cause.trace) == ("w.yaml", 3, None, ())


def test_a_place_in_a_group_names_no_member():
    (cause,), _ = located(FARM, dict(KINDS[:13])["well's pump"])

    assert cause.resource == "pool.*.pump"


BROKEN = {
    "reference": (
        hot({"salt": resource("None"), "a": resource("None", x={"get_resource": "sallt"})}),
        'The specified reference "sallt" (in a.Properties.x) is incorrect.',
        "Did you mean salt?",
    ),
    "parameter": (
        hot({"a": resource("Value", value={"get_param": "sise"})}, parameters={"size": {"type": "string"}}),
        "The Parameter (sise) was not provided.",
        "Did you mean size?",
    ),
    "cycle": (
        hot({"a": resource("None", "b"), "b": resource("None", "a")}),
        'Circular Dependency Found: {Value "b": {Value "a"}, Value "a": {Value "b"}}',
        "a needs b by depends_on",
    ),
    "conditions": (
        hot({"a": resource("None") | {"condition": "y"}}, conditions={"x": {"not": "y"}, "y": {"not": "x"}}),
        'Condition validation error: conditions.y.not: Circular definition for condition "y"',
        "x needs y, y needs x",
    ),
    "nesting": (
        hot({"a": resource("main.yaml")}),
        "Request limit exceeded: Recursion depth exceeds 5.",
        "holds itself",
    ),
    "version": (
        hot(version="2021-04-17"),
        'The template version is invalid: "heat_template_version: 2021-04-17".',
        "Did you mean",
    ),
    "no type": (hot({"a": {"properties": {}}}), "Each resource must contain a type key.", "type"),
    "required property": (hot({"a": resource("Value")}), "Property value not assigned", "value"),
}


@pytest.mark.parametrize("mistake", BROKEN)
def test_a_mistake_that_validation_finds_too_is_given_in_its_words(mistake):
    main, reason, said = BROKEN[mistake]

    (cause,), doubts = located(blueprint(main), f"ERROR: {reason}")

    assert said in f"{cause.message} {cause.hint}"
    assert reason not in cause.message
    assert doubts == ""


def test_a_path_that_heat_has_turned_inside_out_is_followed_into_a_chain():
    files = {
        "chain.yaml": hot({"Chain": resource("ResourceChain", resources=["a.yaml", "b.yaml"])}),
        "a.yaml": hot(),
        "b.yaml": hot(parameters={"image": {"type": "string"}}),
    }
    said = "Property error: resources[1].properties: Property image not assigned"

    (cause,), doubts = located(
        blueprint(hot({"All": resource("chain.yaml")}), files),
        f"{FAILED}resources.Chain: resources.All.{said}",
    )

    assert (cause.code, cause.file, cause.resource, doubts) == (
        "missing-property",
        "chain.yaml",
        "All.Chain.1",
        "",
    )


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ('ResourceInError: resources.salt: Went to status ERROR due to "No valid host was found."', "flavor"),
        ("OverQuotaClient: resources.salt: Quota exceeded for resources: ['port'].", "quota"),
        ("Conflict: resources.salt: No more IP addresses available on network 1.", "no free address"),
        ("Forbidden: resources.salt: rule:create_port is disallowed by policy", "role"),
    ],
)
def test_a_clouds_common_refusal_gets_a_next_step(said, advice):
    (cause,), _ = located(FARM, FAILED + said)
    (inspected,) = from_reason_alone(validate(FARM).node, FAILED + said.replace("resources.salt: ", ""))

    assert marks([cause]) == ["salt"]
    assert advice in cause.hint
    assert inspected.hint == cause.hint


def test_a_scripts_words_are_not_taken_for_a_clouds_refusal():
    (cause,), _ = located(FARM, f"{FAILED}Error: resources.salt: Deployment to server failed: Quota exceeded")

    assert cause.hint is None
