function(tuner_read_page_files variable)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/Page/ OUTPUT_VARIABLE paths)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(joined "")
  foreach(path IN LISTS paths)
    file(READ ${path} content)
    string(APPEND joined "${content}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

# Joins files in Page/ into one string literal. The scripts share a scope, and
# each may use those before it. `html` has the sections that go into page.html.
function(tuner_embed_page output subject html)
  tuner_read_page_files(style page.css)
  tuner_read_page_files(script common.js format.js widgets.js ${ARGN} tables.js)
  tuner_read_page_files(sections ${html})
  tuner_read_page_files(skeleton page.html)
  string(CONFIGURE "${skeleton}" page @ONLY)
  file(CONFIGURE OUTPUT ${output} CONTENT "R\"page(@page@)page\"\n" @ONLY)
endfunction()

tuner_embed_page(Page.inc "the step" step.html
  data.js view.js headline.js timeline.js memory.js balance.js)
tuner_embed_page(TradeOff.inc "the layouts" tradeoff.html tradeoff.js)

add_tuner_library(TunerCharts PLAIN
  Escaping.cpp
  Page.cpp
  Skeleton.cpp
  Spans.cpp
  Table.cpp
  Text.cpp
  Trace.cpp
  TradeOff.cpp
  LINK TunerPlanning nlohmann_json::nlohmann_json)
target_include_directories(TunerCharts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
