"""A VS Code window, driven as a person drives it: by keys and clicks."""

import re
import time
from contextlib import contextmanager, suppress

from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from tests.editors.vscode.harness.code_server import DISCARD_TAB
from tests.harness.home import wait_until

EDITOR = ".editor-group-container.active .monaco-editor[data-uri]"

# Monaco keeps its rows in no particular order, and draws a space as U+00A0.
_ROWS = """editor => [...editor.querySelectorAll('.view-lines > .view-line')]
    .sort((a, b) => a.offsetTop - b.offsetTop)
    .map(row => row.textContent.replaceAll('\\u00a0', ' ')).join('\\n')"""
_MARKED_LINES = """editor => {
    const numbers = new Map([...editor.querySelectorAll('.margin-view-overlays .line-numbers')]
        .map(number => [number.parentElement.offsetTop, Number(number.textContent)]));
    return [...editor.querySelectorAll('.view-overlays [class*=TextEditorDecorationType]')]
        .map(mark => numbers.get(mark.parentElement.offsetTop)).sort((a, b) => a - b);
}"""
# Timers that are due, and then a frame.
_CATCH_UP = "() => new Promise(done => setTimeout(() => requestAnimationFrame(done)))"
_CLICK = """([target]) => {
    if (!target) return false;
    target.scrollIntoView({block: 'nearest', inline: 'nearest'});
    const {x, y, width, height} = target.getBoundingClientRect();
    const [clientX, clientY] = [x + width / 2, y + height / 2];
    const hit = document.elementsFromPoint(clientX, clientY).find(each => target.contains(each));
    const details = {bubbles: true, cancelable: true, view: window, detail: 1, clientX, clientY};
    for (const type of ['mousedown', 'mouseup', 'click'])
        hit?.dispatchEvent(new MouseEvent(type, details));
    return Boolean(hit);
}"""
_SECONDS = 60


