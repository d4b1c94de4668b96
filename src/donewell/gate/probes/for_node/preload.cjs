// Loaded into every Node that a check starts. It gives the test runner its reporting options, so that
// they arrive through any chain of package scripts.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const script = (process.argv[1] || "").replaceAll("\\", "/");

const OPTIONS = {
  jest: (orders, report) => [
    "--json",
    `--outputFile=${report}.jest.json`,
    "--testLocationInResults",
    "--bail=0",
    "--ci",
    ...(orders.files.length ? [`--testSequencer=${path.join(__dirname, "jest-selection.cjs")}`] : []),
  ],
  vitest: (orders, report) => [
    ...orders.files.map((file) => path.relative(process.cwd(), file)),
    "--reporter=default",
    "--reporter=json",
    `--outputFile.json=${report}.jest.json`,
    "--bail=0",
    "--run",
  ],
  mocha: (_, report) => ["--reporter=xunit", `--reporter-option=output=${report}.xml`, "--no-bail"],
};
const REPLACED = /^(--bail|-b|--run|--watch|--watchAll|--ci|--json|--outputFile\S*|--reporter|-R)(=.*)?$/;
const TAKES_A_VALUE = /^(--outputFile[^=]*|--reporter|-R)$/;

function takeOrders() {
  // Hidden from here on, so that a runner which a test starts is left alone.
  const orders = JSON.parse(fs.readFileSync(process.env.DW_ORDERS, "utf8"));
  delete process.env.DW_ORDERS;
  globalThis.dwOrders = orders;
  return orders;
}

function withoutReplaced(options) {
  return options.filter((option, position) => {
    const previous = options[position - 1] || "";
    const isValue = TAKES_A_VALUE.test(previous) || (previous === "--bail" && /^\d+$/.test(option));
    return !REPLACED.test(option) && !isValue;
  });
}

if (process.env.DW_ORDERS) {
  const runner = /\/(jest|vitest|mocha)(\.[cm]?js)?$/.exec(script);
  if (runner) {
    const orders = takeOrders();
    const report = path.join(orders.reports, `tests-${process.pid}`);
    const theirs = withoutReplaced(process.argv.splice(2));
    process.argv.push(...theirs, ...OPTIONS[runner[1]](orders, report));
  } else if (process.env.NODE_TEST_CONTEXT) {
    // node:test starts one process a file, and has no option that narrows a list of files.
    const { files } = takeOrders();
    if (files.length && !files.includes(path.resolve(process.argv[1]))) process.exit(0);
  }
}

if (process.env.DW_SEEN) {
  // Called by the marks that the coverage proof puts into a scratch copy of the changed files.
  // Jest hides globals from the code under test, but copies `process`.
  const { appendFileSync } = fs;
  const target = process.env.DW_SEEN;
  const seen = new Set();
  process.dwSeen = (mark) => {
    if (!seen.has(mark)) appendFileSync(target, `${mark}\n`);
    seen.add(mark);
  };
}
