import csv
import io
import json
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from donewell.models import cache, catalog, remote
from donewell.project.models_config import Tokens
from support.catalogs import GO, GO_KEY, OPENROUTER, USAGE, ZEN, ago, availability, scores, tariff

RATES = {"input": "0.000003", "output": "0.000015"}


def rows(dw, *flags):
    return {row["model_key"]: row for row in dw("list", "--show-missing", "--json", *flags).json["models"]}


def stored():
    return {path.name: path.read_bytes() for path in Path(cache.default_folder()).glob("*.json")}


def test_sync_keeps_billing_and_reference_apart(dw, services):
    assert dw("sync").code == 0
    found = rows(dw)
    zen, go = found["opencode/big-5-1"], found["opencode-go/big-5-1"]
    assert (zen["billing"], zen["native_input"], zen["native_cache_read"], zen["native_cache_write"]) == (
        "zen",
        "2",
        "0.2",
        "n/d",
    )
    assert (go["billing"], go["native_input"], go["reference_input"]) == ("go", "1", "1.4")
    assert (zen["native_source"], zen["reference_conditions"]) == (
        "opencode models --verbose",
        "over 200000 tokens: input 2.8",
    )
    assert found["opencode/small"]["reference_input"] == "0.1"
    assert found["mine/unpriced"]["native_input"] == "n/d"
    assert (found["opencode/secret"]["listed_locally"], found["opencode/secret"]["reference_id"]) == (
        "no",
        "n/d",
    )
    assert "opencode/secret" not in dw("list").out
    assert {target for target, _ in services.requests} == {
        ZEN,
        GO,
        OPENROUTER,
        f"{OPENROUTER}?offset=2",
        f"{OPENROUTER}?offset=4",
    }
    assert b"hunter2" not in b"".join(stored().values())


@pytest.mark.parametrize(
    ("target", "reply"),
    [
        (ZEN, (500, {})),
        (ZEN, (429, {})),
        (ZEN, (302, {})),
        (ZEN, (200, b"")),
        (ZEN, (200, b"<html>Sign in</html>")),
        (ZEN, (200, {"object": "list", "data": []})),
        (ZEN, (200, {"data": [{"id": "a\nb"}]})),
        (f"{OPENROUTER}?offset=2", (503, {})),
        (f"{OPENROUTER}?offset=2", (200, b'{"data": [')),
        (f"{OPENROUTER}?offset=2", (200, {"data": [], "links": {"next": None}, "total_count": 5})),
        (f"{OPENROUTER}?offset=2", (200, {"data": [], "links": {"next": f"{OPENROUTER}?offset=2"}})),
        (OPENROUTER, (200, {"data": [{"id": "a/b", "pricing": {"prompt": "cheap"}}]})),
    ],
)
def test_a_failed_source_keeps_its_last_good_facts(dw, services, target, reply):
    dw("sync")
    before = catalog.load("opencode")
    services.faults[target] = reply
    services.ids[GO].append("newer")
    services.prices["acme/big-5.1"]["prompt"] = "0.000009"
    done = dw("sync", "--json")
    assert (done.code, [one["status"] for one in done.json["sources"]].count("failed")) == (3, 1)
    after = catalog.load("opencode")
    assert "newer" in after.public["opencode-go"].models
    assert (
        after.public["opencode"] == before.public["opencode"]
        if target == ZEN
        else after.reference == before.reference
    )


def test_a_host_that_lists_nothing_changes_nothing(dw, opencode, services):
    dw("sync", "--offline")
    before = stored()
    opencode.write_text("Error: not logged in\n")
    assert dw("sync", "--offline").code == 3
    assert (stored(), services.requests) == (before, [])


def test_the_key_goes_only_to_the_quota(dw, services, monkeypatch):
    monkeypatch.setenv("OPENCODE_API_KEY", GO_KEY)
    assert "weekly 20% used" in dw("sync").out
    assert [target for target, key in services.requests if key] == [USAGE]
    assert GO_KEY.encode() not in b"".join(stored().values())
    monkeypatch.setenv("OPENCODE_API_KEY", "another")
    assert "no Go subscription" in dw("sync").out


@pytest.mark.parametrize(
    ("prompt", "day", "hour", "usd"),
    [
        (200_000, 4, 12, "0.28"),
        (200_001, 4, 12, "0.5600028"),
        (300_000, 4, 23, "0.03"),
        (100, 4, 2, "0.00014"),
        (100, 5, 23, "0.00014"),
    ],
)
def test_overrides_apply_as_openrouter_documents(services, prompt, day, hour, usd):
    night = {"utc_start": 2200, "utc_end": 200, "utc_days": ["monday"], "prompt": "0.0000001"}
    services.prices["acme/big-5.1"]["overrides"].append(night)
    models = remote.reference_listing().models
    now = datetime(2027, 1, day, hour, tzinfo=UTC)
    assert models["acme/big-5.1"].price.cost(Tokens(input=prompt), now) == Decimal(usd)
    assert models["acme/big-5.1"].price.cost(Tokens(cache_write=1), now) is None
    assert models["openrouter/auto"].price.input is None


def test_the_shipped_snapshot_serves_the_first_day_and_is_no_evidence(dw):
    sol = rows(dw, "--as-of-utc", "2027-02-01")["opencode/gpt-6-sol"]
    assert (sol["native_input"], sol["stale"]) == ("2", "listing native reference")
    assert "shipped snapshot" in dw("list").out
    assert "does not list it here" in dw("route", "--role", "qa", "--providers", "opencode").out
    assert catalog.listed_tariff("opencode", "opencode/gpt-6-sol") is None


