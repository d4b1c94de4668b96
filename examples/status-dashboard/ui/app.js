const REFRESH_MS = 5000;
const HEADLINES = {
  operational: "All systems operational",
  degraded: "Some checks are failing",
  unreachable: "The server is not answering",
};

function showState(state) {
  document.querySelector("#status-card").dataset.state = state;
  document.querySelector("#headline").textContent = HEADLINES[state];
}

function checkRow(check) {
  const row = document.querySelector("#check-row").content.firstElementChild.cloneNode(true);
  row.dataset.state = check.ok ? "operational" : "degraded";
  row.querySelector(".check-name").textContent = check.name;
  row.querySelector(".check-detail").textContent = check.detail;
  row.querySelector(".badge").textContent = check.ok ? "OK" : "Failing";
  return row;
}

// An element with data-field="NAME" shows the report's value of that name.
function showReport(report) {
  showState(report.state);
  for (const element of document.querySelectorAll("[data-field]")) {
    element.textContent = report[element.dataset.field].toLocaleString();
  }
  document.querySelector("#checks").replaceChildren(...report.checks.map(checkRow));
  document.querySelector("#updated").textContent = `Last updated at ${new Date().toLocaleTimeString()}`;
}

async function refresh() {
  try {
    const response = await fetch("api/status", { signal: AbortSignal.timeout(REFRESH_MS) });
    showReport(await response.json());
  } catch (error) {
    console.error(error);
    showState("unreachable");
    document.querySelector("#checks").replaceChildren();
  }
  setTimeout(refresh, REFRESH_MS);
}

refresh();
