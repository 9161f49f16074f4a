// Does what the conformance suite asks, with the C++ client. README.md has the
// protocol.
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "google/protobuf/util/json_util.h"
#include "nlohmann/json.hpp"
#include "physd/session.h"

namespace physd {
namespace {

using Json = nlohmann::json;

template <typename Message>
Message FromJson(Json json) {
  json.erase("timeout");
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

Json Check(const absl::Status& status) {
  if (!status.ok()) throw absl::BadStatusOrAccess(status);
  return nullptr;
}

std::optional<std::chrono::milliseconds> TimeoutOf(const Json& in) {
  if (!in.contains("timeout")) return std::nullopt;
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(in["timeout"].get<double>()));
}

CallOptions OptionsOf(const Json& in) {
  const auto timeout = TimeoutOf(in);
  return timeout ? Within(*timeout) : CallOptions();
}

Labels LabelsOf(const Json& in) { return in.value("labels", Labels()); }

Json FrameOrEnd(std::optional<v1::Frame> frame, const absl::Status& status) {
  if (!frame) return Check(status);
  frame->clear_bodies();
  return ToJson(*frame);
}

// A future of any kind.
struct Ticket {
  template <typename Value>
  explicit Ticket(const Future<Value>& future)
      : wait([future] { return ToJson(future.Get().value()); }),
        cancel([future] { future.Cancel(); }) {}

  std::function<Json()> wait;
  std::function<void()> cancel;
};

// A mirror that has no session.
struct LoneMirror {
  explicit LoneMirror(FrameStream stream) : frames(std::move(stream)) {}
  ~LoneMirror() { frames.Cancel(); }

  Json Next(const Json& in) {
    if (!next.valid())
      next = std::async(std::launch::async, [this] { return frames.Next(); });
    if (const auto timeout = TimeoutOf(in);
        timeout && next.wait_for(*timeout) == std::future_status::timeout)
      Check(absl::DeadlineExceededError("no frame came"));
    const std::optional<v1::Frame> frame = next.get();
    if (frame) mirror.Apply(*frame);
    return FrameOrEnd(frame, frames.status());
  }

  FrameStream frames;
  Mirror mirror;
  std::future<std::optional<v1::Frame>> next;
};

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
    worlds_.clear();
    return CloseSession(in);
  }

  Json Create(const Json& in) {
    auto request = FromJson<v1::CreateWorldRequest>(in);
    request.set_paused(in.value("paused", true));
    const WorldHandle world =
        WorldHandle::Create(ClientFor(in), request).value();
    return {{"name", Keep(world)}, {"ids", world.creation().body_ids()}};
  }

  Json Load(const Json& in) {
    return ToJson(ClientFor(in).ImportSceneFile(in["path"]).value().scene);
  }

  Json Apply(const Json& in) {
    return ToJson(
        WorldFor(in).Apply(FromJson<v1::ApplyCommandsRequest>(in)).value());
  }

  Json Query(const Json& in) {
    return ToJson(
        WorldFor(in).Query(FromJson<v1::QueryWorldRequest>(in)).value());
  }

  Json Step(const Json& in) {
    const auto request = FromJson<v1::StepWorldRequest>(in);
    return WorldFor(in).Step(request).value().world().tick();
  }

  Json Restore(const Json& in) {
    return Check(
        WorldFor(in).Restore(FromJson<v1::RestoreWorldRequest>(in)).status());
  }

  Json Fork(const Json& in) {
    const NewWorldOptions options = {
        .paused = true, .owner = in.value("owner", ""), .labels = LabelsOf(in)};
    return Keep(WorldFor(in).Fork(in["name"], options).value());
  }

  Json Delete(const Json& in) { return Check(WorldFor(in).Delete()); }

  Json List(const Json& in) {
    const WorldListing listing =
        ClientFor(in).ListAllWorlds(LabelsOf(in)).value();
    Json names = Json::array();
    for (const v1::World& world : listing.worlds) names.push_back(world.name());
    return {{"names", names}, {"unreachable", listing.unreachable_shards}};
  }

  Json Claim(const Json& in) {
    return Check(WorldFor(in).Claim(in.value("owner", "")).status());
  }

  Json Label(const Json& in) {
    return Check(WorldFor(in).Label(LabelsOf(in)).status());
  }

