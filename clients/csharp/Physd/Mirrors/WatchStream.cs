using System;
using System.Threading;
using System.Threading.Tasks;
using Physd.Transport;
using Physd.V1;

namespace Physd.Mirrors
{
    /// <summary>Feeds a mirror outside a session from WatchWorlds, and resumes after a break.</summary>
    internal sealed class WatchStream
    {
        private const int MaxWaitingFrames = 64;

        private readonly Connection _connection;
        private readonly WatchState _watch;
        private readonly Backoff _backoff;
        private readonly FrameQueue _queue = new(new Inbox());

        // Whether the present call has had a response.
        private bool _heard;

        private WatchStream(Connection connection, WatchState watch, TimeSpan? reconnectFor) =>
            (_connection, _watch, _backoff) = (connection, watch, new Backoff(reconnectFor));

        public static async Task<Mirror> OpenAsync(
            Connection connection, WatchState watch, TimeSpan? reconnectFor, CallLimits limits)
        {
            var stream = new WatchStream(connection, watch, reconnectFor);
            var closed = new CancellationTokenSource();
            var mirror = new Mirror(watch, stream._queue, closed.Cancel);
            _ = Task.Run(() => stream.RunAsync(closed.Token));
            try
            {
                await mirror.LoadAsync(limits).ConfigureAwait(false);
                return mirror;
            }
            catch
            {
                mirror.Dispose();
                throw;
            }
        }

        private async Task RunAsync(CancellationToken closed)
        {
            using var stop = CancellationTokenSource.CreateLinkedTokenSource(closed, _connection.Closed);
            try
            {
                await FollowAsync(stop.Token).ConfigureAwait(false);
            }
            catch (Exception error)
            {
                lock (_queue.Inbox.Gate)
                {
                    if (stop.IsCancellationRequested)
                    {
                        _queue.Close();
                    }
                    _queue.Fail(error);
                }
            }
        }

        private async Task FollowAsync(CancellationToken stop)
        {
            while (true)
            {
                try
                {
                    await ReadUntilDeletedAsync(stop).ConfigureAwait(false);
                    return;
                }
                catch (PhysdException error) when (IsWorthResuming(error))
                {
                    if (_backoff.Next() is not TimeSpan wait)
                    {
                        throw;
                    }
                    await Task.Delay(wait, stop).ConfigureAwait(false);
                }
            }
        }

        // A daemon with too many streams may still be counting the broken one.
        private bool IsWorthResuming(PhysdException error) =>
            _watch.Cursor is not null && (error.IsBreak || (error.Code == StatusCode.ResourceExhausted && !_heard));

        private async Task ReadUntilDeletedAsync(CancellationToken stop)
        {
            _heard = false;
            using GrpcCall call = _connection.Open(
                _watch.RequestFrom(_watch.Cursor), Connection.ShardOf(_watch.World), new CallLimits(null, stop));
            var decoder = new FrameDecoder();
            while (true)
            {
                await _queue.Inbox.WaitForRoomAsync(MaxWaitingFrames, stop).ConfigureAwait(false);
                WatchWorldsResponse response = await call.ReadLiveAsync<WatchWorldsResponse>().ConfigureAwait(false);
                _backoff.Connected();
                _heard = true;
                if (decoder.Join(response.FramePart) is Frame joined)
                {
                    response.Frames.Add(joined);
                }
                lock (_queue.Inbox.Gate)
                {
                    foreach (Frame frame in response.Frames)
                    {
                        _queue.Add(decoder.Resolve(frame), _watch.Options);
                        _watch.Advance(frame);
                    }
                    if (_queue.Ended)
                    {
                        return;
                    }
                }
            }
        }
    }
}
