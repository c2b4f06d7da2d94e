"""The tables of the feedback study, from each site's test trips."""

import statistics
from typing import Any

import numpy as np

from homing.errors import InputError
from homing.navigation.scoring import margin_of_error
from homing.studies.navigation import calibration_error
from homing.studies.report import Report, Table

_STAGES = ("before", "corrected", "adapted")
_HEADER = ["Test", "Trips", "Corrections a site", "SR before", "Corrected", "Adapted", "Gain", "Errors removed"]
_HEADER += ["Promoted", "Right and sure", "Sure and wrong", "Calibration error"]


def report_feedback(sites: dict[str, list[dict[str, Any]]], titles: dict[str, str]) -> Report:
    """Both arguments are by the name of the condition."""
    results: dict[str, Any] = {}
    for name, some in sites.items():
        results[name] = {
            "title": titles[name],
            **compare_stages(some),
            "mean_corrections": statistics.mean(site["corrections"] for site in some),
            "promoted_share": statistics.mean(site["promoted"] for site in some),
        }
        if any(site["other_before"] for site in some):
            results["other-wording"] = {
                **{key: results[name][key] for key in ("mean_corrections", "promoted_share")},
                **compare_stages(some, "other_"),
                "title": "The other wording, after up to 500",
            }
    every_site = [site for some in sites.values() for site in some]
    most = max(site["corrections"] for site in every_site)
    busiest = [site for site in every_site if site["corrections"] == most]
    summary = {
        "most_corrections": most,
        "slowest_adapt_on_most_s": max(site["adapt_s"] for site in busiest),
        "median_adapt_on_most_s": statistics.median(site["adapt_s"] for site in busiest),
        "median_adapt_on_most_cpu_s": statistics.median(site["adapt_cpu_s"] for site in busiest),
        "median_go_ms": statistics.median(trip["ms"] for site in every_site for trip in site["before"]),
    }
    if {"noisy", "500"} <= results.keys():
        kept_share = results["noisy"]["gain"] / (results["500"]["gain"] or 1)
        summary["gain_kept_with_wrong_corrections_percent"] = 100 * kept_share
    measures = [[name.replace("_", " "), f"{value:.1f}"] for name, value in summary.items()]
    tables = [
        Table("Success after feedback", _HEADER, list(map(_row, results.values()))),
        Table("Robustness and speed", ["Measure", "Value"], measures),
    ]
    return Report({"conditions": results, **summary}, tables)


def _row(result: dict[str, Any]) -> list[object]:
    return [
        result["title"],
        result["tests"],
        f"{result['mean_corrections']:.0f}",
        *(f"{result[stage]:.1f}" if stage in result else "" for stage in _STAGES),
        f"{result['gain']:+.1f} ± {result['gain_margin']:.1f}",
        f"{result['errors_removed']:.1f}%",
        f"{result['promoted_share']:.0%}",
        *(f"{result[name]:.1f}%" for name in ("sure_and_right", "sure_and_wrong")),
        f"{result['calibration_error']:.3f}",
    ]


def compare_stages(sites: list[dict[str, Any]], prefix: str = "") -> dict[str, Any]:
    """Success at each stage, over the test trips of all these sites."""
    stages = [[trip for site in sites for trip in site.get(prefix + stage, ())] for stage in _STAGES]
    before, _, adapted = (100.0 * np.array([trip["arrived"] for trip in trips]) for trips in stages)
    margin = margin_of_error(adapted - before, [trip["route"] for trip in stages[0]])
    if margin is None:
        raise InputError("The study needs more routes: fewer than two were left to test on.")
    rates = {
        n: 100 * statistics.mean(t["arrived"] for t in trips) for n, trips in zip(_STAGES, stages, strict=True) if trips
    }
    gain = rates["adapted"] - rates["before"]
    return {
        "tests": len(before),
        **rates,
        "gain": gain,
        "gain_margin": float(margin),
        "errors_removed": 100 * gain / max(100 - rates["before"], 1e-9),
        "sure_and_right": 100 * statistics.mean(t["sure"] and t["arrived"] for t in stages[2]),
        "sure_and_wrong": 100 * statistics.mean(t["sure"] and not t["arrived"] for t in stages[2]),
        "calibration_error": calibration_error([t["confidence"] for t in stages[2]], [t["arrived"] for t in stages[2]]),
    }
