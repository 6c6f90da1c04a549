include_directories(${CMAKE_CURRENT_SOURCE_DIR} ${MLIR_INCLUDE_DIRS})

# Generates <output> below the build folder from tuner/<source>.td.
macro(tuner_tablegen source output)
  set(LLVM_TARGET_DEFINITIONS tuner/${source}.td)
  get_filename_component(folder ${PROJECT_BINARY_DIR}/${output} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  tablegen(MLIR ../${output} ${ARGN})
endmacro()

# Generates <source>.h.inc and <source>.cpp.inc with -gen-<kind>-decls and -defs.
macro(tuner_generate source kind)
  tuner_tablegen(${source} include/tuner/${source}.h.inc -gen-${kind}-decls)
  tuner_tablegen(${source} include/tuner/${source}.cpp.inc -gen-${kind}-defs)
endmacro()

tuner_generate(Precision/Interfaces op-interface)
set(libraries Device Precision)

if(NOT TUNER_PRECISION_ONLY)
  tuner_generate(IR/Dialect dialect)
  tuner_generate(IR/Enums enum)
  tuner_tablegen(IR/Declarations include/tuner/IR/Attributes.h.inc -gen-attrdef-decls)
  tuner_tablegen(IR/Declarations include/tuner/IR/Attributes.cpp.inc -gen-attrdef-defs)
  tuner_generate(IR/Types typedef)
  tuner_generate(IR/Interfaces op-interface)
  foreach(topic Elementwise Movement Contraction Collective Network Program Plan)
    tuner_generate(IR/${topic}Ops op)
  endforeach()
  tuner_tablegen(Reference docs/dialect.md -gen-dialect-doc -dialect=tuner)
  tuner_tablegen(Reference docs/passes.md -gen-pass-doc)
  list(APPEND libraries Transforms Pipeline Strategy)
endif()

foreach(library IN LISTS libraries)
  tuner_tablegen(${library}/Passes include/tuner/${library}/Passes.h.inc
    -gen-pass-decls -name ${library})
endforeach()

if(NOT LLVM_TABLEGEN_EXE)
  set(LLVM_TABLEGEN_EXE llvm-tblgen)
endif()
set(LLVM_TARGET_DEFINITIONS tuner/Device/Devices.td)
tablegen(LLVM ../include/tuner/Device/Devices.inc -gen-searchable-tables)

add_custom_target(TunerGenerated ALL DEPENDS ${TABLEGEN_OUTPUT})
