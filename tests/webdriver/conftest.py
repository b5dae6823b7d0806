from contextlib import ExitStack, suppress

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException


@pytest.fixture(autouse=True)
def _no_downloads_or_statistics(monkeypatch):
    """`Remote` never runs Selenium Manager. These would keep it at home if it did."""
    monkeypatch.setenv("SE_OFFLINE", "true")
    monkeypatch.setenv("SE_AVOID_STATS", "true")
    monkeypatch.setenv("NO_PROXY", "*")


@pytest.fixture
def remote():
    """Makes drivers, and quits them."""

    def leave(driver):
        with suppress(WebDriverException):
            driver.quit()

    def make(executor, *arguments, **settings):
        options = webdriver.ChromeOptions()
        for argument in arguments:
            options.add_argument(argument)
        for name, value in settings.items():
            setattr(options, name, value)
        driver = webdriver.Remote(executor, options=options)
        cleanup.callback(leave, driver)
        return driver

    with ExitStack() as cleanup:
        yield make
