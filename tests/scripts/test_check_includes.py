"""scripts/check-includes.sh, which enforces the dependency order of the layers."""

import subprocess

import pytest


@pytest.fixture
def check_include(repository, tmp_path):
    def check_source(source, include):
        for directory in ("sim", "policies", source.rpartition("/")[0]):
            (tmp_path / directory).mkdir(parents=True, exist_ok=True)
        (tmp_path / source).write_text(f"#include <glib.h>\n#include {include}\n")
        return subprocess.run([repository / "scripts/check-includes.sh", tmp_path],
                              capture_output=True, text=True)
    return check_source


@pytest.mark.parametrize("source, include", [
    ("sim/model/a.c", '"sim/util/b.h"'),
    ("policies/staged/order/a.c", '"sim/engine/b.h"'),
    ("sim/simulation/a.c", '"policies/staged/b.h"'),
    ("sim/cli/a.c", '"sim/output/b.h"'),
])
def test_include_of_lower_layer_is_accepted(check_include, source, include):
    assert check_include(source, include).returncode == 0


@pytest.mark.parametrize("source, include", [
    ("sim/util/a.h", '"sim/model/b.h"'),
    ("sim/util/a.h", "<sim/model/b.h>"),
    ("sim/util/a.c", '"sim/util/../model/b.h"'),
    ("sim/engine/a.c", '"policies/staged/b.h"'),
    ("sim/analysis/a.c", '"sim/engine/b.h"'),
    ("sim/output/a.c", '"sim/engine/b.h"'),
    ("sim/cli/a.c", '"policies/staged/b.h"'),
    ("sim/unlisted/a.c", '"sim/util/b.h"'),
])
def test_forbidden_include_is_rejected_with_line_number(check_include, source, include):
    process = check_include(source, include)
    assert process.returncode != 0
    assert process.stderr.startswith(f"{source}:2: ")


def test_include_cycle_between_policy_components_is_rejected(check_include):
    assert check_include("policies/gang/a.c", '"policies/gang/b.h"').returncode == 0
    process = check_include("policies/gang/b.c", '"policies/gang/a.h"')
    assert process.returncode != 0
    assert "policies/gang/a" in process.stderr
