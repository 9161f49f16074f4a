using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Threading;
using System.Threading.Tasks;
using Physd.Mirrors;
using Physd.Sessions;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>
    /// Carries the inputs and frames of any number of worlds, on one stream for each shard, and resumes after a break.
    /// A method queues its input before it returns and never waits for the network, and a world does its inputs in
    /// order. A future need not be awaited: its failure then goes to <see cref="SessionOptions.OnError"/>. Inputs may
    /// be made on any thread.
    /// </summary>
    public sealed class Session : IDisposable
    {
        private readonly SessionCore _core;
        private long _lastSubscription;

        internal Session(Connection connection, SessionOptions options) => _core = new SessionCore(connection, options);

        /// <summary>
        /// Ends its subscriptions. Inputs that have no reply yet fail with <see cref="StatusCode.Cancelled"/>.
        /// </summary>
        public void Dispose() => _core.Dispose();

        /// <summary>
        /// Holds back the inputs that are made while the action runs, so that they travel in one request.
        /// </summary>
        public void SendTogether(System.Action send) => _core.SendTogether(send);

        /// <inheritdoc cref="WorldHandle.ApplyAsync(Command[])"/>
        public Future<ApplyCommandsResponse> ApplyAsync(WorldHandle world, params Command[] commands) =>
            SendAsync(world, new Input { Apply = world.Complete(new ApplyCommandsRequest { Commands = { commands } }) },
                reply => reply.Applied, null, default);

        /// <inheritdoc cref="WorldHandle.ApplyAsync(ApplyCommandsRequest, TimeSpan?, CancellationToken)"/>
        public Future<ApplyCommandsResponse> ApplyAsync(
            WorldHandle world, ApplyCommandsRequest batch, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default) =>
            SendAsync(world, new Input { Apply = world.Complete(batch.Clone()) }, reply => reply.Applied, timeout,
                cancellationToken);

        /// <inheritdoc cref="WorldHandle.QueryAsync(Query[])"/>
        public Future<QueryWorldResponse> QueryAsync(WorldHandle world, params Query[] queries) =>
            QueryAsync(world, queries, null);

        /// <inheritdoc cref="WorldHandle.QueryAsync(Query[])"/>
        public Future<QueryWorldResponse> QueryAsync(
            WorldHandle world, IEnumerable<Query> queries, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default)
        {
            var query = new QueryWorldRequest { World = world.Name, Queries = { queries } };
            return SendAsync(world, new Input { Query = query }, reply => reply.Answered, timeout, cancellationToken);
        }

        /// <summary>Steps a paused world. Its frames reach the world's subscriptions before its result.</summary>
        public Future<Moment> StepAsync(
            WorldHandle world, int ticks = 1, ulong epoch = 0, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default)
        {
            var step = new StepInput { World = world.Name, Ticks = ticks, Epoch = epoch, Fence = world.Fence };
            return SendAsync(world, new Input { Step = step }, reply => reply.Reached, timeout, cancellationToken);
        }

        /// <summary>Keeps a snapshot in the daemon under a name.</summary>
        public Future<Moment> SaveAsync(
            WorldHandle world, string save, ulong epoch = 0, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default)
        {
            var input = new SaveInput { World = world.Name, Save = save, Epoch = epoch, Fence = world.Fence };
            return SendAsync(world, new Input { Save = input }, reply => reply.Reached, timeout, cancellationToken);
        }

        /// <summary>Puts a world back as it was in a save or, by default, at its start.</summary>
        public Future<Moment> RestoreAsync(
            WorldHandle world, string save = "", ulong epoch = 0, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default)
        {
            var restore = new RestoreInput { World = world.Name, Save = save, Epoch = epoch, Fence = world.Fence };
            return SendAsync(
                world, new Input { Restore = restore }, reply => reply.Reached, timeout, cancellationToken);
        }

        /// <summary>Stops a world's clock.</summary>
        public Future<Moment> PauseAsync(
            WorldHandle world, ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var pause = new PauseInput { World = world.Name, Epoch = epoch, Fence = world.Fence };
            return SendAsync(world, new Input { Pause = pause }, reply => reply.Reached, timeout, cancellationToken);
        }

        /// <summary>Lets a world run in real time.</summary>
        public Future<Moment> ResumeAsync(
            WorldHandle world, ulong epoch = 0, TimeSpan? timeout = null, CancellationToken cancellationToken = default)
        {
            var resume = new PauseInput { World = world.Name, Resume = true, Epoch = epoch, Fence = world.Fence };
            return SendAsync(world, new Input { Pause = resume }, reply => reply.Reached, timeout, cancellationToken);
        }

        /// <summary>
        /// Subscribes to a world. The session sets the options' worlds, cursors, subscription and sharing of shapes.
        /// </summary>
        public Future<Subscription> WatchAsync(
            WorldHandle world, WatchWorldsRequest? options = null, TimeSpan? timeout = null,
            CancellationToken cancellationToken = default) =>
            SubscribeAsync(new WatchState(world.Name, options), timeout, cancellationToken);

        /// <summary>
        /// Goes on from a <see cref="Mirror.SaveCursor"/>. The first frame is whole, and has the events since then.
        /// </summary>
        public Future<Subscription> TakeOverAsync(
            ReadOnlySpan<byte> cursor, TimeSpan? timeout = null, CancellationToken cancellationToken = default) =>
            SubscribeAsync(WatchState.FromSaved(cursor), timeout, cancellationToken);

        /// <summary>
        /// Takes the frames of all its subscriptions in the order of their arrival, until the session ends.
        /// </summary>
        public async IAsyncEnumerable<(Subscription Subscription, Frame Frame)> FramesAsync(
            [EnumeratorCancellation] CancellationToken cancellationToken = default)
        {
            // With no ConfigureAwait, frames are applied on the caller's context, such as Unity's main thread.
            while (await WaitAsync(cancellationToken))
            {
                if (TryTake(out (Subscription, Frame) taken))
                {
                    yield return taken;
                }
            }
        }

        /// <summary>
        /// Takes the frames that have arrived for any of its subscriptions, without waiting, and calls the action after
        /// each. Call it from a game's main loop. Inputs that the action makes travel together. Returns the number of
        /// frames.
        /// </summary>
        public int Poll(Action<Subscription, Frame>? onFrame = null)
        {
            int waiting;
            lock (_core.Inbox.Gate)
            {
                // Counting first keeps a fast world from holding the caller here.
                waiting = _core.Inbox.Count;
                if (waiting == 0)
                {
                    ThrowIfFailed();
                    return 0;
                }
            }
            int count = 0;
            SendTogether(() =>
            {
                for (; count < waiting && TryTake(out (Subscription Subscription, Frame Frame) taken); count++)
                {
                    onFrame?.Invoke(taken.Subscription, taken.Frame);
                }
            });
            return count;
        }

        private Future<T> SendAsync<T>(
            WorldHandle world, Input input, Func<Reply, T> result, TimeSpan? timeout, CancellationToken token)
        {
            PendingInput pending = _core.NewInput(world.Name, input);
            return new Future<T>(pending, _core.SendAsync(pending, result, _core.Connection.Limits(timeout, token)));
        }

        private Future<Subscription> SubscribeAsync(WatchState watch, TimeSpan? timeout, CancellationToken token)
        {
            var subscription = new Subscription(_core, (ulong)Interlocked.Increment(ref _lastSubscription), watch);
            PendingInput input = subscription.NewWatchInput();
            return new Future<Subscription>(
                input, subscription.StartAsync(input, _core.Connection.Limits(timeout, token)));
        }

        /// <summary>Returns true once a frame waits, or false if the session was closed.</summary>
        private async ValueTask<bool> WaitAsync(CancellationToken token)
        {
            while (true)
            {
                token.ThrowIfCancellationRequested();
                Task arrived;
                lock (_core.Inbox.Gate)
                {
                    if (_core.Inbox.Count > 0)
                    {
                        return true;
                    }
                    if (_core.Ending is not null)
                    {
                        ThrowIfFailed();
                        return false;
                    }
                    arrived = _core.Inbox.Arrived.WaitAsync(token);
                }
                await arrived.ConfigureAwait(false);
            }
        }

        private bool TryTake(out (Subscription Subscription, Frame Frame) taken)
        {
            Arrival? arrival;
            lock (_core.Inbox.Gate)
            {
                arrival = _core.Inbox.Oldest?.Queue.Take();
            }
            Subscription? subscription = arrival?.Queue.Subscription;
            taken = subscription is null ? default : (subscription, subscription.Mirror.Accept(arrival!));
            return subscription is not null;
        }

        private void ThrowIfFailed()
        {
            if (_core.Ending is Exception failure && !_core.Closed)
            {
                ExceptionDispatchInfo.Throw(failure);
            }
        }
    }
}
