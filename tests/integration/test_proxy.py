import ssl
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin, urlsplit

import httpx
import pytest
from integration.proxy import TOKEN


class Links(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self._page, self.found = str(response.url), set()
        self.feed(response.text if "html" in response.headers["content-type"] else "")

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name in ("href", "src") and not value.startswith("data:"):
                self.found.add(urldefrag(urljoin(self._page, value)).url)


@pytest.fixture
def client(proxied, authority):
    authority.configure_trust(trust := ssl.create_default_context())
    with httpx.Client(base_url=proxied.address, verify=trust, auth=("anyone", TOKEN), timeout=60) as client:
        yield client


def test_every_link_and_asset_stays_under_the_prefix_and_answers(proxied, client):
    """It follows three links to each kind of page."""
    waiting, seen, visits = {proxied.address}, set(), Counter()
    while waiting := waiting - seen:
        seen.add(address := min(waiting))
        assert address.startswith(proxied.address)
        visits[kind := urlsplit(address).path.removeprefix("/sensiflow/")] += 1
        if visits[kind] <= 3:
            response = client.get(address)
            assert response.status_code == 200, address
            assert urlsplit(proxied.database).password not in response.text
            waiting |= Links(response).found
    assert set(visits) >= {"", "monitor", "feature", "run", "page.js", "metrics", "api/monitors"}


def test_the_prefix_without_its_slash_leads_to_the_first_page(proxied, client):
    response = client.get(proxied.address.rstrip("/"), follow_redirects=True)
    assert (str(response.url), response.status_code) == (proxied.address, 200)


@pytest.mark.parametrize("page", ["run?id=999", "run?id=x", "nothing", "monitor/?name=churn", "a/b/c"])
def test_a_wrong_address_has_a_way_back(proxied, client, page):
    response = client.get(page)
    assert response.status_code in (400, 404) and proxied.address in Links(response).found
    assert {client.get(link).status_code for link in Links(response).found} == {200}


def test_the_token_is_needed_though_the_proxy_is_on_loopback(proxied, client):
    for page in ("", "page.js", "metrics", "api/monitors"):
        refused = client.get(page, auth=None)
        assert refused.status_code == 401 and refused.headers["www-authenticate"].startswith("Basic")
    scraped = client.get("metrics", auth=None, headers={"Authorization": f"Bearer {TOKEN}"})
    assert 'monitor="churn"' in scraped.text
    assert TOKEN not in proxied.log.read_text()


def test_the_pages_come_back_after_the_database_has_been_down(client, postgres):
    assert client.get("monitor?name=churn").status_code == 200
    postgres.stop()
    try:
        down = client.get("monitor?name=churn")
    finally:
        postgres.start()
    assert down.status_code == 503 and postgres.password not in down.text
    assert client.get("monitor?name=churn").status_code == 200
