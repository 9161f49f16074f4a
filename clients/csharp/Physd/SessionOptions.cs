using System;

namespace Physd
{
    /// <summary>How a <see cref="Session"/> behaves.</summary>
    public sealed class SessionOptions
    {
        /// <summary>
        /// Is told of every input or subscription that fails, whether or not its task is awaited, but not of those that
        /// you cancel. It runs on the thread pool. By default it writes a line to standard error.
        /// </summary>
        public Action<Exception>? OnError { get; set; }

        /// <summary>The session ends once a break has lasted this long. By default it tries for ever.</summary>
        public TimeSpan? ReconnectFor { get; set; }

        /// <summary>
        /// While this many frames wait to be taken, the session reads on only for the sake of a reply. At least 1.
        /// </summary>
        public int MaxWaitingFrames { get; set; } = 1024;
    }
}
