#include "server/program/logs.h"

#include <string>

#include "google/protobuf/stubs/logging.h"
#include "grpc/support/log.h"
#include "nlohmann/json.hpp"
#include "server/base/printable.h"
#include "server/program/log_sink.h"
#include "spdlog/pattern_formatter.h"
#include "spdlog/spdlog.h"

namespace physd::program {

namespace {

class EscapedMessage final : public spdlog::custom_flag_formatter {
 public:
  explicit EscapedMessage(bool as_json) : as_json_(as_json) {}

  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    std::string text(entry.payload.begin(), entry.payload.end());
    if (as_json_)
      text = nlohmann::json(text).dump(
          -1, ' ', false, nlohmann::json::error_handler_t::replace);
    line.append(server::Printable(text));
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>(as_json_);
  }

 private:
  bool as_json_;
};

// The libraries may log while the process exits.
spdlog::logger* library_log = nullptr;
NonBlockingSink* log_sink = nullptr;

}  // namespace

std::shared_ptr<spdlog::logger> StartLog(bool as_json) {
  log_sink = new NonBlockingSink();
  static const auto* const kLog = new std::shared_ptr(
      std::make_shared<spdlog::logger>("physd", spdlog::sink_ptr(log_sink)));
  auto formatter = std::make_unique<spdlog::pattern_formatter>(
      spdlog::pattern_time_type::utc);
  formatter->add_flag<EscapedMessage>('*', as_json)
      .set_pattern(
          as_json
              ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})"
              : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %*");
  library_log = kLog->get();
  library_log->set_formatter(std::move(formatter));
  gpr_set_log_function([](gpr_log_func_args* entry) {
    library_log->warn("gRPC: {}", entry->message);
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel /*level*/,
                                     const char* /*file*/, int /*line*/,
                                     const std::string& message) {
    library_log->warn("Protobuf: {}", message);
  });
  return *kLog;
}

bool DrainLog() { return log_sink->Drain(std::chrono::seconds(1)); }

}  // namespace physd::program
