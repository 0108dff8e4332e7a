// Fills the inputs of `parts/dropzone.html` from what is dropped anywhere on the page, or chosen.
// The form then gets a `files:chosen` event.

const zone = document.querySelector(".dropzone");
const { form } = zone.querySelector("input");
const { files, folder, paths } = form.elements;
const CLUTTER = /^\.|^__MACOSX$/; // Folders such as .git and .venv.

function fill(input, chosen) {
  const list = new DataTransfer();
  for (const file of chosen) list.items.add(file);
  input.files = list.files;
}

// The server drops the first part of each path, which is the name of the folder itself.
function fillFolder(found) {
  fill(folder, found.map(([, file]) => file));
  paths.value = JSON.stringify(found.map(([path]) => path));
}

function announce() {
  const count = files.files.length + folder.files.length;
  say(count === 1 ? (files.files[0] ?? folder.files[0]).name : `${count} files`);
  form.dispatchEvent(new Event("files:chosen"));
}

export function say(text) {
  zone.querySelector("[role=status]").textContent = text;
}

async function* walk(entry, path) {
  if (entry.isFile) return yield [path, await new Promise((...settle) => entry.file(...settle))];
  const reader = entry.createReader();
  // The reader answers a hundred at a time.
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const child of batch) if (child.isFile || !CLUTTER.test(child.name)) yield* walk(child, `${path}/${child.name}`);
  }
}

async function drop(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return fill(files, transfer.files);
  const found = [];
  for (const entry of entries) {
    for await (const file of walk(entry, entries.length === 1 ? entry.name : `all/${entry.name}`)) found.push(file);
  }
  fillFolder(found);
}

files.addEventListener("change", announce);
folder.addEventListener("change", () => {
  const found = [...folder.files].map((file) => [file.webkitRelativePath, file]);
  fillFolder(found.filter(([path]) => !path.split("/").slice(1, -1).some((name) => CLUTTER.test(name))));
  announce();
});
// On a slow link, files may have been chosen before this script came.
document.addEventListener("DOMContentLoaded", () => {
  for (const input of [files, folder]) if (input.files.length) input.dispatchEvent(new Event("change"));
});

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", name === "dragover");
    if (name === "drop") drop(event.dataTransfer).then(announce, () => say("That could not be read. Choose it with a button instead."));
  });
}
