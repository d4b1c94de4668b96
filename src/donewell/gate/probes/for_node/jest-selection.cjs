// A jest sequencer that keeps only the selected files, whatever patterns the command has.
"use strict";

module.exports = class Selection {
  sort(tests) {
    return tests.filter((test) => globalThis.dwOrders.files.includes(test.path));
  }

  allFailedTests(tests) {
    return tests;
  }

  cacheResults() {}
};
