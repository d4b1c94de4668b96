"""What a brief is told about the files that an ask touches."""

import pytest

from donewell.flow.facts import facts_about, has_pages

FILES = [
    "docs/order.py",
    "docs/theme.css",
    "shop/cart.py",
    "shop/orders.py",
    "tests/test_order.py",
    "web/Order.spec.ts",
]
MANY = [f"shop/part{number}.py" for number in range(20_000)]


@pytest.mark.parametrize("others", [[], MANY])
@pytest.mark.parametrize("more", ["", " ".join(f"word{number}" for number in range(20))])
def test_files_and_their_tests_are_found_by_name(box, others, more):
    assert facts_about(box.repo, FILES + others, f"Cancel an order {more}").split("\n") == [
        "A guess from a word search: shop/orders.py",
        "Their tests: tests/test_order.py, web/Order.spec.ts",
    ]


def test_the_theme_of_the_docs_is_no_page():
    assert not has_pages(FILES, "Cancel an order") and has_pages([*FILES, "web/a.css"], "Cancel an order")
