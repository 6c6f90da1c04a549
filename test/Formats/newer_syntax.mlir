// A newer file may hold ops that this release cannot parse. The message names
// the version all the same, since that is what the user can act on.

// RUN: not tuner-opt %s 2>&1 | FileCheck %s

// CHECK: error: {{.*}}the file has format version 63, but this release of tuner reads 1 to
module attributes {tuner.format = 63 : i64} {
  tuner.op_of_a_later_release
}
