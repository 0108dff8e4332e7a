"""What all of Neutron's objects have in common."""

from orchweb.cloud.local.services.manager import Manager, require_distinct
from orchweb.cloud.protocol import CloudError, CloudObject, Fields

NEUTRON = {"description": "", "tags": []}
_LONGEST_TEXT, _MOST_TAGS = 255, 50


class NeutronManager(Manager):
    """Applies the limits that all of Neutron's objects have."""

    def create(self, fields: Fields, token: str = "") -> CloudObject:
        self._check_texts(fields)
        return super().create(fields, token)

    def update(self, body: CloudObject, fields: Fields) -> None:
        self._check_texts(fields)
        self.records.save(self.kind, self.changed(body, fields))

    def changed(self, body: CloudObject, fields: Fields) -> CloudObject:
        """Check a change, and return the object as it is to be."""
        return body | dict(fields)

    def _check_texts(self, fields: Fields) -> None:
        tags = fields.get("tags") or []
        for name, texts in {"name": [fields.get("name")], "tags": tags}.items():
            if any(len(text or "") > _LONGEST_TEXT for text in texts):
                raise CloudError(f"Invalid input for {name}: the most is {_LONGEST_TEXT} characters.")
        if len(tags) > _MOST_TAGS:
            raise CloudError(f"A {self.kind} can have at most {_MOST_TAGS} tags.")
        require_distinct("tags", tags)