  Json Status(const Json& in) {
    v1::GetWorldRequest extras;
    extras.set_include_game_state(true);
    return ToJson(WorldFor(in).Status(extras).value());
  }

  Json StepMany(const Json& in) {
    Json fields = in;
    fields.erase("values");
    fields.erase("partial");
    const auto plan = FromJson<v1::StepWorldsRequest>(fields);
    std::vector<WorldHandle> worlds;
    for (const std::string& name : plan.worlds()) worlds.push_back(Named(name));
    const auto values = in.value("values", std::vector<double>());
    WorldStates states;
    const auto result =
        StepWorlds(ClientFor(in), worlds, plan, values, &states);
    if (states.failures.empty() || !in.value("partial", false))
      states = result.value();
    Json failures = Json::array();
    for (const v1::WorldFailure& failure : states.failures)
      failures.push_back({failure.index(), failure.code()});
    return {{"failures", failures},
            {"poses", states.poses},
            {"velocities", states.velocities},
            {"joint_states", states.joint_states},
            {"ticks", states.ticks}};
  }

  Json Send(const Json& in) {
    Json numbers = Json::array();
    session().Together([&] {
      for (const Json& input : in["inputs"]) {
        numbers.push_back(tickets_.size());
        tickets_.push_back(SendOne(FromJson<v1::Input>(input), OptionsOf(in)));
      }
    });
    return numbers;
  }

  Json Wait(const Json& in) { return tickets_.at(in["ticket"]).wait(); }

  Json Cancel(const Json& in) {
    tickets_.at(in["ticket"]).cancel();
    return nullptr;
  }

  Json Subscribe(const Json& in) {
    const auto request = FromJson<v1::WatchWorldsRequest>(in);
    return Keep(
        session().Watch(Named(request.worlds(0)).With(OptionsOf(in)), request));
  }

  Json Update(const Json& in) {
    const auto options = FromJson<v1::WatchWorldsRequest>(in["options"]);
    return Check(SubscriptionFor(in).Update(options).Get());
  }

  Json Unsubscribe(const Json& in) {
    return Check(SubscriptionFor(in).Close().Get());
  }

  Json SaveCursor(const Json& in) {
    return absl::Base64Escape(SubscriptionFor(in).SaveCursor().value());
  }

  Json TakeOver(const Json& in) {
    std::string bytes;
    absl::Base64Unescape(in["cursor"].get<std::string>(), &bytes);
    return Keep(session().TakeOver(bytes).value());
  }

  Json CloseSession(const Json&) {
    session_.reset();
    return nullptr;
  }

  Json Watch(const Json& in) {
    const auto request = FromJson<v1::WatchWorldsRequest>(in);
    lone_.reset();
    lone_.emplace(Named(request.worlds(0)).Watch(request));
    lone_->mirror.set_every(request.every());
    return lone_->Next(in);
  }

  Json Next(const Json& in) {
    if (!in.contains("subscription")) return lone_->Next(in);
    Subscription& subscription = SubscriptionFor(in);
    const std::optional<v1::Frame> frame = subscription.Next(TimeoutOf(in));
    if (!frame && !subscription.ended())
      Check(absl::DeadlineExceededError("no frame came"));
    const absl::Status status = subscription.status();
    return FrameOrEnd(frame,
                      absl::IsCancelled(status) ? absl::OkStatus() : status);
  }

  Json State(const Json& in) {
    const Mirror& mirror = MirrorFor(in);
    Json shapes = Json::object();
    for (const auto& [name, shape] : mirror.shapes())
      shapes[name] = ToJson(shape);
    return {{"tick", mirror.tick()},
            {"epoch", mirror.epoch()},
            {"paused", mirror.paused()},
            {"overrunning", mirror.overrunning()},
            {"stop_reason", mirror.stop_reason()},
            {"settings", ToJson(mirror.settings())},
            {"shapes", shapes},
            {"bodies", ValuesOf(mirror.bodies())},
            {"colliders", ValuesOf(mirror.colliders())},
            {"joints", ValuesOf(mirror.joints())},
            {"contacts", ValuesOf(mirror.touching())}};
  }

  Json Pose(const Json& in) {
    return ToJson(MirrorFor(in).PoseAt(in["id"], in["tick"]).value());
  }

  Json Packed(const Json& in) {
    const PackedPoses& poses = MirrorFor(in).poses();
    return {{"ids", poses.ids},
            {"positions", poses.positions},
            {"rotations", poses.rotations}};
  }

