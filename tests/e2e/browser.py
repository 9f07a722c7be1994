"""Headless Chromium on the dashboard, as the end-to-end tests drive it."""

import json
import shutil
import urllib.parse

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import skip, wait_for

PUBLIC_NAME = "news.test"  # it leads to loopback, but the browser does not trust it as such
FLAGS = (
    "--headless=new",
    "--no-sandbox",  # it cannot start as root otherwise
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--disable-background-networking",
    f"--host-resolver-rules=MAP {PUBLIC_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Browser:
    def __init__(self):
        program = shutil.which("chromedriver") or skip("Chromium's driver is not installed")
        options = webdriver.ChromeOptions()
        for flag in FLAGS:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(program), options=options)
        self.run = self.driver.execute_script

    def open(self, url, width=1400, scheme="light"):
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 600}
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.get(url)

    def find(self, selector):
        return wait_for(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def click(self, selector):
        """A live update may replace the element between finding and clicking it."""

        def attempt():
            try:
                self.find(selector).click()
            except StaleElementReferenceException:
                return False
            return True

        wait_for(attempt)

    def texts(self, selector):
        """Of the matching elements that are shown."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((each) => each.checkVisibility()).map((each) => each.textContent)"""
        return self.run(script, selector)

    def expect(self, selector, *texts):
        wait_for(lambda: self.texts(selector), list(texts))

    def expect_part(self, selector, part):
        wait_for(lambda: part if part in (text := " ".join(self.texts(selector))) else text, part)

    def chart(self, expression):
        """An expression over what api/web/static/chart.js exports; None until it has drawn."""
        script = f"({{graph, picture}}) => graph ? {expression} : null"
        return self.run(f"return import('./chart.js').then({script})")

    def values(self):
        """What is drawn, as a list for each line."""
        return self.chart(
            "picture.series.map((_, line) =>"
            " picture.edges.slice(1).map((_, row) => graph.getValue(row, line + 1)))"
        )

    def view(self):
        return urllib.parse.parse_qs(urllib.parse.urlsplit(self.driver.current_url).query)

    def complaints(self):
        """What the console got since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def hosts_asked(self):
        """Since the last call."""
        log = self.driver.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [each["params"] for each in events if each["method"] == "Network.requestWillBeSent"]
        urls = [urllib.parse.urlsplit(each["request"]["url"]) for each in sent]
        return {url.hostname for url in urls if url.scheme in ("http", "https")}
