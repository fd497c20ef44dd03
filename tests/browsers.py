"""Drive the installed browsers, without any download."""

import os
import shutil

from processes import require_program
from selenium import webdriver

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    # Back must then restore the form, as it does once a page has left that cache.
    "--disable-features=BackForwardCache",
]


def open_browser(name):
    """Return a WebDriver for `chromium` or `firefox`, or skip the test if that is missing."""
    if name == "chromium":
        options, driver_type = webdriver.ChromeOptions(), webdriver.Chrome
        service = webdriver.ChromeService(require_program("chromedriver"))
        options.binary_location = require_program("chromium")
        for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
    else:
        options, driver_type = webdriver.FirefoxOptions(), webdriver.Firefox
        service = webdriver.FirefoxService(require_program("geckodriver"))
        options.binary_location = shutil.which("firefox") or require_program("firefox-esr")
        options.add_argument("--headless")
        options.set_preference("browser.sessionhistory.max_total_viewers", 0)
    options.enable_bidi = True
    return driver_type(options, service)


def show_page(browser, path, width, height=800):
    """Open a file in a viewport of this size, which may be narrower than any window."""
    viewport = {"width": width, "height": height}
    browser.browsing_context.set_viewport(context=browser.current_window_handle, viewport=viewport)
    browser.get(path.as_uri())
