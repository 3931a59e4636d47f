"""Fixtures that open a real Chromium, and a script that finds text that is cut off or too small."""

from shutil import which

import pytest
from playwright.sync_api import sync_playwright

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
FAULTS = """async () => {
    await document.fonts.ready;
    const page = document.documentElement, faults = page.scrollWidth > page.clientWidth ? ["scrolls"] : [];
    const range = document.createRange();
    for (const element of document.body.querySelectorAll(":not(svg *)")) {
        if (!element.checkVisibility()) continue;
        const style = getComputedStyle(element), before = getComputedStyle(element, "::before");
        const say = (fault) => faults.push(`${fault}: ${element.outerHTML.slice(0, 120)}`);
        if (style.overflowX !== "visible" && element.scrollWidth > element.clientWidth + 1) say("clipped");
        if (/^".+"$/.test(before.content) && parseFloat(before.fontSize) < 11) say("small");
        for (const text of element.childNodes) {
            if (text.nodeType !== Node.TEXT_NODE || !text.data.trim()) continue;
            range.selectNode(text);
            const box = range.getBoundingClientRect();
            const cell = element.closest("td, th")?.getBoundingClientRect();
            if (parseFloat(style.fontSize) < 11) say("small");
            if (box.left < 0 || box.right > page.clientWidth) say("off the page");
            if (cell && !element.closest(".scale") && box.right > cell.right + 3) say("over the next cell");
        }
    }
    return faults;
}"""
BELOW_THE_FOLD = """async () => {
    await document.fonts.ready;
    const wanted = {request: "h1", answer: ".verdict", risk: ".verdict + .entry", numbers: ".numbers"};
    return Object.keys(wanted).filter((name) => {
        const part = document.querySelector(wanted[name]), box = part?.getBoundingClientRect();
        if (!box?.height || box.top < 0 || box.bottom > innerHeight) return true;
        return !part.contains(document.elementFromPoint(box.right - 2, box.bottom - 2));
    });
}"""


@pytest.fixture(scope="module")
def browser():
    program = which("chromium") or which("chromium-browser") or which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield page
    page.close()
    assert faults == []
