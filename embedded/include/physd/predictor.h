// The predictor for C++. It is only a header over physd/embedded.h and the
// API's messages, so it works with the shared library and with physd::embedded.
// See docs/prediction.md.
#ifndef PHYSD_PREDICTOR_H_
#define PHYSD_PREDICTOR_H_

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "physd/embedded.h"
#include "physd/v1/prediction.pb.h"
#include "physd/v1/world_service.pb.h"

namespace physd {

// One thread at a time may use it. Times are in seconds, on any steady clock.
class Predictor {
 public:
  // The options need no name.
  static absl::StatusOr<Predictor> Create(v1::CreatePredictorRequest options) {
    Predictor predictor;
    options.set_name(kName);
    const auto created = predictor.Call<Empty>("CreatePredictor", options);
    if (!created.ok()) return created.status();
    return predictor;
  }

  static double Now() {
    return std::chrono::duration<double>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  // Takes a Frame.player_update that the game server has relayed.
  absl::Status Receive(std::string_view update, double time = Now()) {
    v1::ReceiveUpdateRequest request;
    request.set_name(kName);
    request.set_update(update.data(), update.size());
    request.set_time(time);
    return Call<Empty>("ReceiveUpdate", request).status();
  }

  // Call it once for each picture, with what the player is doing now.
  absl::StatusOr<v1::PredictResponse> Predict(
      std::span<const v1::Command> input = {}, double time = Now()) {
    v1::PredictRequest request;
    request.set_name(kName);
    request.set_time(time);
    request.mutable_commands()->Add(input.begin(), input.end());
    return Call<v1::PredictResponse>("Predict", request);
  }

  // What to draw. The arrays last until the next call.
  physd_poses poses() {
    physd_poses poses = {};
    physd_read_poses(engine_.get(), kName, &poses);
    return poses;
  }

  // These read the predicted world, at its last whole tick. The requests need
  // no world.
  absl::StatusOr<v1::QueryWorldResponse> Query(v1::QueryWorldRequest request) {
    request.set_world(kName);
    return Call<v1::QueryWorldResponse>("QueryWorld", request);
  }
  absl::StatusOr<v1::GetBodyResponse> GetBody(v1::GetBodyRequest request) {
    request.set_world(kName);
    return Call<v1::GetBodyResponse>("GetBody", request);
  }
  absl::StatusOr<v1::ListBodiesResponse> ListBodies(
      v1::ListBodiesRequest request = {}) {
    request.set_world(kName);
    return Call<v1::ListBodiesResponse>("ListBodies", request);
  }

 private:
  using Empty = v1::DeleteWorldResponse;
  static constexpr const char* kName = "predictor";

  Predictor() = default;

  template <typename Response>
  absl::StatusOr<Response> Call(const char* method,
                                const google::protobuf::Message& request) {
    physd_engine* const engine = engine_.get();
    const std::string bytes = request.SerializeAsString();
    if (const int code = physd_call(engine, method, bytes.data(), bytes.size()))
      return absl::Status(static_cast<absl::StatusCode>(code),
                          physd_error(engine));
    Response response;
    response.ParseFromArray(physd_response(engine),
                            static_cast<int>(physd_response_size(engine)));
    return response;
  }

  std::unique_ptr<physd_engine, decltype(&physd_close)> engine_{physd_open(),
                                                                physd_close};
};

}  // namespace physd

#endif  // PHYSD_PREDICTOR_H_
