#ifndef PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_HISTOGRAM_H_
#define PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_HISTOGRAM_H_

#include <cstdint>
#include <vector>

namespace physd::physctl::load {

// Counts times to within 1%, in memory that does not grow with their number.
class Histogram {
 public:
  // A negative time counts as 0.
  void Add(double seconds);
  void Merge(const Histogram& other);

  uint64_t count() const { return count_; }
  // The time that this share of the samples are within; 0 if there are none.
  double Quantile(double share) const;

 private:
  std::vector<uint64_t> buckets_;
  uint64_t count_ = 0;
  double longest_ = 0;
};

}  // namespace physd::physctl::load

#endif  // PHYSD_CLIENTS_PHYSCTL_LOAD_RESULTS_HISTOGRAM_H_
