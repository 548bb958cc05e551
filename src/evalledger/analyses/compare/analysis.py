"""`compare`: the gap between each candidate and a baseline, corrected for the tries on record."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from evalledger.analyses.base import Scope
from evalledger.analyses.compare import estimators, files
from evalledger.analyses.compare.details import details_of
from evalledger.analyses.compare.options import CompareOptions
from evalledger.analyses.compare.results import CandidateComparison, Comparison
from evalledger.analyses.looks import Details, Family, PendingLook, ignores_clusters
from evalledger.analyses.paired import Paired, PairedAnalysis
from evalledger.analyses.selection import Selection
from evalledger.errors import HiddenError
from evalledger.metrics.kinds import kind_of
from evalledger.model.notices import Notice, note
from evalledger.model.words import Outcome
from evalledger.runs.workspace import Workspace
from evalledger.store import Catalog, Draft, hiding
from evalledger.tries import standing

if TYPE_CHECKING:
    from evalledger.analyses.bayes.gaps import BayesianGaps

_RESAMPLING_TESTS = ("bootstrap", "bca", "permutation")


@dataclass(frozen=True, kw_only=True)
class ComparisonData(Paired):
    """The paired samples, and what else a comparison reads from the store."""

    estimator: estimators.Estimator
    best_first: bool
    """Whether to sort the results, which is done when no candidate was named."""
    verdicts: Sequence[Mapping[str, Outcome]]
    """For each selection, the outcomes of the hypotheses about the same two variants."""
    has_holdout: bool
    bayes: "BayesianGaps | None"


class Compare(PairedAnalysis[CompareOptions, ComparisonData, Comparison]):
    """Compares each candidate with the baseline."""

    command = "compare"

    @classmethod
    def execute(cls, workspace: Workspace, names: Sequence[Any], options: CompareOptions) -> Comparison:
        """Also takes files in the place of names, and logs them in the same entry as the look."""
        operands = files.Operands(workspace, names, options)

        def log_and_compare(draft: Draft) -> Comparison | HiddenError:
            logged = operands.log(draft)
            try:
                result = cls(replace(options, set=logged.set), workspace.config).run(draft, logged.names)
            except HiddenError as error:
                return error  # Raising it here would discard the files, which may be what a plan waits for.
            return replace(result, notices=(*logged.notices, *result.notices))

        outcome = workspace.store.write(cls.command, log_and_compare)
        if isinstance(outcome, HiddenError):
            raise outcome
        return outcome

    def select(self, scope: Scope) -> ComparisonData:
        paired = self.read(scope, pool_seeds=self.options.pool_seeds)
        estimator = estimators.choose(paired.questions, paired.metric, self.options, paired.selections)
        return ComparisonData(
            **vars(paired.showing(estimator.has_figures)),
            estimator=estimator,
            best_first=len(scope.names) == 1,
            verdicts=_verdicts(scope.catalog, scope.set, paired.selections),
            has_holdout=bool(hiding.sealed(scope.catalog, scope.set)),
            bayes=self._select_for_bayes(scope, paired) if self.options.bayes else None,
        )

    def looks(self, data: ComparisonData) -> Iterator[PendingLook]:
        if data.bayes:
            yield from data.bayes.looks()
        for look, selection in zip(super().looks(data), data.shown, strict=True):
            # A question that was matched can still drop out of the test, if a side has no score on it.
            ignored = not self.options.clusters and ignores_clusters(
                data.questions, data.estimator.pairs(selection).questions, clusters=False
            )
            yield replace(look, clusters_ignored=ignored)

    def compute(self, data: ComparisonData, family: Family) -> Comparison:
        metric, options, kind = data.metric, data.estimator.options, kind_of(data.metric)
        results = [
            _completed(result, data, index)
            for index, result in enumerate(data.estimator.results(data.selections, family.size))
        ]
        if data.best_first:
            results.sort(key=lambda each: (each.gap is None, -metric.sign * (each.gap or 0)))
        resampled = options.test in _RESAMPLING_TESTS or options.correction == "max-t" or not kind.is_mean
        return Comparison(
            set=data.set,
            experiments=family.experiments,
            baseline=data.baseline.name,
            metric=metric,
            alpha=options.alpha,
            power=options.power,
            correction=options.correction,
            family_size=family.size,
            other_tries=family.other_tries(),
            results=tuple(results),
            best=data.estimator.best(data.shown),
            resamples=options.resamples if resampled else None,
            seed=options.seed,
            has_holdout=data.has_holdout,
            notices=(*data.notices, *self._seed_notes(data.selections), *kind.assumptions()),
        )

    def details(self, look: PendingLook, data: ComparisonData, result: Comparison) -> Details:
        if look.counts_as != "corrected-try":  # It is a look at a prior.
            return look.details
        name = look.candidate.name
        figures = next(each for each in result.results if each.candidate == name)
        return details_of(figures, data.metric, data.estimator.options)

    def _select_for_bayes(self, scope: Scope, paired: Paired) -> "BayesianGaps":
        from evalledger.analyses.bayes.gaps import BayesianGaps  # Most comparisons do without it.
        from evalledger.analyses.bayes.posteriors import Posteriors

        options = self.options
        posteriors = Posteriors(paired.questions, paired.metric, options, options.prior_weight)
        return BayesianGaps.select(scope, posteriors, paired.selections, options.priors, options.margin)

    def _seed_notes(self, selections: Sequence[Selection]) -> Iterator[Notice]:
        if self.options.correction == "max-t" and any(each.has_seeds for each in selections):
            yield note(
                "holm-replaces-max-t",
                "Max-T flips questions and not training seeds, so Holm's correction takes its place.",
            )
        if any(not each.has_seeds and (each.baseline.seeds or each.candidate.seeds) for each in selections):
            yield note(
                "checkpoints-not-recipes",
                "With one trained model a side, a result speaks of those checkpoints and not of their"
                " recipes.",
            )
        if self.options.pool_seeds:
            yield note(
                "pooling-is-a-try",
                "Each pooled variant still counts as a try, and so does each pooling.",
                "Seeds logged under one variant, with {--param training_seed=N}, are one try.",
            )


def _completed(result: CandidateComparison, data: ComparisonData, index: int) -> CandidateComparison:
    """Adds the verdicts on record to the result of one selection, and its posterior if that was asked for."""
    bayes, warnings = data.bayes.compute(index) if data.bayes else (None, [])
    return replace(result, verdicts=data.verdicts[index], bayes=bayes, notices=(*result.notices, *warnings))


def _verdicts(catalog: Catalog, set: str, selections: Sequence[Selection]) -> list[dict[str, Outcome]]:
    """Gives for each selection the outcomes of the hypotheses about its two variants, either way round."""
    pairs = [frozenset([each.baseline.variant, each.candidate.variant]) for each in selections]
    outcomes: dict[frozenset[str], dict[str, Outcome]] = {pair: {} for pair in pairs}
    for hypothesis in catalog.hypotheses_on(set):
        baseline = catalog.canonical(hypothesis.plan.baseline)
        for candidate, candidacy in standing.standing(catalog, hypothesis).candidates.items():
            if (pair := frozenset([baseline, candidate])) in outcomes:
                outcomes[pair][hypothesis.name] = candidacy.outcome
    return [outcomes[pair] for pair in pairs]
