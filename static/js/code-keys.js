// The editor's keys: indentation, comments, and placeholders that are deleted whole.

import { PLACEHOLDER, indentOf } from "./highlight.js";

const STEP = "  ";

// Setting the value instead would empty the browser's undo history.
export function type(area, start, end, text) {
  area.setSelectionRange(start, end);
  document.execCommand(text ? "insertText" : "delete", false, text);
}

const lineStart = (text, at) => (at ? text.lastIndexOf("\n", at - 1) + 1 : 0);

function changeLines(area, change) {
  const { value, selectionStart: from, selectionEnd: to } = area;
  const start = lineStart(value, from);
  const end = `${value}\n`.indexOf("\n", Math.max(from, to - 1));
  const changed = change(value.slice(start, end).split("\n")).join("\n");
  if (changed === value.slice(start, end)) return;
  type(area, start, end, changed);
  const caret = Math.max(start, to + changed.length - (end - start));
  area.setSelectionRange(from === to ? caret : start, caret);
}

const indent = (lines) => lines.map((line) => line && STEP + line);
const outdent = (lines) => lines.map((line) => line.replace(/^( {1,2}|\t)/, ""));

function toggleComments(lines) {
  const written = lines.filter((line) => line.trim());
  if (written.every((line) => /^\s*#/.test(line))) return lines.map((line) => line.replace(/# ?/, ""));
  const depth = written.reduce((least, line) => Math.min(least, indentOf(line).length), Infinity);
  return lines.map((line) => (line.trim() ? `${line.slice(0, depth)}# ${line.slice(depth)}` : line));
}

function nextIndent(line, language) {
  if (language !== "yaml" || !/:( [|>][-+]?)? *$/.test(line) || /^\s*#/.test(line)) return indentOf(line);
  return " ".repeat(line.match(/^[ -]*/)[0].length) + STEP;
}

function press(area, event, language) {
  const { value, selectionStart: from, selectionEnd: to } = area;
  const before = value.slice(lineStart(value, from), from);
  const command = event.ctrlKey || event.metaKey;
  if (command && event.key === "/") changeLines(area, toggleComments);
  else if (command || event.altKey || event.isComposing) return;
  else if (event.key === "Tab" && (event.shiftKey || from !== to)) changeLines(area, event.shiftKey ? outdent : indent);
  else if (event.key === "Tab") type(area, from, to, STEP.slice(before.length % STEP.length));
  else if (event.key === "Enter") type(area, from, to, `\n${nextIndent(before, language)}`);
  else if (event.key === "Backspace" && from === to && /^( {2})+$/.test(before)) type(area, from - STEP.length, to, "");
  else return;
  event.preventDefault();
}

// Part of a placeholder stands for nothing, so an edit that touches one takes all of it.
function widenSelection(area, inputType) {
  let { selectionStart: from, selectionEnd: to } = area;
  if (from === to && inputType.endsWith("Backward")) from -= 1;
  else if (from === to && inputType.endsWith("Forward")) to += 1;
  for (const { 0: text, index } of area.value.matchAll(PLACEHOLDER)) {
    if (from >= index + text.length || to <= index) continue;
    [from, to] = [Math.min(from, index), Math.max(to, index + text.length)];
    area.setSelectionRange(from, to);
  }
}

export function bindKeys(area, language) {
  let leaving = false;
  area.addEventListener("keydown", (event) => {
    if (!(leaving && event.key === "Tab")) press(area, event, language);
    if (event.key !== "Shift") leaving = event.key === "Escape";
  });
  area.addEventListener("beforeinput", ({ inputType }) => inputType.startsWith("history") || widenSelection(area, inputType));
}