 private:
  Client ClientFor(const Json& in) { return client_->With(OptionsOf(in)); }

  const WorldHandle& Named(const std::string& name) {
    return worlds_.try_emplace(name, *client_, name).first->second;
  }

  WorldHandle WorldFor(const Json& in) {
    return Named(in.contains("world") ? in["world"] : in["name"])
        .With(OptionsOf(in));
  }

  Json Keep(const WorldHandle& world) {
    worlds_.insert_or_assign(world.name(), world);
    return world.name();
  }

  Json Keep(Subscription subscription) {
    Check(subscription.accepted().Get());
    const uint64_t id = subscription.id();
    subscriptions_.insert_or_assign(id, std::move(subscription));
    return id;
  }

  Session& session() {
    return session_ ? *session_ : session_.emplace(*client_);
  }

  Subscription& SubscriptionFor(const Json& in) {
    return subscriptions_.at(in["subscription"].get<uint64_t>());
  }

  const Mirror& MirrorFor(const Json& in) {
    return in.contains("subscription") ? SubscriptionFor(in).mirror()
                                       : lone_->mirror;
  }

  Ticket SendOne(const v1::Input& input, const CallOptions& options) {
    const auto world = [&](const auto& request) {
      WorldHandle handle = Named(request.world()).With(options);
      if constexpr (requires { request.epoch(); })
        handle = handle.InEpoch(request.epoch());
      return handle;
    };
    Session& to = session();
    if (input.has_apply())
      return Ticket(to.Apply(world(input.apply()), input.apply()));
    if (input.has_query())
      return Ticket(to.Query(world(input.query()), input.query()));
    if (const v1::StepInput& step = input.step(); input.has_step())
      return Ticket(to.Step(world(step), step.has_ticks() ? step.ticks() : 1));
    if (input.has_save())
      return Ticket(to.Save(world(input.save()), input.save().save()));
    if (input.has_restore())
      return Ticket(to.Restore(world(input.restore()), input.restore().save()));
    return Ticket(input.pause().resume() ? to.Resume(world(input.pause()))
                                         : to.Pause(world(input.pause())));
  }

  std::optional<Client> client_;
  std::map<std::string, WorldHandle> worlds_;
  std::optional<Session> session_;
  std::vector<Ticket> tickets_;
  std::map<uint64_t, Subscription> subscriptions_;
  std::optional<LoneMirror> lone_;
};

Json Answer(Driver& driver, const Json& request) {
  static const std::map<std::string, Json (Driver::*)(const Json&)> actions = {
      {"connect", &Driver::Connect},
      {"create", &Driver::Create},
      {"load", &Driver::Load},
      {"apply", &Driver::Apply},
      {"query", &Driver::Query},
      {"step", &Driver::Step},
      {"restore", &Driver::Restore},
      {"fork", &Driver::Fork},
      {"delete", &Driver::Delete},
      {"list", &Driver::List},
      {"claim", &Driver::Claim},
      {"label", &Driver::Label},
      {"status", &Driver::Status},
      {"step_worlds", &Driver::StepMany},
      {"send", &Driver::Send},
      {"wait", &Driver::Wait},
      {"cancel", &Driver::Cancel},
      {"subscribe", &Driver::Subscribe},
      {"update", &Driver::Update},
      {"unsubscribe", &Driver::Unsubscribe},
      {"save_cursor", &Driver::SaveCursor},
      {"take_over", &Driver::TakeOver},
      {"close_session", &Driver::CloseSession},
      {"watch", &Driver::Watch},
      {"next", &Driver::Next},
      {"state", &Driver::State},
      {"pose", &Driver::Pose},
      {"packed_poses", &Driver::Packed}};
  try {
    return {{"result", (driver.*actions.at(request[0]))(request[1])}};
  } catch (const absl::BadStatusOrAccess& error) {
    const ErrorDetails details = DetailsOf(error.status());
    return {{"code", error.status().raw_code()},
            {"message", std::string(error.status().message())},
            {"reason", details.reason},
            {"field", details.field},
            {"metadata", details.metadata}};
  }
}

}  // namespace
}  // namespace physd

int main() {
  physd::Driver driver;
  for (std::string line; std::getline(std::cin, line);)
    std::cout << physd::Answer(driver, physd::Json::parse(line)) << std::endl;
}
