// The `physd` program, run as a user would.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/util/json_util.h"
#include "grpcpp/generic/generic_stub.h"
#include "tests/server/watcher.h"

namespace physd::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Its standard output and standard error are read as one.
class Process {
 public:
  explicit Process(const std::string& arguments)
      : output_(popen(
            ("echo $$; exec '" PHYSD_PROGRAM "' 2>&1 " + arguments).c_str(),
            "r")),
        id_(std::stoi(ReadLine())) {}

  ~Process() {
    if (output_ == nullptr) return;
    Signal(SIGKILL);
    pclose(output_);
  }

  std::string ReadLine() {
    std::string line;
    for (int c = 0; (c = fgetc(output_)) != EOF && c != '\n';) line += c;
    return line;
  }

  void Signal(int signal) const { kill(id_, signal); }

  // Returns the exit status, or -1 after a crash, and the rest of the output.
  std::pair<int, std::string> Wait() {
    std::string text;
    for (int c = 0; (c = fgetc(output_)) != EOF;) text += c;
    const int status = pclose(std::exchange(output_, nullptr));
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text};
  }

 private:
  FILE* output_;
  pid_t id_;
};

class Simulate : public testing::Test {
 protected:
  ~Simulate() override { std::filesystem::remove(file); }

  std::pair<int, std::string> Run(const std::string& scene,
                                  const std::string& flags) {
    std::string json;
    EXPECT_TRUE(google::protobuf::util::MessageToJsonString(
                    Parse<v1::Scene>(scene), &json)
                    .ok());
    std::ofstream(file) << json;
    return Process("simulate '" + file + "' " + flags).Wait();
  }

  const std::string file =
      absl::StrCat(testing::TempDir(), "physd-scene-", getpid(), ".json");
  const std::string drop = kFloor + SceneBody(2, kBall, At(0, 2));
};

TEST_F(Simulate, PrintsALineAfterEveryKthTickAndTheLast) {
  const auto [status, text] = Run(drop, "--ticks=70 --every=30 --json");
  ASSERT_EQ(status, 0) << text;
  std::vector<v1::StepReport> reports;
  for (const auto line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(
                    std::string(line), &reports.emplace_back())
                    .ok());
  }
  ASSERT_EQ(reports.size(), 3);
  EXPECT_TRUE(Holds(reports[0], "tick: 30 bodies { id: 2 }"));
  EXPECT_NEAR(reports[0].bodies(0).linear_velocity().y(), -9.81 / 2, 0.01);
  EXPECT_TRUE(Holds(reports[1], R"(tick: 60
      events { collision_started { body_a: 1 body_b: 2 } })"));
  EXPECT_EQ(reports[2].tick(), 70);
  EXPECT_THAT(reports[2].events(), testing::IsEmpty());
  EXPECT_GT(reports[2].step_seconds(), reports[1].step_seconds());
}

TEST_F(Simulate, PrintsLongListsThatReadBackExactly) {
  constexpr int kBodies = 600;
  std::string scene = kNoGravity +
                      "bodies { type: BODY_TYPE_STATIC colliders { sensor: "
                      "true shape { sphere { radius: 9999 } } } }";
  for (int i = 1; i <= kBodies; ++i)
    scene += SceneBody(i, kBall,
                       absl::StrFormat("position { x: %.17g }", i * 7.0 / 3));
  const auto [status, text] = Run(scene, "--ticks=1 --json");
  v1::StepReport report;
  ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(text, &report).ok())
      << text;
  EXPECT_EQ(report.events_size(), kBodies);
  ASSERT_EQ(report.bodies_size(), kBodies);
  for (const v1::BodyState& body : report.bodies())
    EXPECT_EQ(body.position().x(), body.id() * 7.0 / 3);
}

TEST_F(Simulate, PrintsAProfile) {
  EXPECT_THAT(
      Run(drop, "--ticks=40 --profile"),
      testing::Pair(0, testing::AllOf(HasSubstr("narrow phase"),
                                      HasSubstr("100.0%  body 2: 1 pairs"),
                                      HasSubstr("1 awake bodies, 1 "
                                                "pairs, 1 contacts"))));
}

TEST_F(Simulate, WarnsOfDeepOverlaps) {
  EXPECT_THAT(Run(SceneBody(1, kCube) + SceneBody(2, kCube), "--ticks=1"),
              testing::Pair(0, HasSubstr("warning: tick 1: bodies 1 and 2")));
}

TEST_F(Simulate, NamesTheFileAndTheFieldOfAnError) {
  EXPECT_THAT(Run("bodies { mass: -1 }", ""),
              testing::Pair(1, HasSubstr(file + ": bodies[0].mass: ")));
  EXPECT_THAT(Run("", "--ticks=0"), testing::Pair(2, HasSubstr("--ticks")));
  EXPECT_THAT(Run("", "--fast"), testing::Pair(2, HasSubstr("--fast")));
  EXPECT_THAT(Run("", ">/dev/full"), testing::Pair(1, HasSubstr("write")));
}

TEST_F(Simulate, TakesAFlagsValueInEitherFormAndTheLastCounts) {
  for (const char* flags :
       {"--ticks 10", "--ticks=010", "--ticks=3 --ticks=10"})
    EXPECT_THAT(Run(drop, std::string("--json ") + flags),
                testing::Pair(0, HasSubstr(R"("tick":"10")")));
}

