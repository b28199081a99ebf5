"""The ReFrame test that builds the kernel on this node, in a partition's environment."""

import os
import shlex
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_before, sanity_function

from ckptlab.execution.build import BuildAnswer, BuildRequest
from ckptlab.execution.job_script import environment_commands
from ckptlab.execution.reframe_session import JOB_FILE_VARIABLE
from ckptlab.processes import python


@rfm.simple_test
class KernelBuild(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    sourcesdir = None
    local = True
    # A first build by Spack can outlast a partition's own limit.
    time_limit = "1d"

    @run_before("run")
    def set_command(self) -> None:
        path = os.environ[JOB_FILE_VARIABLE]
        self.request = BuildRequest.read(Path(path))
        self.prerun_cmds = environment_commands(self.request.partition)
        self.executable = shlex.join(python("-m", "ckptlab.execution.build", path))

    @sanity_function
    def assert_built(self) -> Any:
        answer = BuildAnswer.read(self.request.answer)
        return sn.assert_true(answer.build is not None, "the kernel did not build")
