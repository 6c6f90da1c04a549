add_executable(CAPITest CAPITest.c)
target_link_libraries(CAPITest PRIVATE Tuner::C m)
set_target_properties(CAPITest PROPERTIES C_STANDARD 11
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME CAPITest COMMAND CAPITest)
