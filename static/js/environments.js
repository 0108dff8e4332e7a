// The order of a form's environments. Its field `environments` holds that, and the lists only show and change it.

const field = () => document.querySelector("[name=environments]");
const chosen = () => field().value.split("\n").map((name) => name.trim()).filter(Boolean);

export function showOrder() {
  const names = chosen();
  const rows = names.map((name, index) => {
    const row = document.getElementById("environment").content.firstElementChild.cloneNode(true);
    row.dataset.name = row.firstElementChild.textContent = name;
    for (const button of row.querySelectorAll("button")) {
      button.ariaLabel = `${button.textContent}: ${name}`;
      button.disabled = [-1, names.length].includes(index + Number(button.dataset.move));
    }
    return row;
  });
  document.getElementById("order")?.replaceChildren(...rows);
  for (const button of document.querySelectorAll("[data-environment]")) {
    const position = names.indexOf(button.dataset.environment) + 1;
    button.ariaPressed = position > 0;
    button.textContent = position ? `✓ Environment${names.length > 1 ? ` ${position}` : ""}` : "Use as environment";
  }
}

// Without a position it is left out.
function place(name, position) {
  const others = chosen().filter((other) => other !== name);
  field().value = (position === undefined ? others : others.toSpliced(position, 0, name)).join("\n");
  field().dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("input", ({ target }) => target === field() && showOrder());
document.addEventListener("page:replaced", showOrder);

document.addEventListener("change", ({ target }) => {
  if (target.id !== "add-environment" || !target.value) return;
  place(target.value, Infinity);
  target.value = "";
});

document.addEventListener("click", ({ target, detail }) => {
  const { environment, move } = target.dataset;
  if (environment && detail < 2) place(environment, chosen().includes(environment) ? undefined : Infinity);
  if (!move) return;
  const { name } = target.parentElement.dataset;
  place(name, move === "out" ? undefined : chosen().indexOf(name) + Number(move));
  const row = document.getElementById("order").children[chosen().indexOf(name)];
  const usable = row?.querySelector(`[data-move="${move}"]:enabled`) ?? row?.querySelector(":enabled");
  (usable ?? document.getElementById("add-environment")).focus();
});

showOrder();