def test_a_listing_is_the_same_bytes_in_any_zone_and_locale(box):
    flags = (
        "models",
        "list",
        "--format",
        "csv",
        "--cache-dir",
        catalog.SHIPPED,
        "--as-of-utc",
        "2027-01-04T13:00:00Z",
    )
    first = box.dw(*flags, env={"TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONHASHSEED": "1"}).stdout
    assert first == box.dw(*flags, env={"TZ": "UTC", "PYTHONHASHSEED": "2"}).stdout
    assert [row["stale"] for row in csv.DictReader(io.StringIO(first))] == [""] * 111


@pytest.mark.parametrize(
    "name", ["=1+1", "-2", " -2", "\t@SUM(A1)", "a;=1", 'a,"+1', "a,b", "a\r\n=1", "\x1b[2Jé"]
)
def test_cells_are_text_in_a_spreadsheet(dw, opencode, name):
    opencode.write_text(opencode.read_text().replace('"name": "small"', f'"name": {json.dumps(name)}'))
    dw("sync", "--offline")
    text = dw("list", "small", "--format", "csv").out
    header, row = csv.reader(io.StringIO(text))
    assert len(row) == len(header) and "".join(row).isprintable()
    for delimiter in ",;":
        cells = [cell for line in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in line]
        assert not any(cell.lstrip(' "').startswith(("=", "+", "-", "@")) for cell in cells)
    assert rows(dw)["opencode/small"]["name"] == name


@pytest.mark.parametrize("columns", [80, 140])
def test_the_table_fits(dw, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    table = dw("list").out.partition("\n\n")[0]
    assert max(map(len, table.splitlines())) <= columns
    assert all(key in table for key in rows(dw))
    assert ("Context" in table) == (columns == 140)


def test_snapshots_add_facts_with_their_source_and_time(dw):
    own = {
        "display_usd_per_1m": {"output": 7},
        "source_url": "https://example.invalid/p",
        "captured_at": ago(3000),
    }
    prices = {"acme/big-5.1": own, "native_tariffs": {"opencode/small": tariff(price_per_token_usd=RATES)}}
    files = (
        "--aa-snapshot",
        scores({"opencode/small#high": 19.99, "opencode/smol": 5}),
        "--price-overrides",
        prices,
    )
    assert dw("sync", "--json", *files).json["unknown_models"] == ["opencode/smol"]
    dw("sync")
    found = rows(dw)
    small, big = found["opencode/small#high"], found["opencode/big-5-1"]
    assert (small["score"], small["band"], small["score_match"], small["native_output"]) == (
        "19.99",
        "light",
        "exact",
        "15",
    )
    assert (small["native_source"], found["opencode/small"]["score"]) == (
        "https://example.invalid/bill",
        "unranked",
    )
    assert (big["reference_input"], big["reference_output"], big["stale"]) == ("1.4", "7", "reference")


def with_record(snapshot, **fields):
    return snapshot | {"records": [snapshot["records"][0] | fields]}


SCORES, ACCESS = scores({"opencode/small": 30}), availability("opencode/small")


@pytest.mark.parametrize(
    ("flag", "snapshot", "named"),
    [
        ("--aa-snapshot", with_record(SCORES, score=101), "`records[1]`: `score` must be"),
        ("--aa-snapshot", with_record(SCORES, score=float("nan")), "`score` must be"),
        ("--aa-snapshot", with_record(SCORES, harnes="x"), "`records[1].harnes`. Did you mean `harness`?"),
        ("--aa-snapshot", SCORES | {"records": SCORES["records"] * 2}, "opencode/small twice"),
        ("--aa-snapshot", SCORES | {"version": 1.4}, "`version` must be 1.5"),
        ("--aa-snapshot", SCORES | {"terms_accepted": False}, "`terms_accepted` must be true"),
        ("--aa-snapshot", SCORES | {"captured_at": ago(-600)}, "`captured_at` is in the future"),
        ("--aa-snapshot", SCORES | {"captured_at": "2027-01-01T10:00:00"}, "`captured_at`"),
        ("--aa-snapshot", SCORES | {"source_url": "https://example.invalid/?key=x"}, "`source_url`"),
        ("--aa-snapshot", {}, "`metric_id`"),
        ("--availability-snapshot", with_record(ACCESS, entitled="yes"), "`records[1].entitled`"),
        ("--availability-snapshot", ACCESS | {"tool": "omp"}, "--tool omp"),
        (
            "--price-overrides",
            {"native_tariffs": {"a/b": tariff(price_per_token_usd={"input": 3})}},
            "`native_tariffs.a/b`: `price_per_token_usd.input` is 3 for one token",
        ),
        (
            "--price-overrides",
            {"native_tariffs": {"a/b": tariff(price_per_token_usd={"input": -1})}},
            "`input` must be",
        ),
        (
            "--price-overrides",
            {"native_tariffs": {"opencode-go/b": tariff(price_per_token_usd=RATES)}},
            "billing_mode",
        ),
        (
            "--price-overrides",
            {
                "native_tariffs": {
                    "opencode-go/b": tariff("go_quota", quota_window_remaining={"5h": 1, "weekly": 1})
                }
            },
            "`monthly`",
        ),
    ],
)
def test_a_faulty_snapshot_names_its_field_and_changes_nothing(dw, services, flag, snapshot, named):
    done = dw("sync", flag, snapshot)
    assert (done.code, stored(), services.requests) == (2, {}, [])
    assert named in done.err


@pytest.mark.parametrize(
    ("content", "said"), [("{", "damaged"), ('{"version": 2, "local": 1}', "newer Donewell")]
)
def test_a_cache_that_cannot_be_read_is_not_overwritten(dw, tmp_path, content, said):
    path = tmp_path / "catalog-opencode.json"
    path.write_text(content)
    assert said in dw("sync", "--offline", "--cache-dir", tmp_path).err
    assert path.read_text() == content
