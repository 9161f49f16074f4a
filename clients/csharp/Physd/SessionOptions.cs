using System;

namespace Physd
{
    /// <summary>How a <see cref="Session"/> behaves.</summary>
    public sealed class SessionOptions
    {
        /// <summary>
        /// Is told of each subscription that fails, and of each failed input that has not been awaited a second later
        /// or when the session is disposed of, unless you cancelled it. It may run on any thread. By default it writes
        /// a line to standard error.
        /// </summary>
        public Action<Exception>? OnError { get; set; }

        /// <summary>The session ends once a break has lasted this long. By default it tries for ever.</summary>
        public TimeSpan? ReconnectFor { get; set; }

        /// <summary>
        /// A subscription in which this many frames wait is suspended until they are taken. At least 1.
        /// </summary>
        public int MaxWaitingFrames { get; set; } = 256;
    }
}
