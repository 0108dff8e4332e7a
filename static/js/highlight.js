// Colours YAML and scripts a line at a time, as pairs of a CSS class and a text.

export const PLACEHOLDER = /‹hidden [0-9a-f]{8}›/g;

const LONGEST = 2000;
const SECRET = `(?<secret>${PLACEHOLDER.source})`;
const COMMENT = String.raw`(?<comment>(?<!\S)#.*)`;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'`;
// The server names the template functions, in an attribute of the editor.
const FUNCTION = document.querySelector("[data-functions]")?.dataset.functions.replaceAll(" ", "|") ?? "(?!)";
const STARTS = String.raw`(?<![^\s\[{,])`;
const rules = (...patterns) => new RegExp(patterns.join("|"), "g");

const GRAMMARS = {
  yaml: rules(
    SECRET,
    COMMENT,
    String.raw`${STARTS}(?<call>${FUNCTION})(?=:(?:\s|$))`,
    String.raw`${STARTS}(?<key>${QUOTED}|[^\s\[\]{},#]+)(?=:(?:\s|$))`,
    `${STARTS}(?<string>${QUOTED})`,
    String.raw`(?<=[:,-] +|\[)(?<literal>-?\d[\d.]*|[Tt]rue|[Ff]alse|null)(?= *(?:$|[,\]}#]))`,
  ),
  script: rules(
    SECRET,
    COMMENT,
    `(?<string>${QUOTED})`,
    String.raw`(?<call>\$\w+|\$\{[^}]*\})`,
    String.raw`(?<=^\s*|; *)(?<key>if|then|elif|else|fi|for|while|do|done|case|esac|exit|set|export|return)\b`,
  ),
};

export const indentOf = (line) => line.match(/^[ \t]*/)[0];

// The text of a YAML block is most often a script, and is never YAML's to read.
export function languages(lines, language) {
  let under = Infinity;
  return lines.map((line) => {
    const depth = indentOf(line).length;
    if (language !== "yaml" || depth > under || depth === line.length) return "script";
    under = /[:-] [|>][-+\d]* *$/.test(line.slice(-20)) ? line.match(/^[ -]*/)[0].length - 2 * /^ *- [|>]/.test(line) : Infinity;
    return "yaml";
  });
}

export function* pieces(line, language) {
  let at = 0;
  for (const match of line.slice(0, LONGEST).matchAll(GRAMMARS[language])) {
    yield ["", line.slice(at, match.index)];
    yield [Object.keys(match.groups).find((name) => match.groups[name]), match[0]];
    at = match.index + match[0].length;
  }
  yield ["", line.slice(at)];
}
