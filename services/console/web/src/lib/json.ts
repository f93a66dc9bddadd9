interface ExactJson {
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  rawJSON(text: string): unknown;
}

/** Like JSON.parse, but JSON.stringify gives each number back as it was written, 64-bit integers too. */
export function parseExactly(text: string): unknown {
  const json = JSON as unknown as ExactJson;
  return json.parse(text, (_, value, { source }) => (typeof value === "number" ? json.rawJSON(source) : value));
}

export const indented = (text: string): string => text && JSON.stringify(parseExactly(text), null, 2);

/** Any JSON value, as a table cell shows it. */
export const asText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
