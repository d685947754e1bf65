"""The installation, the demo and the project's own checks."""

import shutil
import subprocess

import pytest
from support.driver import PROGRAM, ROOT, run


def test_an_installation_can_be_moved_and_runs_the_demo(whyslow, tmp_path):
    run("cmake", "--install", PROGRAM.parent, "--prefix", tmp_path / "first")
    prefix = shutil.move(tmp_path / "first", tmp_path / "moved here")
    whyslow.program = prefix / "bin/whyslow"
    checks = {check["name"]: check for check in whyslow.json("doctor")["checks"]}
    assert str(prefix) in checks["engine"]["finding"] and checks["counting"]["status"] == "ok"
    assert (prefix / "include/whyslow.h").is_file()

    report = run(ROOT / "examples/demo.sh", whyslow.program, tmp_path, env=whyslow.env)
    first_cause = report.split("summarise: +")[1].splitlines()[1]
    assert "parse_header" in first_cause and "src/http.cpp:" in first_cause


def test_doctor_says_what_a_missing_valgrind_is_needed_for(whyslow):
    checks = whyslow.json("doctor", env={"WHYSLOW_VALGRIND": "/no/such/valgrind"})["checks"]
    [valgrind] = [check for check in checks if check["name"] == "valgrind"]
    assert valgrind["status"] == "ok" and "--engine callgrind" in valgrind["finding"]


@pytest.mark.parametrize(
    ("file", "include", "message"),
    [
        ("base/bad.cpp", "cli/flags.h", "`base` may not depend on `cli`"),
        ("suite/bad.cpp", "report/html/page.h", "`suite` may not depend on `report`"),
        ("formats/pprof/bad.cpp", "formats/folded/folded.h", "`formats/pprof` may not depend on `formats/folded`"),
    ],
)
def test_the_layer_check_catches_an_import_that_is_not_named(tmp_path, file, include, message):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    (tmp_path / "src" / file).parent.mkdir(parents=True)
    (tmp_path / "src" / file).write_text(f'#include "{include}"\n')
    done = subprocess.run([ROOT / "scripts/check_layers.py", tmp_path], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and message in done.stdout
