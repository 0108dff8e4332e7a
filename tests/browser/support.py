def launch(page, example):
    page.get_by_role("button", name=f"Launch {example}").click()


def node(page, address):
    """In the graph or in the tree."""
    return page.locator(f'[data-address="{address}"]')


def select(page, address):
    node(page, address).locator("> .face .name").click()
