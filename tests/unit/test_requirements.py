"""What the declared dependencies let an installer choose."""

import tomllib

from packaging.requirements import Requirement
from paths import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def by_name(requirements):
    return {each.name: each for each in map(Requirement, requirements)}


def test_no_telemetry_package_that_ignores_the_opt_out_is_allowed():
    allowed = by_name(PROJECT["dependencies"])["openvino-telemetry"].specifier
    assert list(allowed.filter(["2023.2.1", "2025.2.0", "2026.5.0", "2026.5.1"])) == ["2026.5.1"]


def test_all_extras_leave_ray_out_where_it_has_no_wheels():
    everything = by_name(PROJECT["optional-dependencies"]["all"])
    assert everything["mopn"].extras == {"serve", "train"}
    marker = everything["ray"].marker
    assert [marker.evaluate({"python_version": each}) for each in ("3.14", "3.15")] == [True, False]
