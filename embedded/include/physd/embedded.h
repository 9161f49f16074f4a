// The engine in your own process, behind a C interface that passes bytes.
// Requests and responses are the serialised messages of proto/physd/v1, so the
// interface itself need never change. docs/embedding.md lists the methods.
//
// A function that returns an int gives a gRPC status code, where 0 is success.
// A failure changes nothing, but for the steps that were taken before it. One
// thread at a time may use an engine, and all that it returns lasts until the
// next call on it.
#ifndef PHYSD_EMBEDDED_H_
#define PHYSD_EMBEDDED_H_

// NOLINTBEGIN: this is C.
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(PHYSD_EXPORTING)
#define PHYSD_API __declspec(dllexport)
#elif defined(_WIN32)
#define PHYSD_API
#else
#define PHYSD_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Holds any number of worlds and predictors, by name.
typedef struct physd_engine physd_engine;

// The bodies that are not static, in order of id, as parallel arrays.
typedef struct physd_poses {
  size_t count;
  const uint64_t* ids;
  // x, y and z of each body's origin.
  const double* positions;
  // x, y, z and w of each.
  const float* rotations;
  // x, y and z of each.
  const float* linear_velocities;
  const float* angular_velocities;
} physd_poses;

PHYSD_API physd_engine* physd_open(void);
// It takes null too.
PHYSD_API void physd_close(physd_engine* engine);

// Calls a method by its name, such as "ApplyCommands". One that streams in the
// daemon gives a single response here.
PHYSD_API int physd_call(physd_engine* engine, const char* method,
                         const void* request, size_t size);
// The last call's response or, if it failed, a Reply with its code, message and
// details.
PHYSD_API const void* physd_response(const physd_engine* engine);
PHYSD_API size_t physd_response_size(const physd_engine* engine);
// Why the last call failed, in UTF-8. It is empty after a success.
PHYSD_API const char* physd_error(const physd_engine* engine);

// The rest need no messages.

// Creates a world from a snapshot file or a serialised Scene. The response is a
// CreateWorldResponse.
PHYSD_API int physd_load(physd_engine* engine, const char* world,
                         const void* bytes, size_t size);
// The same from a .json, .gltf or .glb file, of whose name only the ending
// matters. The WebAssembly build has no such readers.
PHYSD_API int physd_import(physd_engine* engine, const char* world,
                           const char* file_name, const void* bytes,
                           size_t size);
// Takes 1 to 1,000,000 steps. The response is a Frame that has only the events.
PHYSD_API int physd_step(physd_engine* engine, const char* world, int ticks);
// The number that World.state_hash writes in hex.
PHYSD_API int physd_hash(physd_engine* engine, const char* world,
                         uint64_t* hash);
// A predictor's poses are those to draw, as of the last call of Predict.
PHYSD_API int physd_read_poses(physd_engine* engine, const char* world,
                               physd_poses* poses);

#ifdef __cplusplus
}
#endif
// NOLINTEND

#endif  // PHYSD_EMBEDDED_H_
