#include "server/transport/rpc/reflection.h"

#include <atomic>
#include <memory>
#include <set>

#include "google/protobuf/descriptor.pb.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "server/transport/rpc/reflection.pb.h"

namespace physd::rpc {

namespace {

using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;
using grpc::reflection::v1::ServerReflectionRequest;
using grpc::reflection::v1::ServerReflectionResponse;

void AnswerNotFound(ServerReflectionResponse& response) {
  response.mutable_error_response()->set_error_code(grpc::NOT_FOUND);
  response.mutable_error_response()->set_error_message(
      "the daemon's protos hold no such thing");
}

void AddWithImports(const FileDescriptor& file,
                    std::set<const FileDescriptor*>& added,
                    ServerReflectionResponse& response) {
  if (!added.insert(&file).second) return;
  google::protobuf::FileDescriptorProto described;
  file.CopyTo(&described);
  response.mutable_file_descriptor_response()->add_file_descriptor_proto(
      described.SerializeAsString());
  for (int i = 0; i < file.dependency_count(); ++i)
    AddWithImports(*file.dependency(i), added, response);
}

void AnswerWithFile(const FileDescriptor* file,
                    ServerReflectionResponse& response) {
  std::set<const FileDescriptor*> added;
  file == nullptr ? AnswerNotFound(response)
                  : AddWithImports(*file, added, response);
}

// No message of the daemon's has extensions.
void AnswerReflection(const ServerReflectionRequest& request,
                      ServerReflectionResponse& response) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  const std::string& extended = request.all_extension_numbers_of_type();
  if (request.has_file_by_filename()) {
    AnswerWithFile(pool.FindFileByName(request.file_by_filename()), response);
  } else if (request.has_file_containing_symbol()) {
    AnswerWithFile(
        pool.FindFileContainingSymbol(request.file_containing_symbol()),
        response);
  } else if (request.has_list_services()) {
    for (const char* name :
         {"grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection",
          "physd.v1.WorldService"})
      response.mutable_list_services_response()->add_service()->set_name(name);
  } else if (pool.FindMessageTypeByName(extended) != nullptr) {
    response.mutable_all_extension_numbers_response()->set_base_type_name(
        extended);
  } else {
    AnswerNotFound(response);
  }
}

// It reads and writes by turns.
class ReflectionCall final : public Reactor {
  void OnStart() override { Read(); }

  void OnRead(bool ok) override {
    if (!ok) return End(absl::OkStatus());
    ServerReflectionResponse response;
    ServerReflectionRequest& request = *response.mutable_original_request();
    if (!grpc::SerializationTraits<ServerReflectionRequest>::Deserialize(
             &input(), &request)
             .ok())
      return End(absl::InvalidArgumentError("is not a reflection request"));
    response.set_valid_host(request.host());
    AnswerReflection(request, response);
    if (reading_.exchange(false)) Write(Serialize(response));
  }

  // A refusal that came during the write comes again when the read is over.
  void OnWritten(bool ok) override {
    reading_ = true;
    ok ? Read() : End(absl::CancelledError());
  }

  void OnCancel() override { End(absl::CancelledError()); }

  void End(const absl::Status& status) {
    if (reading_.exchange(false)) Finish(status);
  }

  // Whoever clears it writes or ends the call.
  std::atomic<bool> reading_ = true;
};

}  // namespace

RawService MakeReflectionService(const std::string& version) {
  return {*ServerReflectionRequest::descriptor()->file()->service(0),
          {{"ServerReflectionInfo",
            [] { return std::make_shared<ReflectionCall>(); }}},
          "grpc.reflection." + version + ".ServerReflection"};
}

}  // namespace physd::rpc
