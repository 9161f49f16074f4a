// What `simulate` and StepWorld say of a world after some steps.
#ifndef PHYSD_SERVER_SIM_REPORT_H_
#define PHYSD_SERVER_SIM_REPORT_H_

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "physd/v1/world.pb.h"
#include "server/sim/simulation.h"

namespace physd::server {

// In order of id.
void ForEachMovableBody(const World& world,
                        absl::FunctionRef<void(const BodyState&)> visit);
// The tick, the time and the hash.
void WriteSummary(const Simulation& simulation, v1::StepReport* report);
void WriteReport(const Simulation& simulation,
                 std::span<const TimedEvent> events, v1::StepReport* report);

// The parts of a v1::World that GetWorld gives only if it is asked.
void DescribeOnRequest(const Simulation& simulation,
                       const v1::GetWorldRequest& request, v1::World* message);

// A line for each event that a user should hear of without asking for events.
std::vector<std::string> WarningsIn(std::span<const TimedEvent> events);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_REPORT_H_
