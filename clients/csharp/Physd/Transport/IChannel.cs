using System;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Physd.V1;

namespace Physd.Transport
{
    /// <summary>Where a client's calls go: to a daemon, or to the engine in this process.</summary>
    internal interface IChannel : IDisposable
    {
        /// <summary>What an error calls it.</summary>
        string Server { get; }

        CallLimits Limits(TimeSpan? timeout, CancellationToken token);

        string NewRequestId();

        Task<T> CallAsync<T>(IMessage request, string? shard, CallLimits limits) where T : class, IMessage, new();

        Task<byte[]> DownloadAsync<T>(IMessage request, string? shard, Func<T, Part?> partOf, CallLimits limits)
            where T : class, IMessage, new();

        Task<ApplyCommandsResponse> ApplyAsync(ApplyCommandsRequest request, CallLimits limits);
    }
}
