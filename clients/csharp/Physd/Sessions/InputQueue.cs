using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using Google.Protobuf;
using Physd.Transport;
using Physd.V1;
using Kind = Physd.V1.Input.KindOneofCase;

namespace Physd.Sessions
{
    /// <summary>
    /// One stream's open inputs in order, and the rules for which are sent again. The session's lock guards it.
    /// </summary>
    internal sealed class InputQueue
    {
        private const int MaxInputsInRequest = 10_000;

        // Every daemon takes a request of this size. A larger input may end the stream, so it travels alone, once all
        // before it are answered, and nothing follows it that could not be sent again.
        private const int SafeRequestBytes = 1 << 20;

        // A proxy may lose the daemon's refusal, so a large input is given up after this many breaks.
        private const int MaxBreaks = 3;

        private readonly LinkedList<PendingInput> _unwritten = new();
        private readonly LinkedList<PendingInput> _unanswered = new();
        private readonly Dictionary<ulong, PendingInput> _unansweredByTag = new();

        public bool HasUnwritten => _unwritten.Count > 0;

        private PendingInput? UnansweredLarge =>
            _unanswered.First?.Value is { Size: > SafeRequestBytes } oldest ? oldest : null;

        public static PhysdException InDoubt(string why) =>
            new(StatusCode.Unavailable, $"{why}; the input may or may not have been done");

        public void Add(PendingInput input) => input.Node = _unwritten.AddLast(input);

        public void AddFirst(PendingInput input) => input.Node = _unwritten.AddFirst(input);

        /// <summary>Ends an input early. If it was written it stays listed, since it may yet have an effect.</summary>
        public void Abandon(PendingInput input, Exception failure)
        {
            if (input.Ended)
            {
                return;
            }
            if (input.Node?.List == _unwritten)
            {
                _unwritten.Remove(input.Node);
            }
            input.Fail(failure);
        }

        /// <summary>
        /// Counts the inputs that wait as written, and returns the request that holds them, if there are any.
        /// </summary>
        public byte[]? TakeRequest(double now)
        {
            ExpireBatches(now);
            var encoded = new List<ByteString>();
            int size = 0;
            while (_unwritten.First is LinkedListNode<PendingInput> node && encoded.Count < MaxInputsInRequest)
            {
                ByteString bytes = node.Value.Encode();
                node.Value.Size = CodedOutputStream.ComputeTagSize(ExchangeRequest.InputsFieldNumber) +
                    CodedOutputStream.ComputeBytesSize(bytes);
                if ((_unanswered.Count > 0 && node.Value.Size > SafeRequestBytes - size) ||
                    (node.Value.IsUnrepeatable && UnansweredLarge is not null))
                {
                    break;
                }
                encoded.Add(bytes);
                size += node.Value.Size;
                MarkWritten(node, now);
            }
            return encoded.Count == 0 ? null : Packet(encoded, size);
        }

        public void Answer(Reply reply)
        {
            if (!_unansweredByTag.Remove(reply.Tag, out PendingInput? input))
            {
                return;
            }
            _unanswered.Remove(input.Node!);
            input.OnReply?.Invoke(reply);
            if (reply.Code == 0)
            {
                input.Succeed(reply);
            }
            else
            {
                input.Fail(new PhysdException((StatusCode)reply.Code, reply.Message, reply.Error));
            }
        }

        /// <summary>
        /// After a break, puts back the unanswered inputs that are safe to send again, and fails the rest.
        /// </summary>
        public void Recover(string why, double now)
        {
            FailBatchesBeforeRestores(why);
            var outOfOrder = new HashSet<string>();
            var again = new Stack<PendingInput>();
            foreach (PendingInput input in _unanswered)
            {
                if (input.IsUnrepeatable)
                {
                    outOfOrder.Add(input.World);
                }
                if (input.ForThisStreamOnly || outOfOrder.Contains(input.World))
                {
                    input.Fail(InDoubt(why));
                }
                else if (!input.Ended)
                {
                    again.Push(input);
                }
            }
            ForgetUnanswered();
            foreach (PendingInput input in _unwritten.Where(input => input.ForThisStreamOnly).ToList())
            {
                _unwritten.Remove(input.Node!);
            }
            foreach (PendingInput input in again)
            {
                AddFirst(input);
            }
            ExpireBatches(now);
        }

        /// <summary>After a break, fails an unanswered large input if it would end the next stream too.</summary>
        public void JudgeLarge(PhysdException cause)
        {
            if (UnansweredLarge is not PendingInput large)
            {
                return;
            }
            Match stated = Regex.Match(cause.Message, @"^a request may take at most (\d+) bytes");
            if (long.TryParse(stated.Groups[1].Value, out long limit) && large.Size > limit)
            {
                Abandon(large, cause);
            }
            else if (++large.Breaks == MaxBreaks)
            {
                Abandon(large, new PhysdException(StatusCode.ResourceExhausted,
                    $"the stream ended each time that this was sent, so its {large.Size} bytes may be past the " +
                    $"daemon's --max-request-mib; it may or may not have been done: {cause.Message}"));
            }
        }

        public void FailAll(Exception failure)
        {
            foreach (PendingInput input in _unanswered.Concat(_unwritten))
            {
                input.Fail(failure);
            }
            ForgetUnanswered();
            _unwritten.Clear();
        }

        /// <summary>Writes an ExchangeRequest from inputs that are already serialised.</summary>
        private static byte[] Packet(List<ByteString> inputs, int size)
        {
            byte[] packet = RequestBody.EmptyPacket(size);
            using var room = new System.IO.MemoryStream(packet, RequestBody.PrefixBytes, size);
            using (var output = new CodedOutputStream(room, Math.Min(size, CodedOutputStream.DefaultBufferSize)))
            {
                foreach (ByteString input in inputs)
                {
                    output.WriteTag(ExchangeRequest.InputsFieldNumber, WireFormat.WireType.LengthDelimited);
                    output.WriteBytes(input);
                }
            }
            return packet;
        }

        private void MarkWritten(LinkedListNode<PendingInput> node, double now)
        {
            PendingInput input = node.Value;
            _unwritten.Remove(node);
            _unanswered.AddLast(node);
            _unansweredByTag.Add(input.Tag, input);
            input.FirstSentAt ??= now;
        }

        /// <summary>
        /// A restore makes the daemon forget its world's request ids. A world replies in order, so a restore that
        /// followed an unanswered batch is unanswered too.
        /// </summary>
        private void FailBatchesBeforeRestores(string why)
        {
            var restored = new HashSet<string>();
            foreach (PendingInput input in _unanswered.Reverse())
            {
                if (input.Kind == Kind.Restore)
                {
                    restored.Add(input.World);
                }
                else if (input.Kind == Kind.Apply && restored.Contains(input.World))
                {
                    input.Fail(InDoubt(why));
                }
            }
        }

        private void ForgetUnanswered()
        {
            _unanswered.Clear();
            _unansweredByTag.Clear();
        }

        /// <summary>Fails the batches whose request ids the daemon may have forgotten. They are at the front.</summary>
        private void ExpireBatches(double now)
        {
            LinkedListNode<PendingInput>? node = _unwritten.First;
            while (node?.Value is PendingInput input && (input.FirstSentAt is not null || input.ForThisStreamOnly))
            {
                node = node.Next;
                if (input.Kind == Kind.Apply && now - input.FirstSentAt > Connection.RetrySeconds)
                {
                    Abandon(input, InDoubt("the stream broke, and it is too late to send the batch again"));
                }
            }
        }
    }
}
