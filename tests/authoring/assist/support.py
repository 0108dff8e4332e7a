"""A small project on disk, and a cursor in it."""

from orchweb.authoring.project import LocalProject
from orchweb.authoring.watching.disk import WatchedDisk
from orchweb.authoring.watching.project import WatchedProject
from orchweb.hot.limits import Limits

CURSOR = "¦"
HEAD = "heat_template_version: 2021-04-16\n"
SHOP = {
    "main.yaml": f"""{HEAD}\
parameter_groups:
  - {{label: All, parameters: [count, password]}}
parameters:
  count: {{type: number, default: 2, description: How many disks., constraints: [range: {{min: 1}}]}}
  password: {{type: string, hidden: true, default: correct-horse}}
  sizes: {{type: json, default: {{small: 1, large: 9}}}}
conditions:
  many: {{not: {{equals: [{{get_param: count}}, 1]}}}}
resources:
  disks:
    type: OS::Heat::ResourceGroup
    properties:
      count: {{get_param: count}}
      resource_def:
        type: parts/disk.yaml
        properties:
          gib: {{get_param: [sizes, small]}}
  spare:
    type: Shop::Disk
    condition: many
    depends_on: [disks]
    properties:
      gib: {{get_param: [sizes, large]}}
  login:
    type: OS::Heat::Value
    properties:
      value: {{list_join: [":", [admin, {{get_param: password}}]]}}
outputs:
  total: {{value: {{get_attr: [disks, size]}}}}
  by_name: {{value: {{get_attr: [disks, attributes, size]}}}}
  first: {{value: {{get_attr: [disks, resource.0.size]}}}}
  inner: {{value: {{if: [many, {{get_attr: [spare, resource.volume.status]}}, none]}}}}
""",
    "parts/disk.yaml": f"""{HEAD}\
description: One disk.
parameters:
  gib: {{type: number, description: The size in GiB.}}
  tier: {{type: string, default: slow, constraints: [allowed_values: [slow, fast]]}}
resources:
  volume:
    type: OS::Cinder::Volume
    properties:
      size: {{get_param: gib}}
      name: {{get_param: tier}}
outputs:
  size: {{value: {{get_param: gib}}, description: How large it is.}}
""",
    "env.yaml": """\
parameters:
  count: 3
parameter_defaults:
  tier: fast
resource_registry:
  Shop::Disk: parts/disk.yaml
  resources:
    spare:
      volume: {restricted_actions: replace}
""",
}


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.replace(CURSOR, "").encode())


def changed(file, old, new, files=SHOP):
    assert old in files[file]
    return files | {file: files[file].replace(old, new, 1)}


def pointing(file, marked, files=SHOP):
    """The files, with the cursor where `marked` has it."""
    return changed(file, marked.replace(CURSOR, ""), marked, files)


class Desk:
    """The file that holds the cursor is open."""

    def __init__(self, folder, files):
        save(folder, files)
        self.files = {name: text.replace(CURSOR, "") for name, text in files.items()}
        self.file = next((name for name, text in files.items() if CURSOR in text), "main.yaml")
        self.offset = files[self.file].find(CURSOR)
        self.texts = {folder / self.file: self.files[self.file]}
        disk = WatchedDisk(Limits())
        self.watched = WatchedProject(LocalProject(folder, disk), disk)
        self.watched.refresh(self.texts)

    @property
    def place(self):
        return self.watched.library(self.texts), self.file, self.offset

    def check(self):
        return self.watched.check()

    def line_at(self, extent):
        """The file and the line of an extent, with the extent in angle brackets."""
        text = self.files[extent.file]
        before, after = text[: extent.start].rpartition("\n")[2], text[extent.end :].partition("\n")[0]
        return f"{extent.file}: {before.lstrip()}<{text[extent.start : extent.end]}>{after}"
