// Writes the script to $OUT_DIR or dist/. With --module, also the package's ES module.
import { readFile } from "node:fs/promises";
import { argv, env } from "node:process";

import { build } from "esbuild";

const folder = env.OUT_DIR ?? "dist";
const { version } = JSON.parse(await readFile("package.json"));
const shared = { bundle: true, target: "es2020", define: { VERSION: JSON.stringify(version) } };

await build({ ...shared, entryPoints: ["src/script.ts"], outfile: `${folder}/oncelog.js`, minify: true });
if (argv.includes("--module")) {
  await build({ ...shared, entryPoints: ["src/index.ts"], outfile: `${folder}/index.js`, format: "esm" });
}
