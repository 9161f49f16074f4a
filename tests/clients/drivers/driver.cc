// Does what test_conformance.py asks, with the C++ client. drivers/README.md
// has the protocol.
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <sstream>
#include <string>

#include "google/protobuf/util/json_util.h"
#include "nlohmann/json.hpp"
#include "physd/client.h"
#include "physd/mirror.h"

namespace physd {
namespace {

using Json = nlohmann::json;

template <typename Message>
Message FromJson(const Json& json) {
  Message message;
  const auto status =
      google::protobuf::util::JsonStringToMessage(json.dump(), &message);
  if (!status.ok()) throw std::invalid_argument(status.ToString());
  return message;
}

Json ToJson(const google::protobuf::Message& message) {
  std::string text;
  const auto status =
      google::protobuf::util::MessageToJsonString(message, &text);
  if (!status.ok()) throw std::invalid_argument(status.ToString());
  return Json::parse(text);
}

template <typename Map>
Json ValuesOf(const Map& map) {
  Json values = Json::array();
  for (const auto& [key, value] : map) values.push_back(ToJson(value));
  return values;
}

std::string ReadFile(const std::string& path) {
  std::ostringstream text;
  if (!path.empty()) text << std::ifstream(path).rdbuf();
  return text.str();
}

class Driver {
 public:
  Json Connect(const Json& in) {
    ClientOptions options{.server = in["server"],
                          .token = in.value("token", "")};
    if (in.contains("ca")) {
      options.tls = {ReadFile(in["ca"]), ReadFile(in.value("cert", "")),
                     ReadFile(in.value("key", ""))};
    }
    client_.emplace(options);
    return nullptr;
  }

  Json Create(const Json& in) {
    auto request = FromJson<v1::CreateWorldRequest>(in);
    request.set_paused(true);
    const auto response = client_->CreateWorld(request).value();
    return {{"name", response.world().name()}, {"ids", response.body_ids()}};
  }

  Json Load(const Json& in) {
    return ToJson(client_->ImportSceneFile(in["path"]).value().scene);
  }

  Json Apply(const Json& in) {
    return ToJson(
        client_->ApplyCommands(FromJson<v1::ApplyCommandsRequest>(in)).value());
  }

  Json Query(const Json& in) {
    return ToJson(
        client_->QueryWorld(FromJson<v1::QueryWorldRequest>(in)).value());
  }

  Json Step(const Json& in) {
    const auto request = FromJson<v1::StepWorldRequest>(in);
    return client_->StepWorld(request).value().frame().tick();
  }

  Json Restore(const Json& in) {
    client_->RestoreWorld(FromJson<v1::RestoreWorldRequest>(in)).value();
    return nullptr;
  }

  Json Fork(const Json& in) {
    auto request = FromJson<v1::ForkWorldRequest>(in);
    request.set_paused(true);
    return client_->ForkWorld(request).value().world().name();
  }

  Json Delete(const Json& in) {
    client_->DeleteWorld(FromJson<v1::DeleteWorldRequest>(in)).value();
    return nullptr;
  }

  Json List(const Json&) {
    const WorldListing listing = client_->ListAllWorlds().value();
    Json names = Json::array();
    for (const v1::World& world : listing.worlds) names.push_back(world.name());
    return {{"names", names}, {"unreachable", listing.unreachable_shards}};
  }

  Json Watch(const Json& in) {
    mirror_ = Mirror();
    frames_ = client_->WatchWorlds(FromJson<v1::WatchWorldsRequest>(in),
                                   {.reconnect = true});
    return Next(in);
  }

  Json Next(const Json&) {
    std::optional<v1::Frame> frame = frames_->Next();
    if (!frame && frames_->status().ok()) return nullptr;
    if (!frame) throw absl::BadStatusOrAccess(frames_->status());
    mirror_.Apply(*frame);
    frame->clear_bodies();
    return ToJson(*frame);
  }

  Json State(const Json&) {
    Json shapes = Json::object();
    for (const auto& [name, shape] : mirror_.shapes())
      shapes[name] = ToJson(shape);
    return {{"tick", mirror_.tick()},
            {"settings", ToJson(mirror_.settings())},
            {"shapes", shapes},
            {"bodies", ValuesOf(mirror_.bodies())},
            {"colliders", ValuesOf(mirror_.colliders())},
            {"joints", ValuesOf(mirror_.joints())},
            {"contacts", ValuesOf(mirror_.touching())}};
  }

  Json Pose(const Json& in) {
    return ToJson(mirror_.PoseAt(in["id"], in["tick"]).value());
  }

 private:
  std::optional<Client> client_;
  std::optional<FrameStream> frames_;
  Mirror mirror_;
};

Json Answer(Driver& driver, const Json& request) {
  const std::map<std::string, Json (Driver::*)(const Json&)> actions = {
      {"connect", &Driver::Connect}, {"create", &Driver::Create},
      {"load", &Driver::Load},       {"apply", &Driver::Apply},
      {"query", &Driver::Query},     {"step", &Driver::Step},
      {"restore", &Driver::Restore}, {"fork", &Driver::Fork},
      {"delete", &Driver::Delete},   {"list", &Driver::List},
      {"watch", &Driver::Watch},     {"next", &Driver::Next},
      {"state", &Driver::State},     {"pose", &Driver::Pose}};
  try {
    return {{"result", (driver.*actions.at(request[0]))(request[1])}};
  } catch (const absl::BadStatusOrAccess& error) {
    return {{"code", error.status().raw_code()},
            {"message", std::string(error.status().message())}};
  }
}

}  // namespace
}  // namespace physd

int main() {
  physd::Driver driver;
  for (std::string line; std::getline(std::cin, line);)
    std::cout << physd::Answer(driver, physd::Json::parse(line)) << std::endl;
}
