// What a program can read of a failure, beyond its code and message.
#ifndef PHYSD_ERROR_DETAILS_H_
#define PHYSD_ERROR_DETAILS_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "physd/v1/error.pb.h"

namespace physd {

// error.proto lists the reasons and their metadata.
struct ErrorDetails {
  // Such as "FENCED", or else the name of the code.
  std::string reason;
  // The path of the field at fault, if one is.
  std::string field;
  std::map<std::string, std::string> metadata;
};

// For any status that this library returns.
ErrorDetails DetailsOf(const absl::Status& status);

// A status from which DetailsOf reads `info`.
absl::Status MakeStatus(int code, const std::string& message,
                        const v1::ErrorInfo& info);

// The status of a QueryResult, a BatchFinished, a Reply or a WorldFailure.
template <typename Outcome>
absl::Status StatusOf(const Outcome& outcome) {
  return MakeStatus(outcome.code(), outcome.message(), outcome.error());
}

}  // namespace physd

#endif  // PHYSD_ERROR_DETAILS_H_
