using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.Embedded;
using Physd.Mirrors;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// A world in the daemon. A write that names an epoch is refused with <see cref="StatusCode.Aborted"/> if the
    /// world has another.
    /// </summary>
    public sealed class WorldHandle
    {
        private readonly IChannel _connection;
        private long _fence;

        internal WorldHandle(IChannel connection, string name, ulong fence)
        {
            _connection = connection;
            Name = name;
            Shard = Connection.ShardOf(name);
            Fence = fence;
        }

        /// <summary>With its shard, in a fleet.</summary>
        public string Name { get; }

        /// <summary>
        /// What it sends with each write, if it created, forked or claimed the world as an owner. Otherwise 0.
        /// </summary>
        public ulong Fence
        {
            get => (ulong)Interlocked.Read(ref _fence);
            private set => Interlocked.Exchange(ref _fence, (long)value);
        }

        /// <summary>If it created the world: the ids of the scene's bodies, in their order.</summary>
        public IReadOnlyList<ulong> BodyIds { get; internal set; } = Array.Empty<ulong>();

        /// <summary>If it created the world: the ids of the scene's joints, in their order.</summary>
        public IReadOnlyList<ulong> JointIds { get; internal set; } = Array.Empty<ulong>();

        /// <summary>If it created the world: what was approximated.</summary>
        public IReadOnlyList<string> Warnings { get; internal set; } = Array.Empty<string>();

        internal string? Shard { get; }

        /// <summary>Applies all the commands between two steps, or none.</summary>
        public Task<ApplyCommandsResponse> ApplyAsync(params Command[] commands) =>
            _connection.ApplyAsync(
                Complete(new ApplyCommandsRequest { Commands = { commands } }), _connection.Limits(null, default));

        /// <summary>
        /// Applies a batch. The handle fills in the world and, unless the batch has them, a request id and the fence.
        /// </summary>
        public Task<ApplyCommandsResponse> ApplyAsync(
            ApplyCommandsRequest batch, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            _connection.ApplyAsync(Complete(batch.Clone()), _connection.Limits(timeout, cancellationToken));

        /// <summary>Answers all the queries from one state. Each result has its own status.</summary>
        public Task<QueryWorldResponse> QueryAsync(params Query[] queries) => QueryAsync(queries, null);

        /// <inheritdoc cref="QueryAsync(Query[])"/>
        public Task<QueryWorldResponse> QueryAsync(
            IEnumerable<Query> queries, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            CallAsync<QueryWorldResponse>(
                new QueryWorldRequest { World = Name, Queries = { queries } }, timeout, cancellationToken);

        /// <summary>Steps a paused world, and returns what changed with all the events.</summary>
        public Task<StepWorldResponse> StepAsync(
            int ticks = 1, ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            StepAsync(new StepWorldRequest { Ticks = ticks, Epoch = epoch }, timeout, cancellationToken);

        /// <summary>
        /// Steps a paused world. A result of over 2 GiB, or over the request's own limit, is
        /// <see cref="StatusCode.ResourceExhausted"/>, and the steps have then been taken.
        /// </summary>
        public async Task<StepWorldResponse> StepAsync(
            StepWorldRequest options, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var request = new StepWorldRequest { Fence = Fence, MaxResponseBytes = GrpcCall.MaxMessageBytes };
            request.MergeFrom(options);
            request.Name = Name;
            StepWorldResponse response = await CallAsync<StepWorldResponse>(request, timeout, cancellationToken)
                .ConfigureAwait(false);
            return !response.TooLarge ? response : throw new PhysdException(
                StatusCode.ResourceExhausted,
                $"the steps were taken, up to tick {response.World.Tick}, but their result is too large to return; " +
                "take fewer at a time, or watch the world");
        }

        /// <summary>Stops its clock.</summary>
        public async Task<World> PauseAsync(
            ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var request = new PauseWorldRequest { Name = Name, Epoch = epoch, Fence = Fence };
            return (await CallAsync<PauseWorldResponse>(request, timeout, cancellationToken)
                .ConfigureAwait(false)).World;
        }

        /// <summary>Lets it run in real time.</summary>
        public async Task<World> ResumeAsync(
            ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var request = new ResumeWorldRequest { Name = Name, Epoch = epoch, Fence = Fence };
            return (await CallAsync<ResumeWorldResponse>(request, timeout, cancellationToken)
                .ConfigureAwait(false)).World;
        }

        /// <summary>Returns its tick, settings, counts and profile.</summary>
        public async Task<World> GetStatusAsync(
            bool includeGameState = false, bool includeStateHash = false, bool includeCostliest = false,
            TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var request = new GetWorldRequest
            {
                Name = Name,
                IncludeGameState = includeGameState,
                IncludeStateHash = includeStateHash,
                IncludeCostliest = includeCostliest,
            };
            return (await CallAsync<GetWorldResponse>(request, timeout, cancellationToken).ConfigureAwait(false)).World;
        }

        /// <summary>Returns a body as it is now, with its colliders.</summary>
        public async Task<Body> GetBodyAsync(
            ulong id, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            (await CallAsync<GetBodyResponse>(
                new GetBodyRequest { World = Name, Id = id }, timeout, cancellationToken).ConfigureAwait(false)).Body;

        /// <summary>Returns a joint with its load.</summary>
        public async Task<Joint> GetJointAsync(
            ulong id, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            (await CallAsync<GetJointResponse>(
                new GetJointRequest { World = Name, Id = id }, timeout, cancellationToken).ConfigureAwait(false)).Joint;

        /// <summary>
        /// Yields every body in order of id. The timeout is for each page, and a running world moves between pages.
        /// </summary>
        public IAsyncEnumerable<Body> ListBodiesAsync(
            TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            ListAsync<ListBodiesResponse, Body>(
                token => new ListBodiesRequest { World = Name, PageToken = token },
                page => (page.Bodies, page.NextPageToken), timeout, cancellationToken);

        /// <summary>Yields every joint in order of id. The timeout is for each page.</summary>
        public IAsyncEnumerable<Joint> ListJointsAsync(
            TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            ListAsync<ListJointsResponse, Joint>(
                token => new ListJointsRequest { World = Name, PageToken = token },
                page => (page.Joints, page.NextPageToken), timeout, cancellationToken);

        /// <summary>Keeps a snapshot in the daemon under a name, and returns its tick.</summary>
        public async Task<ulong> SaveAsync(
            string save, ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var request = new SaveWorldRequest { World = Name, Save = save, Epoch = epoch, Fence = Fence };
            return (await CallAsync<SaveWorldResponse>(request, timeout, cancellationToken).ConfigureAwait(false)).Tick;
        }

        /// <summary>Frees a save.</summary>
        public Task DeleteSaveAsync(
            string save, ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            CallAsync<DeleteSaveResponse>(
                new DeleteSaveRequest { World = Name, Save = save, Epoch = epoch, Fence = Fence }, timeout,
                cancellationToken);

        /// <summary>Puts it back as it was in a save.</summary>
        public Task<RestoreWorldResponse> RestoreAsync(
            string save, ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            RestoreAsync(new RestoreWorldRequest { Save = save }, epoch, timeout, cancellationToken);

        /// <summary>Puts it in the state of a snapshot file, of any world.</summary>
        public Task<RestoreWorldResponse> RestoreAsync(
            ReadOnlyMemory<byte> snapshot, ulong epoch = 0, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default) =>
            RestoreAsync(new RestoreWorldRequest { Snapshot = UnsafeByteOperations.UnsafeWrap(snapshot) }, epoch,
                timeout, cancellationToken);

        /// <summary>Puts it back to its start, or to a scene, which becomes its start.</summary>
        public Task<RestoreWorldResponse> ResetAsync(
            Scene? scene = null, ulong epoch = 0, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default) =>
            RestoreAsync(
                scene is null ? new RestoreWorldRequest { Start = true } : new RestoreWorldRequest { Scene = scene },
                epoch, timeout, cancellationToken);

        /// <summary>Copies the world, on the same shard.</summary>
        public Task<WorldHandle> ForkAsync(string name, bool paused = false, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default) =>
            ForkAsync(new ForkWorldRequest { Name = name, Paused = paused }, timeout, cancellationToken);

        /// <summary>Copies the world or one of its saves, on the same shard.</summary>
        public async Task<WorldHandle> ForkAsync(
            ForkWorldRequest options, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            ForkWorldRequest request = options.Clone();
            request.World = Name;
            if (Shard is not null && Connection.ShardOf(request.Name) is null)
            {
                request.Name = $"{Shard}/{request.Name}";
            }
            World fork =
                (await CallAsync<ForkWorldResponse>(request, timeout, cancellationToken).ConfigureAwait(false)).World;
            return new WorldHandle(_connection, fork.Name, fork.Fence);
        }

        /// <summary>Returns a snapshot file of the world or of one of its saves.</summary>
        public Task<byte[]> SnapshotAsync(
            string save = "", TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            _connection.DownloadAsync<SnapshotWorldResponse>(
                new SnapshotWorldRequest { World = Name, Save = save }, Shard, response => response.Part,
                _connection.Limits(timeout, cancellationToken));

        /// <summary>Returns the world or one of its saves as a scene.</summary>
        public async Task<Scene> ExportSceneAsync(
            string save = "", TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var request = new ExportSceneRequest { World = Name, Save = save };
            CallLimits limits = _connection.Limits(timeout, cancellationToken);
            return Scene.Parser.ParseFrom(
                await _connection.DownloadAsync<ExportSceneResponse>(request, Shard, response => response.Part, limits)
                    .ConfigureAwait(false));
        }

        /// <summary>Starts its lease anew, as every write does.</summary>
        public Task RenewLeaseAsync(
            ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            CallAsync<RenewLeaseResponse>(
                new RenewLeaseRequest { World = Name, Epoch = epoch, Fence = Fence }, timeout, cancellationToken);

        /// <summary>
        /// Takes the world over, which shuts out the writes of any owner before. An empty owner leaves it with none.
        /// </summary>
        public async Task<World> ClaimAsync(
            string owner, ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var request = new ClaimWorldRequest { World = Name, Owner = owner, Epoch = epoch };
            World world =
                (await CallAsync<ClaimWorldResponse>(request, timeout, cancellationToken).ConfigureAwait(false)).World;
            Fence = world.Fence;
            return world;
        }

        /// <summary>Sets these labels, and keeps the others. An empty value takes its label off.</summary>
        public async Task<World> LabelAsync(
            IDictionary<string, string> labels, ulong epoch = 0, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default)
        {
            var request = new LabelWorldRequest { World = Name, Labels = { labels }, Epoch = epoch, Fence = Fence };
            return (await CallAsync<LabelWorldResponse>(request, timeout, cancellationToken)
                .ConfigureAwait(false)).World;
        }

        /// <summary>Deletes the world, which ends its mirrors.</summary>
        public Task DeleteAsync(
            ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            CallAsync<DeleteWorldResponse>(
                new DeleteWorldRequest { Name = Name, Epoch = epoch, Fence = Fence }, timeout, cancellationToken);

        /// <summary>
        /// Watches the world on a stream of its own, and returns once the mirror holds all of it. A broken stream
        /// is resumed until the mirror is disposed of, or until a break has lasted for <c>reconnectFor</c>.
        /// </summary>
        public Task<Mirror> MirrorAsync(
            WatchWorldsRequest? options = null, TimeSpan? reconnectFor = null, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default)
        {
            var watch = new WatchState(Name, options);
            CallLimits limits = _connection.Limits(timeout, cancellationToken);
            return _connection is EmbeddedChannel embedded
                ? embedded.MirrorAsync(watch, limits)
                : WatchStream.OpenAsync((Connection)_connection, watch, reconnectFor, limits);
        }

        /// <summary>
        /// Copies the arrays of an embedded engine, with no message in between. Give it the last result to fill again.
        /// </summary>
        public PackedPoses ReadPoses(PackedPoses? into = null) => _connection is EmbeddedChannel embedded
            ? embedded.ReadPoses(Name, into ?? new PackedPoses())
            : throw new PhysdException(
                StatusCode.Unimplemented, "ReadPoses needs an embedded client; take the poses of a mirror");

        /// <summary>Fills in what the handle knows, in a batch that the library owns.</summary>
        internal ApplyCommandsRequest Complete(ApplyCommandsRequest batch)
        {
            batch.World = Name;
            batch.Fence = batch.Fence == 0 ? Fence : batch.Fence;
            batch.RequestId = batch.RequestId.Length == 0 ? _connection.NewRequestId() : batch.RequestId;
            return batch;
        }

        private Task<T> CallAsync<T>(IMessage request, TimeSpan? timeout, CancellationToken token)
            where T : class, IMessage, new() =>
            _connection.CallAsync<T>(request, Shard, _connection.Limits(timeout, token));

        private Task<RestoreWorldResponse> RestoreAsync(
            RestoreWorldRequest request, ulong epoch, TimeSpan? timeout, CancellationToken token)
        {
            (request.World, request.Epoch, request.Fence) = (Name, epoch, Fence);
            return CallAsync<RestoreWorldResponse>(request, timeout, token);
        }

        private async IAsyncEnumerable<TItem> ListAsync<TPage, TItem>(
            Func<string, IMessage> request, Func<TPage, (IEnumerable<TItem> Items, string Next)> read,
            TimeSpan? timeout, [EnumeratorCancellation] CancellationToken token)
            where TPage : class, IMessage, new()
        {
            string next = "";
            do
            {
                IEnumerable<TItem> items;
                (items, next) = read(await CallAsync<TPage>(request(next), timeout, token).ConfigureAwait(false));
                foreach (TItem item in items)
                {
                    yield return item;
                }
            }
            while (next.Length > 0);
        }
    }
}
