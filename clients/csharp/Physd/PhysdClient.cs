using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.Embedded;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>A daemon, or the proxy of a fleet. It is thread-safe, and connects on first use.</summary>
    public sealed class PhysdClient : IDisposable
    {
        private readonly IChannel _connection;

        /// <summary>Takes an address, which is HOST:PORT or unix:PATH.</summary>
        public PhysdClient(string server = "127.0.0.1:50051", ClientOptions? options = null) =>
            _connection = new Connection(server, options ?? new ClientOptions());

        private PhysdClient(EmbeddedChannel channel) => _connection = channel;

        /// <summary>
        /// Returns one whose worlds are in this process, step only by call, and end when it is disposed of. A call
        /// runs on the caller's thread. The engine is the shared library at the path, or else at PHYSD_LIBRARY, or else
        /// in the package, beside the program or on the system's path. .NET Standard has only the last three.
        /// </summary>
        public static PhysdClient Embedded(string? library = null) => new(new EmbeddedChannel(library));

        /// <summary>Ends its calls, sessions and mirrors. Worlds stay in the daemon.</summary>
        public void Dispose() => _connection.Dispose();

        /// <summary>Returns a session, which carries the inputs and frames of any number of worlds.</summary>
        public Session OpenSession(SessionOptions? options = null) => _connection is Connection remote
            ? new Session(remote, options ?? new SessionOptions())
            : throw new PhysdException(
                StatusCode.Unimplemented, "a session needs a daemon, and this client is embedded");

        /// <summary>Builds a world from a scene.</summary>
        public Task<WorldHandle> CreateWorldAsync(
            string name, Scene scene, bool paused = false, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default) =>
            CreateWorldAsync(
                new CreateWorldRequest { Name = name, Scene = scene, Paused = paused }, timeout, cancellationToken);

        /// <summary>Builds a world. In a fleet, a name with no shard goes to the daemon with the most room.</summary>
        public async Task<WorldHandle> CreateWorldAsync(
            CreateWorldRequest request, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var fleet = new Fleet(_connection, _connection.Limits(timeout, cancellationToken));
            CreateWorldResponse created = await fleet.CreateAsync(request.Clone()).ConfigureAwait(false);
            return new WorldHandle(_connection, created.World.Name, created.World.Fence)
            {
                BodyIds = created.BodyIds,
                JointIds = created.JointIds,
                Warnings = created.Warnings,
            };
        }

        /// <summary>Returns a handle, with no call. In a fleet the name starts with its shard.</summary>
        public WorldHandle GetWorld(string name, ulong fence = 0) => new(_connection, name, fence);

        /// <summary>Returns a handle. In a fleet, a name with no shard is looked for on all of them.</summary>
        public async Task<WorldHandle> FindWorldAsync(
            string name, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var fleet = new Fleet(_connection, _connection.Limits(timeout, cancellationToken));
            return GetWorld(await fleet.FindAsync(name).ConfigureAwait(false));
        }

        /// <summary>Lists the worlds of all shards that have all these labels. An empty value fits any.</summary>
        public Task<WorldList> ListWorldsAsync(
            IDictionary<string, string>? labels = null, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default)
        {
            var request = new ListWorldsRequest { Labels = { labels ?? new Dictionary<string, string>() } };
            return new Fleet(_connection, _connection.Limits(timeout, cancellationToken)).ListAsync(request);
        }

        /// <summary>Reads a .json, .gltf or .glb file, with the buffers in its own folder or below.</summary>
        public Task<ImportedScene> ImportSceneAsync(
            string path, bool meshesAsStatic = false, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default) =>
            SceneFile.ImportAsync(_connection, path, meshesAsStatic, _connection.Limits(timeout, cancellationToken));

        /// <summary>
        /// Acts on many paused worlds, steps or resets each, and returns their states, with one call for each shard.
        /// The plan gives all but the worlds, their fences and the values, which have a row for each world and a
        /// number for each of the actions' fields.
        /// </summary>
        /// <exception cref="StepWorldsException">Some of the worlds failed.</exception>
        public Task<SteppedWorlds> StepWorldsAsync(
            IReadOnlyList<WorldHandle> worlds, StepWorldsRequest plan, ReadOnlySpan<double> values = default,
            TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            StepWorldsRequest request = plan.Clone();
            request.Worlds.Clear();
            request.Worlds.AddRange(worlds.Select(world => world.Name));
            request.Fences.Clear();
            if (worlds.Any(world => world.Fence != 0))
            {
                request.Fences.AddRange(worlds.Select(world => world.Fence));
            }
            request.Values = ByteString.CopyFrom(MemoryMarshal.AsBytes(values));
            return ShardSteps.RunAsync(_connection, request, _connection.Limits(timeout, cancellationToken));
        }

        /// <summary>Makes any unary call of the API, such as GetDaemon for a <see cref="GetDaemonRequest"/>.</summary>
        public Task<TResponse> CallAsync<TResponse>(
            IMessage request, uint? shard = null, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default)
            where TResponse : class, IMessage, new()
        {
            string expected = typeof(TResponse).Name.Replace("Response", "Request", StringComparison.Ordinal);
            if (request.GetType().Name != expected || request is TResponse)
            {
                throw new ArgumentException(
                    $"no call takes a {request.GetType().Name} and returns a {typeof(TResponse).Name}",
                    nameof(request));
            }
            return _connection.CallAsync<TResponse>(
                request, shard is null ? null : $"{shard}", _connection.Limits(timeout, cancellationToken));
        }
    }
}
