// Bundles the page into $OUT_DIR, whose files the C++ build puts inside the binary.
import { readFile, writeFile } from "node:fs/promises";
import { env } from "node:process";

import { build } from "esbuild";

await build({
  entryPoints: { console: "src/main.tsx", index: "src/index.html", icon: "src/icon.svg" },
  outdir: env.OUT_DIR,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  logLevel: "warning",
});

const bundled = ["preact", "uplot", "@fontsource-variable/inter"];
const licences = bundled.map(async (name) => `${name}\n\n${await readFile(`node_modules/${name}/LICENSE`, "utf8")}`);
await writeFile(`${env.OUT_DIR}/licences.txt`, (await Promise.all(licences)).join("\n\n"));
