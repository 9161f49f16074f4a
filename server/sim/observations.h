// The arrays of a StepWorlds response. Threads may write different worlds' rows
// at once.
#ifndef PHYSD_SERVER_SIM_OBSERVATIONS_H_
#define PHYSD_SERVER_SIM_OBSERVATIONS_H_

#include "absl/status/status.h"
#include "physd/v1/step_worlds.pb.h"
#include "physd/world.h"

namespace physd::server {

// Gives each array its size, and fills it with NaN.
absl::Status SizeObservations(const v1::StepWorldsRequest& request,
                              v1::StepWorldsResponse& response);

class ObservationWriter {
 public:
  // The response must have been sized, and both must outlive it.
  ObservationWriter(const v1::StepWorldsRequest& request,
                    v1::StepWorldsResponse& response);

  void Write(const World& world, size_t row) const;
  // Back to NaN.
  void Clear(size_t row) const;

 private:
  const v1::StepWorldsRequest& request_;
  char* poses_;
  char* velocities_;
  char* joint_states_;
  uint64_t* ticks_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_OBSERVATIONS_H_
