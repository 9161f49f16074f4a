#include "clients/physctl/base/counters.h"

#include <vector>

namespace physd::physctl {

double WholeSeconds(const v1::Profile& profile) {
  double seconds = 0;
  for (const CostPart& part : kCostParts) seconds += (profile.*part.seconds)();
  return seconds;
}

v1::Profile ProfileSince(const v1::Profile& earlier, v1::Profile later) {
  later.set_steps(later.steps() - earlier.steps());
  const google::protobuf::Reflection& reflection =
      *v1::Profile::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(later, &fields);
  for (const auto* field : fields) {
    if (!field->name().ends_with("_seconds")) continue;
    reflection.SetDouble(&later, field,
                         reflection.GetDouble(later, field) -
                             reflection.GetDouble(earlier, field));
  }
  later.clear_slowest_step_seconds();
  return later;
}

bool HasRestarted(const v1::Daemon& earlier, const v1::Daemon& later) {
  return later.cpu_seconds() < earlier.cpu_seconds() ||
         later.timely_ticks() < earlier.timely_ticks() ||
         later.late_ticks() < earlier.late_ticks();
}

}  // namespace physd::physctl
