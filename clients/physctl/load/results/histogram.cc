#include "clients/physctl/load/results/histogram.h"

#include <algorithm>
#include <cmath>

namespace physd::physctl::load {
namespace {

// Bucket i holds the times up to kShortest * kGrowth^i.
constexpr double kShortest = 1e-6;
constexpr double kGrowth = 1.01;

}  // namespace

void Histogram::Add(double seconds) {
  const auto bucket = static_cast<size_t>(std::ceil(
      std::log(std::max(seconds / kShortest, 1.0)) / std::log(kGrowth)));
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
  longest_ = std::max(longest_, seconds);
}

void Histogram::Merge(const Histogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (size_t i = 0; i < other.buckets_.size(); ++i)
    buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  longest_ = std::max(longest_, other.longest_);
}

double Histogram::Quantile(double share) const {
  uint64_t seen = 0;
  for (size_t i = 0; i < buckets_.size(); ++i) {
    seen += buckets_[i];
    if (seen > 0 && seen >= share * count_)
      return std::min(longest_, kShortest * std::pow(kGrowth, i));
  }
  return 0;
}

}  // namespace physd::physctl::load