TEST_F(Simulate, ReadsVariablesButTheCommandLineWins) {
  setenv("PHYSD_JSON", "yes", 1);
  setenv("PHYSD_SHARD", "for serve alone", 1);
  setenv("PHYSD_TICKS", "7", 1);
  EXPECT_THAT(Run(drop, ""), testing::Pair(0, HasSubstr(R"("tick":"7")")));
  EXPECT_THAT(Run(drop, "--ticks=8").second, HasSubstr(R"("tick":"8")"));
  setenv("PHYSD_TICKS", "many", 1);
  EXPECT_THAT(
      Run(drop, ""),
      testing::Pair(2, HasSubstr("PHYSD_TICKS must be a whole number")));
  for (const char* name : {"PHYSD_JSON", "PHYSD_SHARD", "PHYSD_TICKS"})
    unsetenv(name);
}

TEST(CommandLine, NamesEachMistakeAndShowsNoToken) {
  const std::pair<const char*, const char*> cases[] = {
      {"serve --tokn=secret", "\"--tokn\" is not a flag of serve"},
      {"serve --tokn secret", "\"--tokn\" is not a flag of serve"},
      {"serve secret", "serve takes only flags"},
      {"serve --token", "\"--token\" needs a value"},
      {"serve --token= --insecure", "--token needs a value"},
      {"serve --threads=0", "--threads must be a whole number from 1 to 256"},
      {"serve --insecure=maybe", "--insecure must be true or false"},
      {"simulate", "FILE is required"},
      {"simulate a b", "simulate takes one FILE"},
      {"", "Usage: physd COMMAND"}};
  for (const auto& [arguments, words] : cases)
    EXPECT_THAT(Process(arguments).Wait(),
                testing::Pair(2, testing::AllOf(HasSubstr(words),
                                                Not(HasSubstr("secret")))));
}

TEST(CommandLine, HelpShowsEachFlagAsItIsTyped) {
  EXPECT_THAT(Process("serve --help").Wait(),
              testing::Pair(0, HasSubstr("--max-worlds=N")));
  EXPECT_THAT(Process("simulate -h").Wait(),
              testing::Pair(0, HasSubstr("--ticks=N")));
}

class Serve : public testing::Test {
 protected:
  // Sends one message to a method, and returns the first that comes back.
  std::string CallRaw(const std::string& method, const std::string& request) {
    grpc::ClientContext context;
    context.set_deadline(Deadline());
    const grpc::Slice sent(request);
    const grpc::ByteBuffer message(&sent, 1);
    grpc::ByteBuffer response;
    std::promise<grpc::Status> done;
    grpc::GenericStub(channel).UnaryCall(
        &context, method, {}, &message, &response,
        [&](const grpc::Status& status) { done.set_value(status); });
    EXPECT_EQ(FromGrpc(done.get_future().get()), absl::OkStatus());
    grpc::Slice received;
    EXPECT_TRUE(response.DumpToSingleSlice(&received).ok());
    return {received.begin(), received.end()};
  }

  Process daemon{"serve --listen=127.0.0.1:0"};
  const std::string greeting = daemon.ReadLine();
  const std::string address = greeting.substr(greeting.rfind(' ') + 1);
  std::shared_ptr<grpc::Channel> channel = Connect(address);
};

TEST_F(Serve, EndsStreamsAndExitsCleanlyOnSigterm) {
  const auto stub = v1::WorldService::NewStub(channel);
  CallRaw("/physd.v1.WorldService/CreateWorld",
          Parse<v1::CreateWorldRequest>("name: 'w' scene { bodies {} }")
              .SerializeAsString());
  Watcher watcher(*stub, "worlds: 'w'");
  ASSERT_TRUE(watcher.Next());
  daemon.Signal(SIGTERM);
  EXPECT_EQ(watcher.Finish(), absl::UnavailableError("the daemon is stopping"));
  EXPECT_EQ(daemon.Wait().first, 0);
}

// The two services' messages are short enough to spell out as bytes.
TEST_F(Serve, AnswersHealthChecksAndReflection) {
  const std::string worlds = "\x15physd.v1.WorldService";
  const std::string health = "\x15grpc.health.v1.Health";
  const std::string serving = "\x08\x01";
  EXPECT_EQ(CallRaw("/grpc.health.v1.Health/Check", ""), serving);
  EXPECT_EQ(CallRaw("/grpc.health.v1.Health/Check", "\x0a" + worlds), serving);
  const auto file_containing = [&](const std::string& symbol) {
    return CallRaw(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
        "\x22" + symbol);
  };
  EXPECT_THAT(file_containing(worlds), HasSubstr("WatchWorlds"));
  EXPECT_THAT(file_containing(health), HasSubstr("HealthCheckResponse"));
}

TEST_F(Serve, RefusesAPortThatIsTaken) {
  EXPECT_THAT(Process("serve --listen=" + address).Wait(),
              testing::Pair(1, HasSubstr("cannot listen")));
  EXPECT_THAT(Process("serve --listen=50051").Wait(),
              testing::Pair(2, HasSubstr("HOST:PORT")));
}

}  // namespace
}  // namespace physd::test
