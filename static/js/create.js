// The create form. Chosen files go to the server at once, which answers with the list of them.

const form = document.getElementById("create");
const { files, folder, paths, environments } = form.elements;
const failure = document.getElementById("upload-failed");
let sending = Promise.resolve();

async function send(name, value) {
  const body = new FormData(form);
  body.set(name, value);
  const sent = [files, folder].filter((input) => input.files.length);
  const response = await fetch(form.action, { method: "POST", body });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const attachments = page.getElementById("attachments");
  if (!attachments) throw new Error(`The server answered ${response.status}.`);
  document.getElementById("attachments").replaceWith(attachments);
  for (const input of sent) input.value = "";
}

// One at a time, since each answer holds the files of the one before.
function enqueue(name, value) {
  sending = sending.then(() => send(name, value)).then(
    () => (failure.hidden = true),
    () => (failure.hidden = false),
  );
}

files.addEventListener("change", () => enqueue("attach", ""));

folder.addEventListener("change", () => {
  const wanted = new DataTransfer();
  for (const file of folder.files) {
    if (!/\/\.[^/]*\//.test(file.webkitRelativePath)) wanted.items.add(file); // Not .git, .venv and the like.
  }
  folder.files = wanted.files;
  paths.value = JSON.stringify([...folder.files].map((file) => file.webkitRelativePath));
  enqueue("attach", "");
});

form.addEventListener("click", (event) => {
  const { environment } = event.target.dataset;
  if (event.target.name === "remove") {
    event.preventDefault();
    enqueue("remove", event.target.value);
  } else if (environment) {
    const others = environments.value.split("\n").filter((name) => name && name !== environment);
    environments.value = [...others, environment].join("\n");
    environments.scrollIntoView({ block: "nearest" });
  }
});
