"""Configures lit. The build folder's lit.site.cfg.py supplies the paths and loads this file."""

import os
import shlex
import sys

import lit.formats

config.name = "tuner"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]

# tuner-opt, tuner-translate and tuner-run, then FileCheck, not and split-file.
config.environment["PATH"] = os.pathsep.join(
    [config.tuner_tools_dir, config.llvm_tools_dir, config.environment["PATH"]]
)
# A capture ends at the next CHECK-LABEL, so a case cannot match with another's values.
config.environment["FILECHECK_OPTS"] = "--enable-var-scope"

config.substitutions += [
    ("%python", shlex.quote(sys.executable)),
    ("%version", config.tuner_version),
]
