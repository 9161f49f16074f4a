#ifndef PHYSD_SERVER_PROGRAM_REPORTER_H_
#define PHYSD_SERVER_PROGRAM_REPORTER_H_

#include <cstdint>
#include <memory>

#include "physd/v1/world.pb.h"

namespace physd::program {

// Prints the reports of `simulate` to standard output. A report is given to it
// in pieces, in the order of these methods, so that none is ever held whole.
class Reporter {
 public:
  virtual ~Reporter() = default;

  // Starts the report that will be of `tick`.
  virtual void Begin(uint64_t tick) = 0;
  virtual void Add(const v1::Event& event) = 0;
  virtual void Add(const v1::BodyState& body) = 0;
  // `summary` holds the fields that are not lists.
  virtual void End(const v1::StepReport& summary) = 0;
};

// One line of protobuf JSON for each report.
std::unique_ptr<Reporter> MakeJsonReporter();
// A few lines for people to read.
std::unique_ptr<Reporter> MakeTextReporter(uint64_t first_tick);

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_REPORTER_H_