class Window:
    def __init__(self, profile, url, home, pictures):
        self._profile, self._url, self._home, self._pictures = profile, url, home, pictures
        self._load()

    def _load(self):
        self.page = page = self._profile.new_page()
        page.set_default_timeout(_SECONDS * 1000)
        self.keyboard = page.keyboard
        self.editor = page.locator(EDITOR).last
        self.status = self.status_item("status")
        self.notifications = page.locator(".notification-list-item-message")
        self.tabs = page.locator(".tabs-container .tab")
        self.lenses = self.editor.locator(".codelens-decoration")
        self.suggestion = page.locator(".suggest-widget.visible .monaco-list-row.focused")
        page.goto(self._url, timeout=120_000)
        self.wait_until_connected()

    @contextmanager
    def closed(self):
        """Closes the window, also if it asks to stay, and opens it again after the block."""
        self.page.on("dialog", lambda question: question.accept())
        with self.page.expect_event("close"):
            self.page.close(run_before_unload=True)
        try:
            yield
        finally:
            self._load()

    def cut_off(self):
        """Nothing more leaves the window, so its extension will not hear that it has closed."""
        self.page.evaluate("() => { WebSocket.prototype.send = () => {}; }")

    def reload(self):
        self.page.reload(timeout=120_000)
        self.wait_until_connected()

    def status_item(self, name):
        return self.page.locator(f'[id="ropewalk.ropewalk.{name}"]')

    def picture(self, name):
        """Leaves a screenshot among pytest's temporary files, for a person to look at."""
        self.page.screenshot(path=self._pictures / f"{name}.png", animations="disabled")

    def wait_until_connected(self):
        expect(self.status).to_have_text(re.compile(r"Ropewalk(: \d.*)?\s*$"), timeout=180_000)

    def wait_until_reconnected(self):
        wait_until(lambda: self.mirrored("buffers") >= 0, 60)
        self.wait_until_connected()

    def command(self, title):
        self._quick_open(f">{title}", title)

    def show(self, file):
        self._quick_open(str(file), file.name)
        self.wait_for_focus(file.name)

    def open(self, file):
        """Shows a file, and waits until the daemon knows."""
        self.show(file)
        tabs = self.tabs.filter(has_not_text="agents' changes").count()
        wait_until(lambda: self.mirrored("buffers") >= tabs)

    def mirrored(self, kind):
        """How many `buffers`, or `unsaved` ones, the daemon knows of; -1 if it knows no window."""
        editors = []
        with suppress(ConnectionError, EOFError):
            editors = (self._home.status() or {}).get("editors", [])
        return next((each[kind] for each in editors if each["name"] == "code-server"), -1)

    def wait_for_focus(self, name):
        expect(self.page.locator(f'{EDITOR}.focused[data-uri$="/{name}"]')).to_be_visible()

    def pick(self, label):
        """Chooses from the list that is open."""
        self.click(self._choice(label))

    def make_read_only(self):
        self.command("File: Set Active Editor Read-only in Session")
        expect(self.editor.locator("[aria-autocomplete=none]")).to_be_attached()

    def go_to_line(self, number):
        self.press("Control+Home", *["ArrowDown"] * (number - 1))

    def press(self, *keys):
        for key in keys:
            self._catch_up()
            self.keyboard.press(key)

    def write(self, text, pause_ms=0):
        """Types. A newline is no Enter, which would accept any suggestion that has come up."""
        self._catch_up()
        for character in text:
            if character == "\n":
                self.keyboard.insert_text(character)
            else:
                self.keyboard.type(character, delay=pause_ms)

    def type(self, text):
        """Types, and waits until the tab shows that it has unsaved work."""
        self.write(text)
        expect(
            self.page.locator(".editor-group-container.active .tab.active.dirty")
        ).to_be_visible()

    def save(self):
        self.press("Control+s")
        self.expect_all_saved()

    def tab(self, name):
        return self.tabs.filter(has=self.page.get_by_text(name, exact=True))

    def row(self, text):
        """A row of the side bar."""
        return self.page.locator(".sidebar .monaco-list-row", has_text=text)

    def click(self, target):
        """Clicks in one instant: a redraw between a press and its release would swallow it."""
        expect(target).to_be_visible()
        wait_until(lambda: _click(target), _SECONDS)

    def button(self, name):
        """One in a notification, or in the editor's title bar."""
        places = self.page.locator(".notifications-toasts, .editor-actions")
        return places.get_by_role("button", name=name).or_(places.get_by_role("link", name=name))

    def click_action(self, row, name):
        """Gives a row's verdict, after which the row goes or a conflict is told.

        While VS Code fetches a tree again, it cannot tell the extension which row was clicked. The
        extension says so, and only then is the click repeated.
        """
        button = row.get_by_role("button", name=name)
        refusal = self.page.locator(".statusbar").get_by_text("That row changed as you clicked it")

        def is_taken():
            expect(refusal).to_be_hidden()
            wait_until(lambda: row.hover() or _click(button), _SECONDS)
            told = refusal.or_(self.notifications)
            wait_until(lambda: told.count() or not row.count(), _SECONDS)
            return not refusal.count()

        wait_until(is_taken, _SECONDS)

    def click_action_blindly(self, row, name, hold_ms):
        """Presses where the button was a moment ago, without waiting for the row to be at rest."""
        button = row.get_by_role("button", name=name, include_hidden=True)
        box = wait_until(lambda: row.hover() or button.bounding_box())
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.click(x, y, delay=hold_ms)

    def text(self):
        """What the editor shows, which is all of a short file."""
        self._catch_up()
        return self.editor.evaluate(_ROWS)

    def expect_text(self, text):
        _expect_eventually(self.text, text)

    def expect_first_line(self, text):
        _expect_eventually(lambda: self.text().partition("\n")[0], text)

    def expect_marks(self, *lines):
        _expect_eventually(lambda: self.editor.evaluate(_MARKED_LINES), list(lines))

    def expect_cursor(self, line, column):
        position = self.page.locator('[id="status.editor.selection"]')
        expect(position).to_have_text(f"Ln {line}, Col {column}")

    def expect_all_saved(self):
        expect(self.page.locator(".tab.dirty")).to_have_count(0)

    def close_everything(self):
        self.press("Escape")
        wait_until(lambda: not self.tabs.count() or self.press(DISCARD_TAB), _SECONDS)
        wait_until(lambda: self.mirrored("buffers") == 0)
        if self.notifications.count():
            self.command("Notifications: Clear All Notifications")

    def _quick_open(self, query, label):
        """The list closes if an editor takes the focus, and lacks commands that are enabled later."""

        def is_chosen():
            self.press("F1")
            with suppress(PlaywrightTimeoutError):
                self.page.locator(".quick-input-box input").fill(query, timeout=5000)
                self._choice(label).wait_for(timeout=10_000)
            return _click(self._choice(label)) or self.press("Escape")

        wait_until(is_chosen, _SECONDS)

    def _choice(self, label):
        exact = re.compile(f"^{re.escape(label)}$")
        return self.page.locator(".quick-input-list .label-name:visible", has_text=exact).first

    def _catch_up(self):
        """VS Code notes a change of focus in a timer, which a busy browser runs after the next key."""
        self.page.evaluate(_CATCH_UP)


def _click(target):
    """False if nothing was clicked, as the target is not on the screen at this instant."""
    return target.evaluate_all(_CLICK)


def _expect_eventually(read, expected):
    try:
        wait_until(lambda: read() == expected or time.sleep(0.04), 40)
    except AssertionError:
        raise AssertionError(f"{read()!r} is not {expected!r}") from None
