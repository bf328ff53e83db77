// A diagnosis as a page: which hosts are bad, and each run's points over its prediction, with the likeliest causes.
#pragma once

#include "sim/compare/diagnose/diagnose.h"

namespace ringcast {

std::string diagnosis_page(const Diagnosis& diagnosis);

}  // namespace ringcast
