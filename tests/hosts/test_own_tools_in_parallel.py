"""Two processes of one host, editing one file."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hosts.own_tools import HOSTS, OwnTools

EDITS, A_TURN = 400, 20


@pytest.mark.parametrize("host", HOSTS)
def test_every_edit_of_two_processes_is_in_the_file(host):
    with OwnTools(host) as lab:
        file = lab.root / "shared.txt"
        file.write_text("".join(f"old {number:03}\n" for number in range(EDITS)))
        lab.ropewalk("install", host)

        def edit(model, numbers):
            told = ""
            for start in range(0, len(numbers), A_TURN):
                turn = numbers[start : start + A_TURN]
                model.send(*(lab.edit(file, f"old {n:03}", f"new {n:03}") for n in turn))
                told += model.result()
            return told.count("Edited shared.txt")

        with lab.start(*lab.unasked) as first:
            first.call(*lab.read(file))
            with lab.start(*lab.unasked) as second, ThreadPoolExecutor() as pool:
                second.call(*lab.read(file))
                shares = range(0, EDITS, 2), range(1, EDITS, 2)
                acknowledged = sum(pool.map(edit, (first, second), shares))
        assert (acknowledged, file.read_text().count("new")) == (EDITS, EDITS)
        assert file.read_text() == "".join(f"new {number:03}\n" for number in range(EDITS))
        assert len(lab.log()) == EDITS
