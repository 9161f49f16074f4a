using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Physd.Mirrors;
using Physd.Transport;
using Physd.V1;

namespace Physd.Sessions
{
    /// <summary>
    /// A session's Exchange stream to one shard, through all its breaks. The session's lock guards it.
    /// </summary>
    internal sealed class ShardStream
    {
        // An input with no kind, which only asks for the time.
        private static readonly byte[] Greeting = RequestBody.Packet(new ExchangeRequest { Inputs = { new Input() } });

        private readonly SessionCore _session;
        private readonly Backoff _backoff;
        private readonly Dictionary<ulong, Subscription> _subscriptions = new();
        private readonly Signal _mayWrite = new();

        // Inputs are held until the daemon has answered the greeting. Otherwise a proxy that
        // takes the connection with no daemon behind it would leave them in doubt.
        private bool _greeted;

        public ShardStream(SessionCore session, string? shard) =>
            (_session, Shard, _backoff) = (session, shard, new Backoff(session.ReconnectFor));

        public string? Shard { get; }

        public InputQueue Inputs { get; } = new();

        private object Gate => _session.Inbox.Gate;

        public void Send(PendingInput input)
        {
            Inputs.Add(input);
            WakeWriter();
        }

        public void WakeWriter()
        {
            if (!_session.Holding)
            {
                _mayWrite.Raise();
            }
        }

        public void Add(Subscription subscription) => _subscriptions.Add(subscription.Id, subscription);

        /// <summary>Drops a subscription, here and in the daemon.</summary>
        public void Remove(Subscription subscription)
        {
            if (_subscriptions.Remove(subscription.Id) && subscription.Accepted)
            {
                Unsubscribe(subscription);
            }
        }

        public void Unsubscribe(Subscription subscription) => SendOwn(subscription.NewUnsubscribeInput());

        /// <summary>Sends what suspends or resumes a subscription.</summary>
        public void Carry(FlowAction action, Subscription subscription)
        {
            if (!_greeted)
            {
                return;
            }
            if (action is FlowAction.Unsubscribe or FlowAction.Resume)
            {
                Unsubscribe(subscription);
            }
            if (action == FlowAction.Resume)
            {
                SendOwn(Vital(subscription.NewWatchInput(), subscription));
            }
            else if (action == FlowAction.Update)
            {
                SendOwn(Vital(subscription.NewUpdateInput(subscription.Watch.Options), subscription));
            }
        }

        /// <summary>Fails its inputs, and ends its subscriptions: quietly if the session was closed.</summary>
        public void End(Exception failure, bool closed)
        {
            Inputs.FailAll(failure);
            foreach (Subscription subscription in _subscriptions.Values)
            {
                if (closed)
                {
                    subscription.Queue.Close();
                }
                else if (subscription.Accepted)
                {
                    _session.ReportSubscription(failure);
                }
                subscription.Queue.Fail(failure);
            }
            _subscriptions.Clear();
        }

        public async Task RunAsync(CancellationToken stop)
        {
            try
            {
                while (Recover(await ExchangeUntilBrokenAsync(stop).ConfigureAwait(false)) is TimeSpan wait)
                {
                    await Task.Delay(wait, stop).ConfigureAwait(false);
                }
            }
            catch (Exception error)
            {
                // If the session or the client was closed, the session has ended or is about to.
                if (!stop.IsCancellationRequested && !_session.Connection.Closed.IsCancellationRequested)
                {
                    _session.Fail(error);
                }
            }
        }

        private async Task<PhysdException> ExchangeUntilBrokenAsync(CancellationToken stop)
        {
            using var attempt = CancellationTokenSource.CreateLinkedTokenSource(stop);
            CancellationToken token = attempt.Token;
            int bodies = 0;
            // A handler may try a refused request again, and two writers would share out the inputs.
            var body = new RequestBody(stream => Interlocked.Increment(ref bodies) == 1
                ? WriteAsync(stream, token)
                : throw new IOException("the stream was refused"));
            using var call = new GrpcCall(_session.Connection, "Exchange", Shard, body, new CallLimits(null, token));
            var decoder = new FrameDecoder();
            try
            {
                while (true)
                {
                    token.ThrowIfCancellationRequested();
                    Receive(await call.ReadLiveAsync<ExchangeResponse>().ConfigureAwait(false), decoder);
                }
            }
            catch (PhysdException failure) when (!_session.Connection.Closed.IsCancellationRequested)
            {
                bool unexplained = failure.IsBreak && !_greeted && call.Reached(failure);
                return (unexplained ? await RefusalAsync(stop).ConfigureAwait(false) : null) ?? failure;
            }
            finally
            {
                attempt.Cancel();
            }
        }

