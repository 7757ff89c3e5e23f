"""Reads a page in a browser."""

import re

from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait


def shown(browser, name, pattern):
    """Waits for the element with this id to match."""
    element = browser.find_element(By.ID, name)
    return WebDriverWait(browser, 20, 0.1).until(lambda _: re.search(pattern, element.text), pattern)
