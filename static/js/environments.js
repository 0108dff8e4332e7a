// The order of the create form's environments. The text area holds it, and the list only shows and changes it.

const area = document.getElementById("create").elements.environments;
const chosen = () => area.value.split("\n").map((name) => name.trim()).filter(Boolean);

export function showOrder() {
  const rows = chosen().map((name, index, all) => {
    const row = document.getElementById("environment").content.firstElementChild.cloneNode(true);
    row.dataset.name = row.firstElementChild.textContent = name;
    for (const button of row.querySelectorAll("button")) {
      button.ariaLabel = `${button.textContent}: ${name}`;
      button.disabled = [-1, all.length].includes(index + Number(button.dataset.move));
    }
    return row;
  });
  document.getElementById("order")?.replaceChildren(...rows);
}

// Without a position it is left out.
export function place(name, position) {
  const others = chosen().filter((other) => other !== name);
  area.value = (position === undefined ? others : others.toSpliced(position, 0, name)).join("\n");
  area.dispatchEvent(new Event("input", { bubbles: true }));
}

export function leaveOutAll() {
  for (const name of chosen()) place(name);
}

area.addEventListener("input", showOrder);

area.form.addEventListener("change", ({ target }) => {
  if (target.id !== "add-environment" || !target.value) return;
  place(target.value, Infinity);
  target.value = "";
});

area.form.addEventListener("click", ({ target }) => {
  const { environment, move } = target.dataset;
  if (environment) place(environment, Infinity);
  if (!move) return;
  const { name } = target.parentElement.dataset;
  place(name, move === "out" ? undefined : chosen().indexOf(name) + Number(move));
  const row = document.getElementById("order").children[chosen().indexOf(name)];
  const usable = row?.querySelector(`[data-move="${move}"]:enabled`) ?? row?.querySelector(":enabled");
  (usable ?? document.getElementById("add-environment")).focus();
});

showOrder();
