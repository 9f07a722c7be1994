"""Headless Chromium on the dashboard, as the end-to-end tests drive it."""

import re
import shutil
import urllib.parse

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from harness import skip, wait_for

PUBLIC_NAME = "news.test"  # it leads to loopback, but the browser does not trust it as such
FLAGS = (
    "--headless=new",
    "--no-sandbox",  # it cannot start as root otherwise
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-site-isolation-trials",  # a new process for each page would be slow
    "--disable-features=BackForwardCache,SpareRendererForSitePerProcess",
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
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(program), options=options)
        self.run = self.driver.execute_script
        self.forgiven = []

    def open(self, url, width=1400, scheme="light", height=900):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.get(url)

    def find(self, selector):
        return wait_for(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def click(self, selector):
        """Clicks once the element is there, enabled and not covered.

        The page does it in one step, since an answer could move the element from under a mouse.
        """
        script = """const element = document.querySelector(arguments[0]);
            if (!element || element.disabled) return false;
            const isOnTop = () => {
                const {x, y, width, height} = element.getBoundingClientRect();
                return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
            };
            if (!isOnTop()) element.scrollIntoView({block: "center"});
            if (!isOnTop()) return false;
            element.focus();
            element.click();
            return true"""
        wait_for(lambda: self.run(script, selector))

    def type(self, selector, text):
        """Replaces a field's text in one step, as pasting does."""
        self.run("arguments[0].focus(); arguments[0].select()", self.find(selector))
        self.driver.execute_cdp_cmd("Input.insertText", {"text": text})

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def ask(self, query):
        self.type("#query", query)
        self.press(Keys.ENTER)

    def select(self, selector, value):
        Select(self.find(selector)).select_by_value(value)

    def mouse(self):
        return ActionChains(self.driver, duration=0)

    def tap(self, element, right=0, down=0):
        """Touches a place that is given from the element's centre."""
        box = self.run("return arguments[0].getBoundingClientRect()", element)
        x, y = box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down
        for kind, points in [("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])]:
            touch = {"type": kind, "touchPoints": points}
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", touch)

    def is_in_view(self, selector):
        script = """const box = document.querySelector(arguments[0])?.getBoundingClientRect();
            return Boolean(box) && box.top >= 0 && box.bottom <= innerHeight"""
        return self.run(script, selector)

    def settle(self):
        """Waits until every panel shows the present view."""
        script = "return !!document.querySelector('main') && !document.querySelector('.stale')"
        wait_for(lambda: self.run(script))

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

    def place_of(self, row):
        """A point of the first line, as the chart and an offset from its centre."""
        x, y = self.chart(
            f"graph.toDomCoords(picture.edges[{row}], graph.getValue({row}, 1))"
            ".map((at, i) => at - [graph.width_, graph.height_][i] / 2)"
        )
        return self.find("#chart"), int(x), int(y)

    def view(self):
        return urllib.parse.parse_qs(urllib.parse.urlsplit(self.driver.current_url).query)

    def forgive(self, pattern):
        """Chromium logs each request that fails, however well the page takes it."""
        self.forgiven.append(pattern)

    def complaints(self):
        """What the console got since the last call, but for what is forgiven."""
        lines = [entry["message"] for entry in self.driver.get_log("browser")]
        return [line for line in lines if not any(re.search(each, line) for each in self.forgiven)]
