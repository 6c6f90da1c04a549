# What the runtime can do without. Each is on where it is found.

# The runtime uses only MPI's C interface.
set(MPI_CXX_SKIP_MPICXX ON)
if(TUNER_ENABLE_MPI OR NOT DEFINED TUNER_ENABLE_MPI)
  find_package(MPI 3.0 COMPONENTS CXX)
endif()
option(TUNER_ENABLE_MPI "Run one rank a process under mpirun or srun" ${MPI_FOUND})
if(TUNER_ENABLE_MPI AND NOT MPI_FOUND)
  message(FATAL_ERROR "TUNER_ENABLE_MPI is on, but no MPI 3.0 or later was found")
endif()

# NVIDIA's libraries are opened at run time, so a build needs only nvcc and their headers.
if(TUNER_ENABLE_CUDA OR NOT DEFINED TUNER_ENABLE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
option(TUNER_ENABLE_CUDA "Run on NVIDIA's GPUs" ${CUDAToolkit_FOUND})
if(NOT TUNER_ENABLE_CUDA)
  return()
endif()
if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT CUDAToolkit_FOUND)
  message(FATAL_ERROR "TUNER_ENABLE_CUDA is on, but no CUDA toolkit 12 or later was found. "
    "Name its folder with -DCUDAToolkit_ROOT=<path>.")
endif()
add_library(Tuner::CUDAHeaders INTERFACE IMPORTED)
target_include_directories(Tuner::CUDAHeaders INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

# These two come apart from the toolkit. CMAKE_PREFIX_PATH can name their folders.
function(tuner_find_beside_toolkit name header consequence)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(${name}_INCLUDE_DIR)
    target_include_directories(Tuner::CUDAHeaders INTERFACE ${${name}_INCLUDE_DIR})
    set(TUNER_ENABLE_${name} ON PARENT_SCOPE)
  else()
    message(WARNING "There is no ${header}, so ${consequence}.")
  endif()
endfunction()
tuner_find_beside_toolkit(CUDNN cudnn_graph.h "convolutions and attention will be slow on GPUs")
tuner_find_beside_toolkit(NCCL nccl.h "all ranks will have to share one GPU")
