// The search that the cost model guides.

#ifndef TUNER_LIB_SEARCH_GUIDE_H
#define TUNER_LIB_SEARCH_GUIDE_H

#include "Search/Fit.h"
#include "tuner/Trials/Algorithm.h"

namespace tuner::search {

/// The reader must outlive it.
std::unique_ptr<trials::Algorithm> makeGuide(const trials::Search &search,
                                             CaseReader &reader,
                                             const Constants &constants);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_GUIDE_H
