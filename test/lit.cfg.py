"""Configures lit. The build folder's lit.site.cfg.py supplies the paths and loads this file."""

import os
import shlex
import sys
from pathlib import Path

import lit.formats

config.name = "tuner"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]

# tuner's tools, then FileCheck, not, split-file and mlir-runner.
config.environment["PATH"] = os.pathsep.join(
    [config.tuner_tools_dir, config.llvm_tools_dir, config.environment["PATH"]]
)
# A capture ends at the next CHECK-LABEL, so a case cannot match with another's values.
config.environment["FILECHECK_OPTS"] = "--enable-var-scope"

runner_utils = Path(config.llvm_tools_dir).parent / "lib" / "libmlir_c_runner_utils.so"

config.substitutions += [
    ("%mlir_c_runner_utils", shlex.quote(str(runner_utils))),
    ("%plugin", shlex.quote(config.tuner_plugin)),
    ("%python", shlex.quote(sys.executable)),
    ("%version", config.tuner_version),
]
