from orchweb.resources.barbican import SECRET
from tests.resources.support import attr, ref
from tests.support import hot, resource

BYTES = {"payload_content_type": "application/octet-stream", "payload_content_encoding": "base64"}


def secret(**properties):
    return resource("OS::Barbican::Secret", **properties)


def test_secrets_are_stored_read_from_another_stack_and_replaced(stacks, far, cloud, name):
    resources = {
        "text": secret(name=name, payload="zoë's password", mode="cbc"),
        "key": secret(name=name, payload="/////w==", **BYTES),
        "blank": secret(name=name),
    }
    outputs = {key: attr(key, "decrypted_payload") for key in resources} | {"url": ref("text")}
    stack = stacks.create(hot(resources, outputs), options=far)
    url = stacks.outputs(stack)["url"]
    assert stacks.outputs(stack) == {"text": "zoë's password", "key": "/////w==", "blank": None, "url": url}
    assert (url.split("/")[-2], cloud.get(SECRET, url)["mode"]) == ("secrets", "cbc")
    assert (
        len(list(cloud.client.pages(SECRET.route.service, "/secrets", "secrets", {"name": name, "limit": 1})))
        == 3
    )

    external = {"text": {"type": "OS::Barbican::Secret", "external_id": url}}
    reader = stacks.create(hot(external, {"text": outputs["text"]}), options=far)
    assert stacks.outputs(reader) == {"text": "zoë's password"}
    stacks.do("delete", reader)

    stacks.update(stack, hot({"text": secret(name=name, payload="another password")}))
    assert [found["id"] for found in cloud.objects(SECRET, name=name)] == [stacks.ids(stack)["text"]] != [url]
    stacks.do("delete", stack)
    assert cloud.objects(SECRET, name=name) == []
