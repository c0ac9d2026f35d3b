"""Misses as models make them: at the wrong depth, from memory, abridged, or with an escape lost."""

import re

import pytest

from tests.harness.agents import Agent, done, refused

LOOP = "def drain(jobs):\n\tfor job in jobs:\n\t\tstart(job)\n\t\twait(job)\n\t\tclose(job)\n"
SPACED = LOOP.replace("\t", "    ")
STYLE = "const style = {\n  color: dark ? 'white' :\n    dim ? 'grey' :\n    'black',\n};\n"
INVENTED = "  border: dark ? '1px solid' : 'none',\n  margin: dim ? 12 : 4,\n  shadow: [0, 0, 2],\n"
CHECK = "# Rejects empty and dotted keys.\ndef valid(key):\n    return key and '.' not in key\n"


@pytest.fixture(params=["edit_file", "legacy", "exact", "apply_patch"])
def miss(request, home, root):
    """The refusal of an edit of whole lines."""

    def send(text, old, new):
        (root / "a").write_bytes(text.encode())
        agent = Agent(home, root, request.param)
        done(agent.read("a"))
        result = agent.change_lines("a", 1, old.splitlines(), new.splitlines())
        assert (root / "a").read_bytes() == text.encode()
        return refused(result, "not_found")

    return send


def rows(text):
    return [int(number) for number in re.findall(r"(?m)^(\d+)\t", text)]


@pytest.mark.parametrize(
    ("text", "old", "new", "words"),
    [
        (LOOP, "\twait(job)\n\tclose(job)", "\twait(job, 5)\n\tclose(job)", "is 1 tab short as"),
        (LOOP, "for job in jobs:\n\tstart(job)", "for job in todo:\n\tstart(job)", "1 tab short"),
        (LOOP.replace("\n", "\r\n"), "\twait(job)\n\tclose(job)", "\tx()", "is 1 tab short as"),
        (LOOP, "\tstart(job)\n\twait(jobs)\n\tclose(job)", "\tx()", "is 1 tab short as"),
        (SPACED, "    wait(job)\n    close(job)", "    x()", "is 4 spaces short as"),
        (LOOP, "\t\t\twait(job)", "\t\t\tx()", "is 1 tab too deep as"),
        (LOOP, "\twait(job)\n\tclose(job)", "x()", "may be 1 tab short"),
        (LOOP, "        wait(job)", "        x()", "Indent it with tabs"),
        (SPACED, "\t\twait(job)", "\t\tx()", "Indent it with spaces"),
    ],
)
def test_new_text_with_the_quotes_wrong_indentation_is_named(miss, text, old, new, words):
    assert words in miss(text, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\twait(job)\n\tclose(job)", "\t\twait(job, 5)\n\t\tclose(job)"),
        ("\twait(job)\n\tclose(job)", ""),
        ("        wait(job)", "\t\tx()"),
        ("\t\twait(jobs)\n\t\tclose(job)", "\tx()"),
    ],
)
def test_other_new_text_is_not_blamed(miss, old, new):
    assert "New text" not in miss(LOOP, old, new)


@pytest.mark.parametrize(
    ("old", "shown"),
    [
        ("".join(STYLE.splitlines(True)[1:4]) + INVENTED, {2, 3, 4}),
        (INVENTED + "    dim ? 'grey' :\n" + INVENTED.upper(), {3}),
        (INVENTED * 9 + "const style = {\n", {1}),
    ],
)
def test_one_exact_line_is_enough_to_place_a_quote(miss, old, shown):
    text = miss(STYLE, old, "  color: pick(),")
    assert "Misremembered lines" in text
    assert shown <= set(rows(text))


@pytest.mark.parametrize("new", ["", "def valid(key):", "def unrelated_helper(value):"])
@pytest.mark.parametrize("extra", [1, 6])
def test_text_that_is_still_there_is_not_called_applied(miss, new, extra):
    comment = "# Keys end up in paths, where a dot would be trouble.\n" * extra
    old = comment + CHECK.partition("\n")[2]
    text = miss(CHECK + "\n" * 9 + "def unrelated_helper(value):\n    pass\n", old, new)
    assert "Already applied" not in text
    assert {2, 3} <= set(rows(text))


@pytest.mark.parametrize("mark", ["// ... existing code ...", "...", "/* … */", "# rest of it"])
def test_an_elision_in_the_quote_is_named_with_all_that_it_spans(miss, mark):
    code = (
        "let a;\nfunction run() {\n" + "".join(f"  step{n}();\n" for n in range(9)) + "}\nlet b;\n"
    )
    text = miss(code, f"function run() {{\n  {mark}\n  step8();\n}}", "function run() {}")
    assert f"An elision: the placeholder `{mark}`" in text
    assert rows(text) == list(range(2, 13))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('say("Good\\nnight")', "`\\n`, a backslash and n, where yours has a line break"),
        ('say("a\\nb\\nc and so on\\n")', "a backslash and n"),
        ('say("name\\tage")', "a backslash and t"),
    ],
)
def test_an_escape_that_became_its_character_is_named(miss, line, words):
    old = line.replace("\\n", "\n").replace("\\t", "\t")
    text = miss(f"x = 1\n{line}\ny = 2\n", old, "say()")
    assert words in text
    assert rows(text) == [2]


def test_short_lines_that_are_still_there_count_too(miss):
    text = miss(
        "open(first);\nb();\nc();\nend(1);\n", "open(first);\nb();\nc();\nend(2);", "open(first);"
    )
    assert "Already applied" not in text


@pytest.mark.parametrize(
    ("old", "new", "warns"),
    [
        ("\twait(job)", "\twait(job)\n\tlog(job)", True),
        ("\twait(job)", "\twait(job)\n\t\tlog(job)", False),
        ("\twait(job)\n", "\twait(job, 5)\n", False),
        ("\t\tclose(job)", "\t\tclose(job)\n\tlog(jobs)", False),
    ],
)
def test_a_short_quote_that_matches_anyway_lands_with_a_warning(home, root, old, new, warns):
    (root / "a").write_text(LOOP)
    text = done(Agent(home, root, "exact").replace("a", old, new)).text
    assert ("your quote was 1 tab short of line 4's" in text) == warns
    assert (root / "a").read_text() == LOOP.replace(old, new)
