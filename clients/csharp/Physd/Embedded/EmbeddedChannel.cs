using System;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.Mirrors;
using Physd.Transport;
using Physd.V1;

namespace Physd.Embedded
{
    /// <summary>Makes each call to the engine in this process, on the caller's thread.</summary>
    internal sealed class EmbeddedChannel : IChannel
    {
        private readonly NativeEngine _engine;
        private readonly Watchers _watchers;

        public EmbeddedChannel(string? library)
        {
            _engine = new NativeEngine(library, Connection.ClosedFailure);
            _watchers = new Watchers(_engine);
        }

        public string Server => "embedded";

        public void Dispose()
        {
            lock (_engine.Gate)
            {
                _watchers.CloseAll();
                _engine.Dispose();
            }
        }

        public CallLimits Limits(TimeSpan? timeout, CancellationToken token) => new(timeout, token);

        /// <summary>No call is sent again, so none needs an id.</summary>
        public string NewRequestId() => "";

        public async Task<T> CallAsync<T>(IMessage request, string? shard, CallLimits limits)
            where T : class, IMessage, new()
        {
            await BeginAsync(limits).ConfigureAwait(false);
            var response = new T();
            response.MergeFrom(Answer(request));
            return response;
        }

        /// <summary>The engine gives the whole in one part.</summary>
        public async Task<byte[]> DownloadAsync<T>(
            IMessage request, string? shard, Func<T, Part?> partOf, CallLimits limits)
            where T : class, IMessage, new() =>
            partOf(await CallAsync<T>(request, shard, limits).ConfigureAwait(false))!.Data.ToByteArray();

        public Task<ApplyCommandsResponse> ApplyAsync(ApplyCommandsRequest request, CallLimits limits) =>
            CallAsync<ApplyCommandsResponse>(request, null, limits);

        public async Task<Mirror> MirrorAsync(WatchState watch, CallLimits limits)
        {
            await BeginAsync(limits).ConfigureAwait(false);
            Mirror mirror = _watchers.Open(watch);
            await mirror.LoadAsync(default).ConfigureAwait(false);
            return mirror;
        }

        public PackedPoses ReadPoses(string world, PackedPoses into) => _engine.ReadPoses(world, into);

        /// <summary>A call cannot be ended once it has begun.</summary>
        private static Task BeginAsync(CallLimits limits) =>
            limits.Token.IsCancellationRequested || limits.Expired
                ? Task.FromException(limits.Failure())
                : Task.CompletedTask;

        private byte[] Answer(IMessage request)
        {
            lock (_engine.Gate)
            {
                _engine.CheckOpen();
                return request switch
                {
                    // A daemon with no shard is a fleet of one.
                    GetDaemonRequest => new GetDaemonResponse { Daemon = new Daemon() }.ToByteArray(),
                    ApplyCommandsRequest apply => Write(apply.World, request),
                    StepWorldRequest step => Write(step.Name, request),
                    RestoreWorldRequest restore => Write(restore.World, request),
                    DeleteWorldRequest delete => _watchers.Delete(delete),
                    _ => _engine.Call(request),
                };
            }
        }

        private byte[] Write(string world, IMessage request)
        {
            try
            {
                return _engine.Call(request);
            }
            finally
            {
                // A call that fails may have taken some of its steps.
                _watchers.Feed(world);
            }
        }
    }
}
