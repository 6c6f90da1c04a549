set(policy ${CMAKE_CURRENT_SOURCE_DIR}/Policies/stablehlo.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${policy})
file(READ ${policy} text)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tuner/Precision/StableHLO.inc
  CONTENT "R\"yaml(@text@)yaml\"\n" @ONLY)

add_tuner_library(TunerPrecision
  Assignment.cpp
  Explanation.cpp
  Graph.cpp
  Interfaces.cpp
  Lists.cpp
  Magnitudes.cpp
  MixedPrecision.cpp
  Oracle.cpp
  Placement.cpp
  Policy.cpp
  Ranges.cpp
  Rewrite.cpp
  Safety.cpp
  Signatures.cpp
  LINK TunerDevice
  MLIR MLIRArithDialect MLIRControlFlowInterfaces MLIRFunctionInterfaces MLIRLoopLikeInterface)

add_tuner_library(TunerUpstreamPrecision
  Upstream/Elementwise.cpp
  Upstream/Linalg.cpp
  Upstream/Tosa.cpp
  LINK TunerPrecision
  MLIR MLIRLinalgDialect MLIRMathDialect MLIRTensorDialect MLIRTosaDialect)
