"""The installed Firefox, driven by Mozilla's Marionette. Playwright needs a patched build."""

import json
import os
import shutil
import subprocess

import pytest
from integration.programs import free_port, listening
from marionette_driver import Wait
from marionette_driver.marionette import Marionette

# With no name to look up and no proxy, it can reach nothing but an address that a test gives it.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
# Errors of scripts, of style sheets and of the content security policy, in pages and not in Firefox itself.
COMPLAINTS = """
const found = Services.console.getMessageArray().filter((each) =>
  each instanceof Ci.nsIScriptError && !each.isFromChromeContext && /^(https:..127|file:)/.test(each.sourceName)
  && !(each.flags & (each.warningFlag | each.infoFlag)));
Services.console.reset();
return found.map((each) => each.errorMessage);
"""


class Firefox(Marionette):
    def drawn(self):
        self.find_element("css selector", "html[data-drawn]")
        assert self.count("[data-chart]:not(:has(svg .role-mark path))") == 0

    def visit(self, address):
        self.navigate(address)
        self.drawn()

    def follow(self, element):
        before = self.get_url()
        element.click()
        Wait(self, timeout=60).until(lambda _: self.get_url() != before)
        self.drawn()

    def count(self, selector):
        return self.execute_script("return document.querySelectorAll(arguments[0]).length", [selector])

    def complaints(self):
        with self.using_context("chrome"):
            return self.execute_script(COMPLAINTS)


@pytest.fixture(scope="module")
def firefox(need, eventually, tmp_path_factory):
    program = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    profile, port = tmp_path_factory.mktemp("firefox"), free_port()
    preferences = PREFERENCES | {"marionette.port": port}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--remote-allow-system-access", "--profile", profile]
    environment = os.environ | {"HOME": str(profile)}
    with listening(command, port, eventually, env=environment, stdout=subprocess.DEVNULL):
        browser = Firefox("127.0.0.1", port)
        browser.start_session({"acceptInsecureCerts": True})
        browser.timeout.implicit = 60
        yield browser
        browser.delete_session()
