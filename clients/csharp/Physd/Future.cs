using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Physd.Sessions;

namespace Physd
{
    /// <summary>
    /// The result to come of a session's input. Await it as you would a task, or drop it. Unlike a task it knows
    /// whether anyone has asked for it, so only a failure that nobody has goes to <see cref="SessionOptions.OnError"/>.
    /// </summary>
    /// <typeparam name="T">What the input gives.</typeparam>
    public sealed class Future<T>
    {
        private readonly PendingInput _input;
        private readonly Task<T> _task;

        internal Future(PendingInput input, Task<T> task)
        {
            (_input, _task) = (input, task);
            // The session reports the failure, so the runtime need not.
            task.ContinueWith(
                failed => failed.Exception, default, TaskContinuationOptions.OnlyOnFaulted, TaskScheduler.Default);
        }

        /// <summary>Whether it has its result, or has failed.</summary>
        public bool IsCompleted => _task.IsCompleted;

        /// <inheritdoc cref="AsTask"/>
        public static implicit operator Task<T>(Future<T> future) => future.AsTask();

        /// <summary>Returns its task. Any failure is then yours to look at.</summary>
        public Task<T> AsTask()
        {
            _input.Asked = true;
            return _task;
        }

        /// <summary>Lets it be awaited.</summary>
        public TaskAwaiter<T> GetAwaiter() => AsTask().GetAwaiter();

        /// <summary>As for a task.</summary>
        public ConfiguredTaskAwaitable<T> ConfigureAwait(bool continueOnCapturedContext) =>
            AsTask().ConfigureAwait(continueOnCapturedContext);
    }
}
