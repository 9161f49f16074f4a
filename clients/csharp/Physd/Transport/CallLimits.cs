using System;
using System.Threading;

namespace Physd.Transport
{
    /// <summary>What can end a call early. The calls that make up one operation share it.</summary>
    internal readonly struct CallLimits
    {
        // The longest wait that a timer takes. A later deadline counts as none.
        private const double LongestSeconds = int.MaxValue / 1000;

        private readonly double? _deadline;

        public CallLimits(TimeSpan? timeout, CancellationToken token)
        {
            bool endless = timeout == Timeout.InfiniteTimeSpan || timeout?.TotalSeconds > LongestSeconds;
            _deadline = endless ? null : Clock.Now + timeout?.TotalSeconds;
            Token = token;
        }

        public CancellationToken Token { get; }

        public TimeSpan? Remaining =>
            _deadline is double deadline ? TimeSpan.FromSeconds(Math.Max(0, deadline - Clock.Now)) : null;

        public bool Expired => Clock.Now >= _deadline;

        public CallLimits AtMost(TimeSpan timeout) => Remaining < timeout ? this : new CallLimits(timeout, Token);

        /// <summary>Returns a source that fires at the deadline, or with either token.</summary>
        public CancellationTokenSource Start(CancellationToken other = default)
        {
            var source = CancellationTokenSource.CreateLinkedTokenSource(Token, other);
            if (Expired)
            {
                source.Cancel();
            }
            else if (Remaining is TimeSpan remaining)
            {
                source.CancelAfter(remaining);
            }
            return source;
        }

        /// <summary>Returns what to throw once the deadline or the caller's token has fired.</summary>
        public Exception Failure() => Token.IsCancellationRequested
            ? new OperationCanceledException(Token)
            : new PhysdException(StatusCode.DeadlineExceeded, "the deadline has passed");
    }
}
