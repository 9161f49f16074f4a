// Messages written in Protobuf's text format, which unlike JSON can hold NaN.
#ifndef PHYSD_TESTS_SERVER_MESSAGES_H_
#define PHYSD_TESTS_SERVER_MESSAGES_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/message_differencer.h"

namespace physd::test {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message))
      << text;
  return message;
}

// Whether every field that `text` sets has that value in `actual`.
template <typename Message>
testing::AssertionResult Holds(const Message& actual, const std::string& text) {
  using google::protobuf::util::MessageDifferencer;
  std::string differences;
  {
    MessageDifferencer differencer;
    differencer.set_scope(MessageDifferencer::PARTIAL);
    differencer.ReportDifferencesToString(&differences);
    if (differencer.Compare(Parse<Message>(text), actual)) {
      return testing::AssertionSuccess();
    }
  }
  return testing::AssertionFailure() << differences;
}

// Whether the error has this code, and is about the field at `path`.
inline testing::AssertionResult Refused(const absl::Status& status,
                                        absl::StatusCode code,
                                        const std::string& path) {
  if (status.code() == code &&
      absl::StartsWith(status.message(), path + ": ")) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "wanted " << code << " for " << path << ", but got " << status;
}

inline constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
inline constexpr auto kNotFound = absl::StatusCode::kNotFound;
inline constexpr auto kTaken = absl::StatusCode::kAlreadyExists;
inline constexpr auto kWrongState = absl::StatusCode::kFailedPrecondition;

inline const std::string kNoGravity = "settings { gravity {} }";
inline const std::string kBall = " shape { sphere { radius: 0.5 } }";
inline const std::string kCube =
    " shape { box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } }";

// Body 1 and collider 1, with its top at y = 0.
inline const std::string kFloor = R"(
    bodies { id: 1 type: BODY_TYPE_STATIC position { y: -0.5 }
             colliders { id: 1
                         shape { box { half_extents { x: 50 y: 0.5 z: 50 } } } } })";

// The fields of a body of 1 kg whose one collider has the same id.
inline std::string BodyFields(int id, const std::string& collider,
                              const std::string& more = "") {
  return absl::StrCat("id: ", id, " mass: 1 colliders { id: ", id, " ",
                      collider, " } ", more);
}

// The same as an entry of a scene.
inline std::string SceneBody(int id, const std::string& collider,
                             const std::string& more = "") {
  return absl::StrCat(" bodies { ", BodyFields(id, collider, more), " }");
}

inline std::string At(double x, double y = 0, double z = 0) {
  return absl::StrCat(" position { x: ", x, " y: ", y, " z: ", z, " } ");
}

}  // namespace physd::test

#endif  // PHYSD_TESTS_SERVER_MESSAGES_H_
