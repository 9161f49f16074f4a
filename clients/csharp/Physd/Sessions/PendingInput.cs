using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.V1;

namespace Physd.Sessions
{
    /// <summary>An input, from when it is made until it has its reply. The session's lock guards it.</summary>
    internal sealed class PendingInput
    {
        private readonly TaskCompletionSource<Reply> _reply = new(TaskCreationOptions.RunContinuationsAsynchronously);
        private volatile bool _asked;

        public PendingInput(ulong tag, string world, Input.KindOneofCase kind, Func<ByteString> encode) =>
            (Tag, World, Kind, Encode) = (tag, world, kind, encode);

        public ulong Tag { get; }

        public string World { get; }

        public Input.KindOneofCase Kind { get; }

        /// <summary>Returns the Input. It is called for each sending, since a watch's cursor moves on.</summary>
        public Func<ByteString> Encode { get; }

        /// <summary>Is given the reply as it arrives, even if the caller has stopped waiting.</summary>
        public Action<Reply>? OnReply { get; set; }

        /// <summary>Is told if it fails.</summary>
        public Action<PendingInput, Exception>? OnFailure { get; set; }

        /// <summary>Whether the program has asked for its result. It needs no lock.</summary>
        public bool Asked
        {
            get => _asked;
            set => _asked = value;
        }

        /// <summary>What it added to a request, once it has been written.</summary>
        public int Size { get; set; }

        /// <summary>For a large input, the streams that have ended with it unanswered.</summary>
        public int Breaks { get; set; }

        /// <summary>Whether the daemon could not tell a repeat of it from a new one.</summary>
        public bool IsUnrepeatable => Kind is
            Input.KindOneofCase.Step or Input.KindOneofCase.Save or Input.KindOneofCase.Restore or
            Input.KindOneofCase.Pause;

        /// <summary>Whether it is made anew for each stream, or not needed on a new one.</summary>
        public bool ForThisStreamOnly { get; set; }

        /// <summary>Its place among the inputs that wait to be written, or among those that have been.</summary>
        public LinkedListNode<PendingInput>? Node { get; set; }

        /// <summary>Seconds on the steady clock.</summary>
        public double? FirstSentAt { get; set; }

        public Task<Reply> Outcome => _reply.Task;

        public bool Ended => _reply.Task.IsCompleted;

        public void Succeed(Reply reply) => _reply.TrySetResult(reply);

        public void Fail(Exception failure)
        {
            // Nobody awaits the session's own inputs, so their failures are marked as seen.
            if (_reply.TrySetException(failure))
            {
                _ = _reply.Task.Exception;
                OnFailure?.Invoke(this, failure);
            }
        }
    }
}
