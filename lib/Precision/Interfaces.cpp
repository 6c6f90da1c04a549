#include "tuner/Precision/Interfaces.h"

#include "tuner/Precision/Interfaces.cpp.inc"
