"""Where a refused value was written, and what changed since a resource worked."""

import pytest

from orchweb.engine.plan.validate import validate
from orchweb.hot.diagnostics.report import Diagnostic
from tests.engine.apply.support import probe
from tests.support import blueprint, hot, resource

ADDRESS = {"get_param": "address"}
ENV = "parameters:\n  other: x\n  address: PUT THE ADDRESS HERE\n"


def port(address=ADDRESS):
    return resource("OS::Neutron::Port", network="private", fixed_ips=[{"ip_address": address}])


def template(resources, outputs=None, **declaration):
    parameters = {"other": {"type": "string", "default": ""}, "address": {"type": "string", **declaration}}
    return hot(resources, outputs, parameters=parameters)


def diagnostics(*args, **kwargs):
    return validate(blueprint(*args, **kwargs)).diagnostics


def said(diagnostic):
    return [(place.file, place.relation, place.snippet.strip()) for place in diagnostic.related]


@pytest.mark.parametrize(
    "holder",
    [
        port(),
        resource("nic.yaml", address=ADDRESS),
        resource("ResourceGroup", count=2, resource_def=port()),
        resource("ResourceGroup", count=2, resource_def=resource("nic.yaml", address=ADDRESS)),
        port({"if": [True, ADDRESS, "10.0.0.1"]}),
    ],
)
def test_a_bad_value_names_the_environment_line_that_supplied_it(holder):
    [error] = diagnostics(template({"holder": holder}), {"nic.yaml": template({"port": port()})}, ENV)
    assert said(error) == [("env.yaml", "value", "address: PUT THE ADDRESS HERE")]
    assert Diagnostic.from_json(error.to_json()).related == error.related


@pytest.mark.parametrize(
    ("given", "env", "expected"),
    [
        ({"address": "soon"}, None, ("main.yaml", "value", "address: soon")),
        ({}, "parameter_defaults:\n  address: soon\n", ("env.yaml", "value", "address: soon")),
        ({}, None, ("nic.yaml", "value", "default: later")),
    ],
)
def test_the_supplier_may_be_a_parent_a_parameter_default_or_a_default(given, env, expected):
    files = {"nic.yaml": template({"port": port()}, default="later")}
    [error] = diagnostics(hot({"nic": resource("nic.yaml", **given)}), files, env)
    assert said(error) == [expected]


@pytest.mark.parametrize("declaration", [{}, {"constraints": [{"custom_constraint": "ip_addr"}]}])
def test_a_value_from_the_request_says_so(declaration):
    [error] = diagnostics(template({"port": port()}, **declaration), parameters={"address": "soon"})
    assert "came with the request" in error.related[0].message


def test_a_value_that_its_parameter_refuses_points_at_the_declaration_too():
    [error] = diagnostics(template({}, constraints=[{"custom_constraint": "ip_addr"}]), env=ENV)
    assert (error.file, error.line) == ("env.yaml", 3)
    assert said(error) == [("main.yaml", "declaration", "address:")]


def test_a_value_that_is_written_in_place_has_no_other_place():
    [error] = diagnostics(hot({"port": port("soon")}))
    assert error.related == ()


def test_a_computed_value_names_what_it_is_made_from():
    [error] = diagnostics(template({"port": port({"list_join": [".", [ADDRESS, "1"]]})}), env=ENV)
    assert said(error) == [("env.yaml", "part", "address: PUT THE ADDRESS HERE")]


def test_a_function_that_fails_on_an_index_names_the_text_that_lacks_it():
    [warning] = diagnostics(template({}, {"port": {"str_split": [":", ADDRESS, 1]}}), env=ENV)
    assert said(warning) == [("env.yaml", "part", "address: PUT THE ADDRESS HERE")]


def test_one_bad_value_in_several_places_is_one_diagnostic_and_two_values_are_two():
    resources = {"a": port(), "b": resource("nic.yaml", address=ADDRESS), "c": port({"get_param": "other"})}
    first, second = diagnostics(template(resources), {"nic.yaml": template({"port": port()})}, ENV)
    assert [(place.file, place.relation) for place in first.related] == [
        ("env.yaml", "value"),
        ("nic.yaml", "use"),
    ]
    assert said(second) == [("env.yaml", "value", "other: x")]


def test_two_paths_that_miss_in_one_value_stay_two():
    resources = {name: resource("Value", value={"get_param": ["map", name]}) for name in ("left", "right")}
    main = hot(resources, parameters={"map": {"type": "json", "default": {"lef": 1, "righ": 2}}})
    assert len(diagnostics(main)) == 2


def test_the_line_of_a_hidden_value_is_masked():
    [error] = diagnostics(template({"port": port()}, hidden=True), env=ENV)
    assert error.related[0].line == 3
    assert "PUT THE" not in str(error.to_json())


def changes(stack):
    [cause] = [cause for cause in stack.store.causes[len(stack.store.operations)] if cause.is_error]
    return [place.message for place in cause.related if place.relation == "change"]


def test_a_resource_that_worked_says_what_has_changed_since(stack):
    stack.deploy(hot({"job": probe(value="one")}))
    stack.deploy(hot({"job": probe(value="two", fail=True)}))
    assert sorted(changes(stack)) == [
        "job has worked before, and fail has changed from false to true.",
        'job has worked before, and value has changed from "one" to "two".',
    ]

    stack.deploy(hot({"job": probe(value="three", fail=True)}))
    assert 'from "one" to "three"' in changes(stack)[0]


def test_a_change_in_a_masked_part_is_not_quoted(stack):
    for token, fail in (("q1", False), ("q2", True)):
        parameters = {"token": {"type": "string", "hidden": True, "default": token}}
        inputs = {"pair": [1, {"get_param": "token"}]}
        job = resource("SoftwareDeployment", server="elsewhere", input_values=inputs)
        stack.deploy(hot({"job": job}, parameters=parameters))
        stack.signal("job", {"deploy_status_code": int(fail)})
    assert changes(stack) == ["job has worked before, and input_values.pair has changed."]


def test_a_resource_that_never_worked_has_no_changes(stack):
    stack.deploy(hot({"job": probe(value="one", fail=True)}))
    stack.deploy(hot({"job": probe(value="two", fail=True)}))
    assert changes(stack) == []


def test_a_deployment_names_the_input_and_the_line_of_its_script_that_changed(stack):
    def main(script, port, token):
        inputs = {"port": port, "token": {"get_param": "token"}}
        job = resource(
            "SoftwareDeployment", server="elsewhere", config={"get_resource": "script"}, input_values=inputs
        )
        parameters = {"token": {"type": "string", "hidden": True, "default": token}}
        return hot({"script": resource("SoftwareConfig", config=script), "job": job}, parameters=parameters)

    stack.deploy(main("a\nb\n", 80, "q1"))
    stack.signal("job")
    stack.deploy(main("a\nc\n", 81, "q2"))
    stack.signal("job", {"deploy_status_code": 1})
    assert sorted(changes(stack)) == [
        "job has worked before, and config of script has changed, first in its line 2.",
        "job has worked before, and input_values.port has changed from 80 to 81.",
        "job has worked before, and input_values.token has changed.",
    ]
