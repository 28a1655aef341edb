"""The default thread count respects the CPU quota of a container."""

import pytest
from helpers import write_file

from hmmtools.io import parallel


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "50000 100000"}, 0.5),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_cgroup_cpu_quota_is_read(files, expected, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        write_file(name, content + "\n")
    assert parallel._read_cpu_quota(str(tmp_path)) == expected
