// A node:test reporter that writes each result in the form that Donewell reads.
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";

const NOT_ITS_OWN_FAULT = new Set(["subtestsFailed"]);

export default async function* report(events) {
  const orders = process.env.DW_ORDERS && JSON.parse(readFileSync(process.env.DW_ORDERS, "utf8"));
  const tests = [];
  const titles = [];
  const printed = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") {
      const file = path.resolve(data.file);
      printed.set(file, ((printed.get(file) || "") + data.message).slice(-3000));
    }
    if (type === "test:pass" || type === "test:fail") {
      const test = describe(type, data, [...titles.slice(0, data.nesting), data.name], printed);
      const leftOut = orders?.files?.length && test && !test.titles.length && !orders.files.includes(test.path);
      if (test && !leftOut) tests.push(test);
    }
  }
  if (orders) writeFileSync(path.join(orders.reports, `tests-${process.pid}.json`), JSON.stringify({ tests }));
  yield "";
}

function describe(type, data, titles, printed) {
  const { error, duration_ms: milliseconds, type: kind } = data.details;
  if (type === "test:pass" ? kind === "suite" : NOT_ITS_OWN_FAULT.has(error.failureType)) return null;
  const file = data.file?.startsWith("file:") ? fileURLToPath(data.file) : data.file;
  const isFile = data.nesting === 0 && path.resolve(data.name) === file;
  const test = { path: file, line: data.line, titles: isFile ? [] : titles, seconds: milliseconds / 1000 };
  if (data.skip || data.todo) return { ...test, status: "skipped" };
  if (type === "test:pass") return { ...test, status: "passed" };
  if (isFile) {
    const detail = printed.get(file) || error.message;
    return { ...test, status: "failed", whole_file: true, detail, error: /^\w*Error\b.*/m.exec(detail)?.[0] || detail };
  }
  const cause = error.cause ?? error;
  const summary = cause.message === undefined ? inspect(cause) : `${cause.name}: ${cause.message}`;
  return { ...test, status: "failed", error: summary, detail: String(cause.stack || summary) };
}
