"""Random things that users do to a plan's runs while it is open."""

import contextlib

import numpy as np

import evalledger
from tests.lab import ids

N = 60
PLANS = {
    "plain": {},
    "repeats": {"samples": 2},
    "fresh baseline": {"fresh_baseline": True},
    "arrival": {"order": "arrival"},
}


class Untidy:
    """Logs a draw in pieces, with errors, retries, spare samples, revisions and mistakes."""

    def __init__(self, ledger, seed, **plan):
        self._ledger, self._rng, self._runs = ledger, np.random.default_rng(seed), []
        self._samples = plan.get("samples", 1)
        ledger.add_questions([{"id": id} for id in ids(N + 10)], set="s")
        self._log("base", ids(N // 2))
        plan = {"design": "anytime", "n": N, "bounds": (0, 1), "seed": 1, **plan}
        ledger.register("h", baseline="base", candidates="new", set="s", **plan)

    def step(self):
        """Does one thing, which may be refused."""
        actions = {
            self._answer: 10,
            self._check: 5,
            self._repeat: 3,
            self._retry: 3,
            self._run: 2,
            self._revise: 0.5,
            self._log_and_take_away: 1,
        }
        chances = np.array(list(actions.values())) / sum(actions.values())
        with contextlib.suppress(evalledger.InputError, evalledger.RefusedError):
            list(actions)[self._rng.choice(len(actions), p=chances)]()

    def _answer(self):
        variant = self._variant()
        needed = self._ledger.next("h", variant=variant).questions or self._some()
        self._log(variant, needed[: self._rng.integers(1, 9)])

    def _check(self):
        self._ledger.check("h")

    def _repeat(self):
        self._log(self._variant(), self._some(), run=None)

    def _retry(self):
        for variant, failed in self._ledger.next("h").errors.items():
            self._log(variant, failed[:3])

    def _run(self):
        left = iter(range(5))

        def scorer(task):
            if next(left, None) is None:
                raise evalledger.InputError("Enough.")
            return float(self._rng.random())

        with contextlib.suppress(evalledger.EvalLedgerError):
            self._ledger.run("h", scorer, batch_size=2)

    def _revise(self):
        self._ledger.revise_questions(ids=self._some(), set="s", reason="reworded")

    def _log_and_take_away(self):
        run = self._log(self._variant(), self._some(), run=None)
        self._ledger.status("h")
        if self._rng.random() < 0.5:
            self._ledger.void(run, reason="a mistake")
        else:
            self._ledger.relabel(run, variant=self._variant(), reason="a mistake")

    def _log(self, variant, questions, **options):
        table = [
            {"id": id, "sample": sample} | self._result()
            for id in questions
            for sample in range(self._samples)
            if not sample or self._rng.random() < 0.9
        ]
        name = options.get("run", f"{variant}-main" if self._runs else None)
        self._runs.append(name or f"run-{len(self._runs)}")
        self._ledger.log(table, variant=variant, set="s", run=self._runs[-1])
        return self._runs[-1]

    def _result(self):
        status = self._rng.choice(["ok", "error", "timeout"], p=[0.85, 0.12, 0.03]).item()
        return {"status": status, "score": float(self._rng.random()) if status == "ok" else None}

    def _variant(self):
        return ("base", "new")[self._rng.integers(2)]

    def _some(self):
        return self._rng.choice(ids(N + 10), 6, replace=False).tolist()
