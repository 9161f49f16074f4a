// What libFuzzer calls. FUZZ_TARGET names the target; see tests/fuzz/run.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

#include "google/protobuf/stubs/logging.h"
#include "google/protobuf/util/json_util.h"
#include "physd/v1/snapshot.pb.h"
#include "physd/v1/stream.pb.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace {

const std::string& TargetName() {
  static const std::string kName = std::getenv("FUZZ_TARGET");
  return kName;
}

// Each of these gives nothing if it cannot read the input.
std::string MutateScene(const std::string& input, std::mt19937& random) {
  physd::v1::Scene scene;
  std::string output;
  if (!google::protobuf::util::JsonStringToMessage(input, &scene).ok())
    return "";
  physd::fuzz::Mutate(scene, random);
  return google::protobuf::util::MessageToJsonString(scene, &output).ok()
             ? output
             : "";
}

std::string MutateCommands(const std::string& input, std::mt19937& random) {
  physd::v1::ExchangeRequest request;
  request.ParseFromString(input);
  request.DiscardUnknownFields();
  do {
    physd::fuzz::Mutate(request, random);
  } while (random() % 3 != 0);
  return request.SerializeAsString();
}

std::string MutateSnapshot(const std::string& input, std::mt19937& random) {
  physd::v1::Snapshot snapshot;
  if (input.size() < 8 || !snapshot.ParseFromString(input.substr(8)) ||
      snapshot.caches().empty())
    return "";
  std::string& caches = *snapshot.mutable_caches();
  if (random() % 4 == 0) {
    physd::fuzz::Mutate(*snapshot.mutable_scene(), random);
  } else {
    LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(caches.data()), caches.size(),
                     caches.size());
  }
  return input.substr(0, 8) + snapshot.SerializeAsString();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  google::protobuf::SetLogHandler(nullptr);
  physd::fuzz::Targets().at(TargetName())(
      {reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned seed) {
  std::mt19937 random(seed);
  const std::string input(data, data + size);
  std::string output;
  if (random() % 4 != 0) {
    if (TargetName() == "scene") output = MutateScene(input, random);
    if (TargetName() == "commands") output = MutateCommands(input, random);
    if (TargetName() == "snapshot") output = MutateSnapshot(input, random);
  }
  if (output.empty() || output.size() > most)
    return LLVMFuzzerMutate(data, size, most);
  std::memcpy(data, output.data(), output.size());
  return output.size();
}
