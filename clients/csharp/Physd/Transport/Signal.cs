using System.Threading;
using System.Threading.Tasks;

namespace Physd.Transport
{
    /// <summary>A condition variable for tasks. Call both methods under the lock that guards the condition.</summary>
    internal sealed class Signal
    {
        private TaskCompletionSource<bool>? _next;

        /// <summary>Returns a task that ends at the next <see cref="Raise"/>, or once the token fires.</summary>
        public async Task WaitAsync(CancellationToken token)
        {
            TaskCompletionSource<bool> next = _next is { Task: { IsCompleted: false } }
                ? _next
                : _next = new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
            // This wakes the other waiters too, which look at their condition and wait again.
            using (token.Register(state => ((TaskCompletionSource<bool>)state!).TrySetResult(true), next))
            {
                await next.Task.ConfigureAwait(false);
            }
        }

        public void Raise() => _next?.TrySetResult(true);
    }
}
