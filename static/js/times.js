// Puts times in the reader's zone, and keeps relative ones counting.

const UNITS = [["d", 86_400], ["h", 3600], ["min", 60], ["s", 1]];

function relative(when) {
  const seconds = Math.round((when - Date.now()) / 1000);
  const size = Math.abs(seconds);
  const first = UNITS.findIndex(([, length]) => size >= length);
  if (first < 0) return "now";
  const words = UNITS.slice(first, first + 2)
    .map(([unit, length], position) => [Math.floor((position ? size % UNITS[first][1] : size) / length), unit])
    .filter(([count]) => count)
    .flat()
    .join(" ");
  return seconds > 0 ? `in ${words}` : `${words} ago`;
}

const DATE = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const thisYear = new Intl.DateTimeFormat(undefined, DATE).format;
const otherYear = new Intl.DateTimeFormat(undefined, { year: "numeric", ...DATE }).format;

const FORMS = {
  date: (when) => (when.getFullYear() === new Date().getFullYear() ? thisYear : otherYear)(when),
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" }).format,
  relative,
};

export function localiseTimes(root, selector = "time[data-form]") {
  for (const time of root.querySelectorAll(selector)) {
    const when = new Date(time.dateTime);
    time.textContent = FORMS[time.dataset.form](when);
    time.title = when.toLocaleString();
  }
}

setInterval(() => localiseTimes(document, "time[data-form=relative]"), 1000);
