"""--region and --markers."""

import pytest
from support.driver import run

ONE_CALL = 201


def scoped_work(recording):
    costs = recording.costs("function")
    return costs.get("wanted", 0), costs.get("unwanted", 0)


@pytest.mark.parametrize(
    ("region", "calls"),
    [
        ("app::parse_document", 6),
        ("*parse_doc*", 6),
        ("_ZN3app14parse_documentEi", 6),
        ("app::convert", 4),
        ("app::convert<int>", 2),
        ("app::give_up", 2),
    ],
)
def test_a_region_holds_its_function_and_all_that_it_calls(build, record, region, calls):
    recording = record(build("scoped.cpp"), "functions", options=["--region", region])
    assert scoped_work(recording) == (calls * ONE_CALL, 0)


def test_a_region_costs_what_its_function_does_in_a_whole_run(build, record):
    whole = record(build("scoped.cpp"), "functions")
    region = record(build("scoped.cpp"), "functions", options=["--region", "app::parse_document"])
    assert region.total == whole.function("app::parse_document")["inclusive"]
    assert region.totals["syscalls"] == region.function("app::parse_document")["calls"] == 6
    assert region.function("main")["self"] == 0


def test_a_region_in_threads_and_in_children(build, record):
    assert record(build("processes.c"), "threads", options=["--region", "in_child"]).total == 4 * 600_001
    assert record(build("processes.c"), "exec", options=["--region", "in_child"]).total == 1001


def test_a_rust_region(build, record):
    whole = record(build("hash_map.rs"))
    region = record(build("hash_map.rs"), options=["--region", "hash_map::fill"])
    assert region.total == whole.function("hash_map::fill")["inclusive"]


def test_set_up_does_not_use_up_the_stacks_of_a_region(build, record):
    recording = record(build("branching.c"), options=["--region", "measured", "--max-stacks", "1000"])
    assert [stack.split(";")[-4:] for stack in recording.stacks("leaf")] == [["measured", "level2", "level1", "leaf"]]
    assert recording.function("leaf")["self"] == 8 * 11


@pytest.mark.parametrize("mode", ["header", "header-threads", "toggle", "instrumentation", "both", "zero"])
def test_markers(build, record, mode):
    recording = record(build("scoped.cpp"), mode, options=["--markers"])
    assert scoped_work(recording) == (2 * ONE_CALL, 0)


def test_markers_change_nothing_unless_asked_for(build, record):
    assert scoped_work(record(build("scoped.cpp"), "zero")) == (2 * ONE_CALL, 6 * ONE_CALL)
    assert run(build("scoped.cpp"), "header") == ""


@pytest.mark.parametrize(
    ("mode", "options"),
    [("header", ["--markers"]), ("toggle", ["--markers"]), ("functions", ["--region", "app::give_up"])],
)
def test_callgrind_has_regions_and_markers_too(build, record, mode, options):
    recording = record(build("scoped.cpp"), mode, options=["--engine", "callgrind", *options])
    assert scoped_work(recording) == (2 * ONE_CALL, 0)


@pytest.mark.parametrize(
    ("region", "advice"),
    [
        ("parse_document", "Did you mean app::parse_document"),
        ("app::parse_docment", "Did you mean app::parse_document"),
        ("app::tiny", "inlined"),
        ("app::never_called", "did not call it"),
    ],
)
def test_a_region_that_is_never_entered(build, refusal, region, advice):
    message = refusal(build("scoped.cpp"), "functions", options=["--region", region])
    assert f"the region {region} was never entered" in message
    assert advice in message


@pytest.mark.parametrize("engine", ["whyslow", "callgrind"])
def test_markers_that_are_never_seen(build, refusal, engine):
    message = refusal(build("scoped.cpp"), "functions", options=["--markers", "--engine", engine])
    assert "the markers were never seen" in message


@pytest.mark.parametrize("how", ["thread", "exec", "pool", "spinning pool", "piped pool"])
def test_work_that_a_region_starts_or_waits_for_is_its_work(build, record, how):
    program = build("handoff.c")
    whole = record(program, "child").costs("function")["wanted"]
    assert scoped_work(record(program, how, options=["--region", "bench"])) == (whole, 0)