        /// <summary>
        /// Asks with a unary call whether the stream was refused. A proxy that refuses one resets it at once, and .NET
        /// then drops the status that came before the reset.
        /// </summary>
        private async Task<PhysdException?> RefusalAsync(CancellationToken stop)
        {
            var limits = new CallLimits(TimeSpan.FromSeconds(1), stop);
            PhysdException? error = await _session.Connection.ProbeAsync(Shard, limits).ConfigureAwait(false);
            return error?.Code is StatusCode.NotFound or StatusCode.InvalidArgument or StatusCode.Unauthenticated
                ? error
                : null;
        }

        private async Task WriteAsync(Stream stream, CancellationToken token)
        {
            byte[]? packet = Greeting;
            while (packet is not null)
            {
                await stream.WriteAsync(packet, token).ConfigureAwait(false);
                await stream.FlushAsync(token).ConfigureAwait(false);
                packet = await NextRequestAsync(token).ConfigureAwait(false);
            }
        }

        /// <summary>Returns null once this attempt is over.</summary>
        private async ValueTask<byte[]?> NextRequestAsync(CancellationToken token)
        {
            while (true)
            {
                Task changed;
                lock (Gate)
                {
                    if (token.IsCancellationRequested)
                    {
                        return null;
                    }
                    if (_greeted && !_session.Holding && Inputs.TakeRequest(Clock.Now) is byte[] packet)
                    {
                        return packet;
                    }
                    changed = _mayWrite.WaitAsync(token);
                }
                await changed.ConfigureAwait(false);
            }
        }

        private void Receive(ExchangeResponse response, FrameDecoder decoder)
        {
            if (decoder.Join(response.FramePart) is Frame joined)
            {
                response.Outputs.Add(new Output { Frame = joined });
            }
            lock (Gate)
            {
                if (!_greeted)
                {
                    Resume();
                }
                foreach (Output output in response.Outputs)
                {
                    // A daemon that is stopping has not judged an input, so that is unanswered when the stream ends.
                    if (output.Reply is { Code: not (int)StatusCode.Unavailable } reply)
                    {
                        Inputs.Answer(reply);
                    }
                    else if (output.Frame is Frame frame)
                    {
                        Deliver(decoder.Resolve(frame));
                    }
                }
                if (Inputs.HasUnwritten)
                {
                    WakeWriter();
                }
            }
        }

        private void Deliver(Frame frame)
        {
            if (_subscriptions.TryGetValue(frame.Subscription, out Subscription? subscription))
            {
                subscription.Receive(frame);
                if (subscription.Queue.Ended)
                {
                    _subscriptions.Remove(frame.Subscription);
                }
            }
        }

        /// <summary>Starts on a new stream, by watching again from the cursors ahead of all other inputs.</summary>
        private void Resume()
        {
            _greeted = true;
            _backoff.Connected();
            IEnumerable<Subscription> open = _subscriptions.Values.Where(each => each.Accepted && each.Flow.Reconnect());
            foreach (Subscription subscription in open.OrderByDescending(each => each.Id))
            {
                PendingInput input = Vital(subscription.NewWatchInput(), subscription);
                input.ForThisStreamOnly = true;
                Inputs.AddFirst(input);
            }
            WakeWriter();
        }

        private void SendOwn(PendingInput input)
        {
            input.ForThisStreamOnly = true;
            Send(input);
        }

        /// <summary>Makes a refusal of the input end the subscription.</summary>
        private PendingInput Vital(PendingInput input, Subscription subscription)
        {
            input.OnReply += reply => Resumed(subscription, reply);
            return input;
        }

        private void Resumed(Subscription subscription, Reply reply)
        {
            if (reply.Code == 0)
            {
                return;
            }
            var failure = new PhysdException((StatusCode)reply.Code, reply.Message, reply.Error);
            if (_subscriptions.Remove(subscription.Id))
            {
                subscription.Queue.Fail(failure);
                _session.ReportSubscription(failure);
            }
        }

        /// <summary>
        /// Deals with the end of a stream. Returns how long to wait for the next, or null if there is none.
        /// </summary>
        private TimeSpan? Recover(PhysdException failure)
        {
            bool refused = failure.Code is
                StatusCode.Unauthenticated or StatusCode.PermissionDenied or StatusCode.InvalidArgument;
            if (refused || _backoff.Next() is not TimeSpan wait)
            {
                _session.Fail(failure);
                return null;
            }
            lock (Gate)
            {
                _greeted = false;
                if (failure.Code is StatusCode.NotFound or StatusCode.Unimplemented)
                {
                    // There is no such shard, which is no reason to end the session's other streams.
                    _session.Drop(this, failure);
                    return null;
                }
                Inputs.JudgeLarge(failure);
                Inputs.Recover(failure.Message, Clock.Now);
                return wait;
            }
        }
    }
}
