#ifndef PHYSD_CLIENTS_PHYSCTL_TERMINAL_DESCRIBER_H_
#define PHYSD_CLIENTS_PHYSCTL_TERMINAL_DESCRIBER_H_

#include <cstdint>
#include <map>
#include <string>

#include "physd/v1/world.pb.h"

namespace physd::physctl {

// Describes what happens in one world, calling bodies by name where it can.
class Describer {
 public:
  void Learn(const v1::Body& body);
  void Forget(uint64_t body) { names_.erase(body); }

  std::string Name(uint64_t body) const;
  std::string Describe(const v1::Contact& contact) const;
  std::string Describe(const v1::Event& event) const;
  std::string Describe(const v1::BodyState& state) const;

  void Print(const v1::StepReport& report) const;

 private:
  template <typename Pair>
  std::string Both(const Pair& pair) const {
    return Name(pair.body_a()) + " and " + Name(pair.body_b());
  }

  std::map<uint64_t, std::string> names_;
};

// Starts a line with its tick.
std::string AtTick(uint64_t tick, const std::string& text);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_TERMINAL_DESCRIBER_H_
