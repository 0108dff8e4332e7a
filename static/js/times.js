// Puts times in the reader's zone.

const FORMS = {
  date: new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" }),
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" }),
};

export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time[data-form]")) {
    const when = new Date(time.dateTime);
    time.textContent = FORMS[time.dataset.form].format(when);
    time.title = when.toLocaleString();
  }
}
