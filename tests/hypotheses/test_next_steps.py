"""The `register` commands that `plan` and `compare` suggest must work as they are printed."""

import re

import pytest

from tests.lab import ids, passes


def suggested(lab, command):
    """The last `register` command that a command prints."""
    return " ".join(re.findall(r"`evalledger (register\s[^`]*)`", lab.text(command))[-1].split())


@pytest.mark.parametrize(
    "design",
    [
        "--effect 0.1",
        "--n 300 --alpha 0.01 --power 0.9",
        "--claim no-worse --margin 0.1",
        "--claim equivalent --margin 0.15 --variants 3",
        "--claim different --effect 0.1 --samples 2",
        "--effect 0.1 --looks 3 --spending pocock --futility",
        "--effect 0.1 --looks 0.4,0.7,1",
        "--n 400 --design anytime",
        "--n 200 --bounds=-5,5",
    ],
)
def test_the_next_step_of_plan_registers_the_design_that_was_sized(lab, design):
    lab.log("base", passes(ids(600), 0.6, 1))
    sized = lab.json(f"plan --sd 0.4 {design}")
    registered = lab.json(suggested(lab, f"plan --sd 0.4 {design}").replace("BASELINE", "base"))
    for key in ("n", "claim", "margin", "effect", "alpha", "design", "sd"):
        assert registered["plan"][key] == sized[key]
    assert registered["plan"]["power"] == sized["target_power"]
    assert (registered["family_size"], registered["looks"]) == (sized["family_size"], sized["looks"])
    assert registered["mde"] == pytest.approx(sized["mde"], rel=0.01)  # A look's size is a whole number.


def test_the_next_step_of_plan_names_the_pilots_set_and_variants(lab):
    for set in ("s", "other"):
        lab.log("base", passes(ids(400), 0.6, 1), set=set)
        lab.log("new one", passes(ids(100), 0.7, 2), set=set)
    plan = lab.json(suggested(lab, "plan --set s --pilot base 'new one' --n 200"))["plan"]
    assert (plan["set"], plan["baseline"], plan["candidates"]) == ("s", "base", ["new one"])


@pytest.mark.parametrize("split", ["dev", "holdout"])
def test_compare_suggests_the_holdout_if_there_is_one(lab, split):
    lab.log("base", passes(ids(400), 0.5, 1))
    if split == "holdout":
        lab.api.split_questions(set="s", baseline="base")
    lab.log("new", passes(lab.api.list_questions(set="s", split="dev").questions[:100], 0.8, 2))
    command = suggested(lab, "compare base new").replace("--n N", "--n 50")
    assert lab.json(command)["plan"]["split"] == split


def test_compare_does_not_suggest_a_holdout_that_is_used_up(lab):
    lab.log("base", passes(ids(400), 0.5, 1))
    lab.api.split_questions(set="s", baseline="base", n=50)
    lab.log("new", passes(lab.api.list_questions(set="s", split="dev").questions[:100], 0.8, 2))
    lab.register(candidates="earlier", split="holdout", n=50)
    lab.answer("earlier", 0.5, 3)
    lab.api.check("h")
    assert "--split" not in suggested(lab, "compare base new")
