using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Threading.Tasks;

namespace Physd.Sessions
{
    /// <summary>Tells a session's error handler of the failures that nobody asks for. It is thread-safe.</summary>
    internal sealed class FailureReporter
    {
        // A program has this long to ask for a failure before it is reported.
        private static readonly TimeSpan Delay = TimeSpan.FromSeconds(1);

        private readonly ConcurrentDictionary<PendingInput, Exception> _unreported = new();
        private readonly Action<Exception> _onError;

        public FailureReporter(Action<Exception>? onError) => _onError = onError ?? Log;

        public void ReportSubscription(Exception failure) => Task.Run(() => _onError(failure));

        public void NoteFailure(PendingInput input, Exception failure)
        {
            if (!input.Asked && failure is not OperationCanceledException)
            {
                _unreported[input] = failure;
                Task.Delay(Delay).ContinueWith(_ => Report(input), TaskScheduler.Default);
            }
        }

        /// <summary>Reports without further delay, since the program may be about to end.</summary>
        public void Flush()
        {
            foreach (PendingInput input in _unreported.Keys.OrderBy(each => each.Tag))
            {
                Report(input);
            }
        }

        private static void Log(Exception failure)
        {
            string text = failure is PhysdException known ? $"{known.Reason}: {known.Message}" : failure.ToString();
            Console.Error.WriteLine(
                $"physd: {string.Concat(text.Select(letter => char.IsControl(letter) ? ' ' : letter))}");
        }

        private void Report(PendingInput input)
        {
            if (_unreported.TryRemove(input, out Exception? failure) && !input.Asked)
            {
                _onError(failure);
            }
        }
    }
}
