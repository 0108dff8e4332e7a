// Turns what is dropped anywhere on the page, or chosen in `parts/dropzone.html`, into the fields of an upload.

const CLUTTER = /^\.|^__MACOSX$/; // Folders such as .git and .venv.
const MOST_FILES = 9_000;
const SMALL_BYTES = 1 << 20;

const status = () => document.querySelector(".dropzone [role=status]");
const nothing = () => null;

export function say(text) {
  status().textContent = text;
}

// Yields each path with its file, or with null if that cannot be had, as for a broken link.
async function* walk(entry, path) {
  if (entry.isFile) return yield [path, await new Promise((...settle) => entry.file(...settle)).catch(nothing)];
  const reader = entry.createReader();
  // The reader answers a hundred at a time.
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle)).catch(nothing))?.length; ) {
    for (const child of batch) if (child.isFile || !CLUTTER.test(child.name)) yield* walk(child, `${path}/${child.name}`);
  }
}

// One file that is huge, unreadable or one too many would fail the whole request, so it is only named.
// The small and the shallow go first. The server then chooses by what the templates use.
async function upload(found, { loose }) {
  const most = Number(status().dataset.mostBytes);
  const rank = ([path, file]) => (file?.size > SMALL_BYTES ? file.size : path.split("/").length);
  const [fields, paths, unsent] = [[], [], new Map()];
  const ranked = found.toSorted((a, b) => rank(a) - rank(b));
  const probe = ([, file], index) => index >= MOST_FILES || file?.slice(0, 1).arrayBuffer().catch(nothing);
  const readable = await Promise.all(ranked.map(probe));
  let room = 4 * most;
  for (const [index, [path, file]] of ranked.entries()) {
    const isZip = loose && /\.zip$/i.test(path);
    if (!file || !readable[index]) unsent.set(path, null);
    else if (index >= MOST_FILES) unsent.set(path, 0);
    else if (!isZip && file.size > Math.min(most, room)) unsent.set(path, file.size);
    else {
      fields.push([loose ? "files" : "folder", file]);
      if (!loose) paths.push(path);
      if (!isZip) room -= file.size;
    }
  }
  fields.push(["paths", JSON.stringify(paths)], ["unsent", JSON.stringify(Object.fromEntries(unsent))]);
  return fields;
}

const loosely = (files) => upload(files.map((file) => [file.name, file]), { loose: true });

async function dropped(entries, files) {
  if (!entries.some((entry) => entry.isDirectory)) return loosely(files);
  const found = [];
  for (const entry of entries) {
    if (entry.isFile || entries.length === 1 || !CLUTTER.test(entry.name)) for await (const file of walk(entry, entry.name)) found.push(file);
  }
  return upload(found, { loose: false });
}

function chosenFolder(files) {
  const found = files.map((file) => [file.webkitRelativePath, file]);
  const isWanted = ([path]) => !path.split("/").slice(1, -1).some((name) => CLUTTER.test(name));
  return upload(found.filter(isWanted), { loose: false });
}

// `receive` is given a promise of the fields, and the names of what they hold.
export function onUpload(receive) {
  const choose = (input) => {
    const files = [...input.files];
    input.value = "";
    if (!files.length) return;
    if (input.name === "files") receive(loosely(files), files.map(({ name }) => name));
    else receive(chosenFolder(files), [files[0].webkitRelativePath.split("/")[0]]);
  };
  document.addEventListener("change", ({ target }) => target.matches(".dropzone input") && choose(target));
  // On a slow link, files may have been chosen before this script came.
  document.querySelectorAll(".dropzone input").forEach(choose);

  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      const transfer = event.dataTransfer;
      if (!transfer.types.includes("Files")) return;
      event.preventDefault();
      document.querySelector(".dropzone").classList.toggle("over", name === "dragover");
      if (name !== "drop") return;
      const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
      const files = [...transfer.files];
      receive(dropped(entries, files), files.map((file) => file.name));
    });
  }
}
