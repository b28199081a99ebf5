"""Which checkpoint policy wastes least on a simulated cluster?"""

import streamlit as st

import loading
from choices import choose, filters, wants_raw_samples
from ckptlab.analysis.groups import PLACE
from ckptlab.charts import simulations as charts
from ckptlab.charts.durability import list_durability_caveats
from ckptlab.results.simulations import LoadedSimulations, StoredSimulation, load_simulations
from downloads import show_chart
from widgets import facts, heading, notice, sentence, small_print, text_table


def show() -> None:
    simulations, problems = _simulations(st.session_state["version"])
    loading.name_damage(problems)
    if not simulations:
        raise loading.none_yet("simulations", "simulate")
    by_name = {each.name: each for each in reversed(simulations)}
    with filters():
        simulation = by_name[choose("Simulation", list(by_name))]
        samples = simulation.samples if wants_raw_samples() and len(simulation.samples) else None
    sentence(charts.headline(simulation.rows, simulation.parameters))
    if caveats := list_durability_caveats(_find_fitted_file_systems(simulation)):
        notice(["This simulation was fitted to storage that cannot restore a lost node. Run it again.", *caveats])
    show_chart("policies", charts.waste(simulation.rows, samples), simulation.rows if samples is None else samples)
    text_table(charts.waste_numbers(simulation.rows))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        heading("What it assumes")
        for note in simulation.notes:
            small_print(note)
    with right:
        heading("Parameters")
        facts(
            {
                name: f"{value:.4g}" if isinstance(value, float) else value
                for name, value in simulation.parameters.items()
            }
        )


def _find_fitted_file_systems(simulation: StoredSimulation) -> list[str]:
    """For a stored simulation that lacks `fitted_filesystem`, from the last run before it at `fitted_from`."""
    if "fitted_filesystem" in simulation.parameters or not simulation.parameters.get("fitted_from"):
        return []
    index = loading.index()
    locations = [", ".join(filter(None, row)) for row in index[PLACE].fillna("").to_numpy()]
    runs = index[[location == simulation.parameters["fitted_from"] for location in locations]]
    runs = runs[runs["time"] <= simulation.time].sort_values("time").tail(1)
    return [] if runs.empty else list(loading.measurements(runs)["filesystem"].dropna().unique())


@st.cache_resource(max_entries=1, show_spinner=False)
def _simulations(version: str) -> LoadedSimulations:
    return load_simulations(loading.folder())
