// Writes the rules of uap-core and crawler-user-agents into $OUT_DIR, with their licences. A rule is one line: its RE2
// pattern and, for uap-core, a template for each part of the result, with tabs between them.
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

// Each list's replacements, with what uap-core's specification takes where a rule has none.
const LISTS = {
  user_agent_parsers: { family: "$1", v1: "$2", v2: "$3", v3: "$4" },
  os_parsers: { os: "$1", os_v1: "$2", os_v2: "$3", os_v3: "$4", os_v4: "$5" },
  device_parsers: { device: "$1", brand: "", model: "$1" },
};

/** @param {string} name @returns {string} */
const output = (name) => join(process.env.OUT_DIR, name);

/** @param {string} name @param {string[][]} rules */
function writeRules(name, rules) {
  const unfit = rules.flat().find((cell) => /[\t\n]/.test(cell));
  if (unfit) throw new Error(`${name}: a rule holds a tab or a line end: ${unfit}`);
  writeFileSync(output(name), rules.map((cells) => cells.join("\t")).join("\n"));
}

/**
 * Bounds such as {0,200} only protect backtracking engines. RE2 needs none, and would unroll them.
 * @param {{regex: string, regex_flag?: string}} rule @returns {string}
 */
function patternOf(rule) {
  const unbounded = rule.regex.replace(/\{([01]),\d{3,}\}/g, (_, least) => (least === "0" ? "*" : "+"));
  return rule.regex_flag === "i" ? `(?i)${unbounded}` : unbounded;
}

const agents = parse(readFileSync("node_modules/uap-core/regexes.yaml", "utf8"), { schema: "failsafe" });
for (const [list, parts] of Object.entries(LISTS)) {
  const templates = (rule) => Object.entries(parts).map(([part, usual]) => rule[`${part}_replacement`] ?? usual);
  writeRules(
    list,
    agents[list].map((rule) => [patternOf(rule), ...templates(rule)]),
  );
}

const crawlers = JSON.parse(readFileSync("node_modules/crawler-user-agents/crawler-user-agents.json", "utf8"));
writeRules(
  "crawlers",
  crawlers.map((crawler) => [crawler.pattern]),
);

for (const name of ["uap-core", "crawler-user-agents"]) {
  copyFileSync(`node_modules/${name}/LICENSE`, output(`LICENSE-${name}`));
}
