import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { exists } from "./lab/process.ts";

const PROJECT = new URL("..", import.meta.url).pathname;
const PAGES = globSync(["*.md", "docs/**/*.md"], { cwd: PROJECT }).map((page) => resolve(PROJECT, page));
const proseOf = (page) => Deno.readTextFileSync(page).replace(/^```[^]*?^```/gm, "");

function linksOf(page) {
  return Array.from(proseOf(page).replace(/`[^`]*`/g, "").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g))
    .map(([, path, anchor]) => ({ file: path ? resolve(dirname(page), path) : page, anchor }));
}

function anchorsOf(page) {
  return Array.from(proseOf(page).matchAll(/^#+ (.*)/gm))
    .map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

Deno.test("every link in the manual leads somewhere", () => {
  const broken = PAGES.flatMap((page) =>
    linksOf(page).filter(({ file, anchor }) => !exists(file) || anchor && !anchorsOf(file).includes(anchor))
      .map(({ file, anchor }) => `${page}: ${file}#${anchor}`)
  );
  assert.deepEqual(broken, []);
});

Deno.test("every source file that the manual names exists", () => {
  const missing = PAGES.flatMap((page) =>
    Array.from(proseOf(page).matchAll(/`((?:lib|shell|channels|scripts|tests)\/[\w./-]*\.(?:ts|sh))`/g))
      .filter(([, path]) => !exists(PROJECT + path)).map(([, path]) => `${page}: ${path}`)
  );
  assert.deepEqual(missing, []);
});

Deno.test("the README leads to every page", () => {
  const linked = linksOf(`${PROJECT}README.md`).map(({ file }) => file);
  assert.deepEqual(PAGES.filter((page) => page.includes("/docs/") && !linked.includes(page)), []);
});
