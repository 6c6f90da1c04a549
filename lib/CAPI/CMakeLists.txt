add_tuner_library(TunerCObjects INTERNAL Error.cpp Registration.cpp Runtime.cpp Schedule.cpp
  Strategy.cpp
  LINK TunerCodegen TunerImport TunerRegistration TunerRuntime)

# MLIR's shared library lacks its C API, so this one carries the core of that. The
# archives go by path, since their targets would bring a second copy of MLIR.
add_library(TunerC SHARED ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(TunerC PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,TunerCObjects>")
target_link_options(TunerC PRIVATE
  LINKER:--whole-archive,$<TARGET_FILE:MLIRCAPIIR>,$<TARGET_FILE:MLIRCAPIRegisterEverything>,--no-whole-archive
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map ${TUNER_NO_UNDEFINED}
  LINKER:--as-needed)
target_include_directories(TunerC INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(TunerC SYSTEM INTERFACE "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS}>")
set_target_properties(TunerC PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
tuner_export_library(TunerC)
