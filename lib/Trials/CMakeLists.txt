add_tuner_library(TunerTrials PLAIN
  Algorithm.cpp
  Attempt.cpp
  Candidates.cpp
  History.cpp
  Log.cpp
  Process.cpp
  Report.cpp
  Search.cpp
  Space.cpp
  State.cpp
  Text.cpp
  Trial.cpp
  LINK TunerStorage)
