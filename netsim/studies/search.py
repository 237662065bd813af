"""The search of a tolerance study: each fault alone, then all together, then a pair's border."""

from collections.abc import Callable, Mapping

from netsim.errors import SimulationError
from netsim.execution.runs import Arguments
from netsim.studies import baselines
from netsim.studies.brackets import DropCurve
from netsim.studies.directory import STEPS_FILE
from netsim.studies.drops import ALL_FAULTS, Drops, Step
from netsim.studies.levels import Fault, Setting
from netsim.studies.limits import Tolerance, build_tolerance
from netsim.studies.refinement import Refinement, Request, SeedPolicy
from netsim.studies.results import save_tables
from netsim.studies.study import Study

INITIAL_FRACTIONS = (0.0, 0.25, 0.5, 1.0)
"""The fractions of the limits with which the search for a budget or a border starts."""
BORDER_RAYS = ((1, 0.2), (1, 0.5), (1, 1), (0.5, 1), (0.2, 1))
"""For each point of a border, the weights of the pair's two limits."""


class ToleranceSearch:
    """Adds steps and seeds to a study until every bracket is as narrow as the seeds allow.

    Each decision depends only on the runs that the search has requested, so a resumed study takes
    the same steps as an uninterrupted one.

    Parameters
    ----------
    study : Study
        Executes and stores the runs.
    faults : list of Fault
        The faults to vary.
    defaults : dict
        The arguments of a function without faults. Empty for an estimator.
    seeds : SeedPolicy
        How many seeds a step gets.
    """

    def __init__(
        self, study: Study, faults: list[Fault], defaults: Arguments, seeds: SeedPolicy
    ) -> None:
        self._study = study
        self._settings = study.header["settings"]
        self._faults = {fault.name: fault for fault in faults}
        self._defaults = defaults
        self._seeds = seeds
        self._steps: dict[tuple[str, str, float], Step] = {}
        self._configurations: list[Arguments] = []
        self._limits: dict[str, float] = {}
        self._has_pending_runs = False

    def run(self, feature_scale: float, *, is_relative: bool) -> Tolerance:
        """Search, save the tables and return the result. See `Fault.resolve_grid`."""
        baseline = (
            baselines.get_baseline_parameters(self._settings)
            if baselines.has_baseline(self._settings)
            else {}
        )
        self._request_runs("reference", "", 0.0, baseline, self._seeds.base)
        for fault in self._faults.values():
            self._request_alone(fault, fault.get_setting(fault.origin), self._seeds.base)
        median_gap = self._measure_drops().median_gap
        for name, fault in self._faults.items():
            fault = fault.resolve_grid(median_gap, feature_scale, is_relative=is_relative)
            self._faults[name] = fault
            seed_count = self._seeds.base if fault.given else self._seeds.screening
            for setting in fault.list_initial_settings():
                self._request_alone(fault, setting, seed_count)
        result = self._build_result(self._refine_until_done(self._refine_limits))
        limits = result.tightest_limits().set_index("fault")
        is_usable = limits["decided"] | (limits["limit"] != limits["origin"])
        if len(limits) > 1 and (is_usable & limits["limit"].notna()).all():
            self._study.print_status("Each fault's limit is found. Trying all of them at once.")
            self._limits = limits["limit"].to_dict()
            result = self._build_result(self._search_jointly())
        self._save_result(result)
        return result

    def _search_jointly(self) -> Drops:
        for fraction in INITIAL_FRACTIONS:
            self._request_joint("together", ALL_FAULTS, fraction, self._seeds.screening)
            for ray in self._get_rays():
                self._request_joint("border", ray, fraction, self._seeds.screening)
        curve = self._refine_until_done(self._refine_budget_and_border).build_budget_curve()
        if curve.bracket.held:
            budget = float(curve.levels[curve.bracket.held])
            self._request_joint("together", ALL_FAULTS, 0.0, self._seeds.base)
            for name in self._faults:
                self._request_joint("only", name, budget, self._seeds.base)
        return self._measure_drops()

    def _refine_until_done(self, refine: Callable[[Drops], None]) -> Drops:
        """Alternate between measuring and `refine` until `refine` requests no more runs."""
        while True:
            drops = self._measure_drops()
            refine(drops)
            if not self._has_pending_runs:
                return drops

    def _refine_limits(self, drops: Drops) -> None:
        for name, fault in self._faults.items():
            curves = [drops.build_curve("alone", name, metric) for metric in drops.values]
            if request := self._choose_request(fault, curves):
                self._request_alone(fault, fault.get_setting(request.level), request.seed_count)

    def _choose_request(self, fault: Fault, curves: list[DropCurve]) -> Request | None:
        """Choose the next runs for `fault`, which the `curves` of all its metrics share.

        The metric that crosses first chooses first. Another gets extra seeds only while it does
        not hold up to that metric's limit.
        """
        grid = tuple(map(fault.get_level, fault.grid))
        curves = sorted(curves, key=lambda curve: len(curve.levels[: curve.bracket.excess]))
        limit_index = curves[0].bracket.held or 0
        candidates = [(curves[0], self._seeds)]
        candidates += [(curve, self._seeds.without_extension()) for curve in curves[1:]]
        candidates += [
            (curve, self._seeds) for curve in curves[1:] if (curve.bracket.held or 0) <= limit_index
        ]
        for curve, seeds in candidates:
            if request := Refinement(curve, seeds, grid, fault.is_integer).choose_request():
                return request
        return None

    def _refine_budget_and_border(self, drops: Drops) -> None:
        self._refine_budget(drops)
        for ray in self._get_rays():
            curve = drops.build_curve("border", ray)
            if request := Refinement(curve, self._seeds).choose_request():
                self._request_joint("border", ray, *request)

    def _refine_budget(self, drops: Drops) -> None:
        """Search the series that costs most, and run all the others only at the result."""
        curve = drops.build_budget_curve(is_provisional=True)
        last_harmless = float(curve.levels[: curve.bracket.excess].max(initial=0))
        if last_harmless and not drops.list_series("without"):
            for name in self._faults:
                self._request_joint("without", name, last_harmless, self._seeds.screening)
        elif request := Refinement(curve, self._seeds).choose_request():
            is_run = drops.find_step("together", ALL_FAULTS, request.level) is not None
            if is_run or not drops.compensating_faults:
                self._request_joint("together", ALL_FAULTS, *request)
            for name in drops.compensating_faults:
                self._request_joint("without", name, *request)
        elif curve.bracket.held:
            budget = float(curve.levels[curve.bracket.held])
            for name in drops.compensating_faults:
                self._request_joint("without", name, budget, self._seeds.base)
            self._request_joint("together", ALL_FAULTS, budget, self._seeds.base)
            if not self._has_pending_runs:
                for name in self._faults:
                    self._request_joint("without", name, budget, self._seeds.base)

    def _get_rays(self) -> dict[str, dict[str, float]]:
        """Return the weight of each fault of the pair, by the name of the ray."""
        if "pair" not in self._settings:
            return {}
        pair = self._settings["pair"]
        return {
            "{:g} to {:g}".format(*ray): dict(zip(pair, ray, strict=True)) for ray in BORDER_RAYS
        }

    def _get_weights(self, role: str, name: str) -> Mapping[str, float]:
        """Return the factor on each fault's fraction of its limit in a joint series."""
        match role:
            case "border":
                return self._get_rays()[name]
            case "only":
                return {fault: float(fault == name) for fault in self._faults}
            case "without":
                return {fault: float(fault != name) for fault in self._faults}
        return dict.fromkeys(self._faults, 1.0)

    def _request_alone(self, fault: Fault, setting: Setting, seed_count: int) -> None:
        level = fault.get_level(setting)
        self._request_runs("alone", fault.name, level, {fault.name: setting}, seed_count)

    def _request_joint(self, role: str, name: str, fraction: float, seed_count: int) -> None:
        changes = {
            fault: self._faults[fault].interpolate_setting(self._limits[fault], fraction * weight)
            for fault, weight in self._get_weights(role, name).items()
        }
        self._request_runs(role, name, fraction, changes, seed_count)

    def _request_runs(
        self, role: str, name: str, level: float, changes: Arguments, seed_count: int
    ) -> None:
        """Add a step, or raise its seed count. The baseline gets as many seeds as any step."""
        identifier = (role, name, level)
        if identifier not in self._steps:
            configuration = {**self._defaults, **changes}
            varied = () if role == "reference" else changes
            levels = {fault: self._faults[fault].get_level(changes[fault]) for fault in varied}
            key = baselines.get_configuration_key(configuration, self._settings)
            self._steps[identifier] = Step(role, name, level, levels, key)
            self._configurations.append(configuration)
        for target in (identifier, ("reference", "", 0.0)):
            if (self._steps[target].seed_count or 0) < seed_count:
                self._steps[target] = self._steps[target]._replace(seed_count=seed_count)
                self._has_pending_runs = True

    def _measure_drops(self) -> Drops:
        """Execute the pending runs, and return the drops of all steps."""
        steps = list(self._steps.values())
        results = self._study.run(
            self._configurations,
            [step.cell for step in steps],
            [step._asdict() for step in steps],
            seed_counts=[step.seed_count or 0 for step in steps],
        )
        self._has_pending_runs = False
        drops = Drops(self._settings, steps, results)
        if drops.failed[0].any():
            error = drops.results.errors[0][drops.failed[0]][0]
            raise SimulationError(f"a run fails without any fault: {error}")
        return drops

    def _build_result(self, drops: Drops) -> Tolerance:
        return build_tolerance(self._study.header, drops, self._study.path)

    def _save_result(self, result: Tolerance) -> None:
        if not self._study.directory:
            return
        self._study.directory.write(STEPS_FILE, [step._asdict() for step in self._steps.values()])
        directory = self._study.directory.path
        optional_tables = {
            "joint_results": result.joint_table,
            "ranking": result.ranking,
            "border": result.border,
        }
        for name, table in optional_tables.items():
            if table.empty:  # an earlier search with another cap on seeds may have written it
                (directory / f"{name}.csv").unlink(missing_ok=True)
            else:
                save_tables(directory, **{name: table})
        # limits.csv marks the study as finished, so it is written last.
        save_tables(directory, results=result.table, summary=result.curves, limits=result.limits)
