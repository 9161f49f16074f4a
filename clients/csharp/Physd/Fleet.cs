using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;
using Physd.Transport;
using Physd.V1;

namespace Physd
{
    /// <summary>The worlds of every shard that answered.</summary>
    public sealed class WorldList
    {
        internal WorldList(IReadOnlyList<World> worlds, IReadOnlyList<uint> unreachableShards)
        {
            Worlds = worlds;
            UnreachableShards = unreachableShards;
        }

        /// <summary>By shard, and then by name.</summary>
        public IReadOnlyList<World> Worlds { get; }

        /// <summary>The shards that did not answer.</summary>
        public IReadOnlyList<uint> UnreachableShards { get; }
    }

    /// <summary>
    /// Places, finds and lists worlds among the shards, for one operation. A lone daemon is a fleet of one.
    /// </summary>
    internal sealed class Fleet
    {
        private const uint MaxShards = 1024;

        // Loads that are closer than this count as equal.
        private const double LoadStep = 0.05;

        private static readonly TimeSpan ProbeTime = TimeSpan.FromSeconds(5);

        private readonly IChannel _connection;
        private readonly CallLimits _limits;
        private readonly List<Daemon> _live = new();
        private readonly List<uint> _unreachable = new();

        public Fleet(IChannel connection, CallLimits limits)
        {
            _connection = connection;
            _limits = limits;
        }

        /// <summary>Creates a world where its name says or, for a bare name, where there is most room.</summary>
        public async Task<CreateWorldResponse> CreateAsync(CreateWorldRequest request)
        {
            List<string> names = await CandidatesAsync(request.Name).ConfigureAwait(false);
            var refusals = new List<string>();
            for (int i = 0; ; i++)
            {
                request.Name = names[i];
                try
                {
                    return await _connection.CallAsync<CreateWorldResponse>(
                        request, Connection.ShardOf(names[i]), _limits).ConfigureAwait(false);
                }
                catch (PhysdException error) when (error.Code == StatusCode.ResourceExhausted && names.Count > 1)
                {
                    // After any other failure the world may exist, so it is not tried elsewhere.
                    refusals.Add($"{names[i]}: {error.Message}");
                    if (refusals.Count == names.Count)
                    {
                        throw error.WithMessage(string.Join("; ", refusals));
                    }
                }
            }
        }

        /// <summary>Returns a world's name with its shard.</summary>
        public async Task<string> FindAsync(string name)
        {
            if (Connection.ShardOf(name) is not null)
            {
                return name;
            }
            await DiscoverAsync().ConfigureAwait(false);
            if (_live.Count == 1 && _unreachable.Count == 0)
            {
                return FullName(_live[0], name);
            }
            return await SearchAsync(name).ConfigureAwait(false) ?? throw (_unreachable.Count > 0
                ? new PhysdException(StatusCode.Unavailable,
                    $"no live shard has \"{name}\", and these are down: {string.Join(", ", _unreachable)}")
                : new PhysdException(StatusCode.NotFound, $"no shard has a world named \"{name}\"",
                    new ErrorInfo { Reason = "WORLD_NOT_FOUND" }));
        }

        public async Task<WorldList> ListAsync(ListWorldsRequest request)
        {
            await DiscoverAsync().ConfigureAwait(false);
            var worlds = new List<World>();
            foreach (Daemon daemon in _live)
            {
                try
                {
                    worlds.AddRange(await WorldsOfAsync(daemon, request.Clone()).ConfigureAwait(false));
                }
                catch (PhysdException error) when (daemon.HasShard && IsDown(error))
                {
                    _unreachable.Add(daemon.Shard);
                }
            }
            _unreachable.Sort();
            return new WorldList(worlds, _unreachable);
        }

        private static string Text(uint shard) => shard.ToString(CultureInfo.InvariantCulture);

        private static string? ShardOf(Daemon daemon) => daemon.HasShard ? Text(daemon.Shard) : null;

        private static string FullName(Daemon daemon, string name) =>
            daemon.HasShard ? $"{Text(daemon.Shard)}/{name}" : name;

        private bool IsDown(PhysdException error) =>
            error.Code == StatusCode.Unavailable || (error.Code == StatusCode.DeadlineExceeded && !_limits.Expired);

        private async Task DiscoverAsync()
        {
            for (uint shard = 0; shard < MaxShards; shard++)
            {
                if (!await ProbeAsync(shard).ConfigureAwait(false))
                {
                    break;
                }
            }
            if (_live.Count == 0)
            {
                throw new PhysdException(StatusCode.Unavailable, $"{_connection.Server}: no shard answers");
            }
        }

        /// <summary>Notes how a shard is. Returns whether there may be more.</summary>
        private async Task<bool> ProbeAsync(uint shard)
        {
            Daemon daemon;
            try
            {
                daemon = await GetDaemonAsync(Text(shard), _limits.AtMost(ProbeTime)).ConfigureAwait(false);
            }
            catch (PhysdException error) when (error.Code == StatusCode.NotFound)
            {
                return false;
            }
            catch (PhysdException error) when (IsDown(error))
            {
                // With no header, any live daemon answers. If none does, this throws.
                daemon = await GetDaemonAsync(null, _limits).ConfigureAwait(false);
                if (daemon.HasShard)
                {
                    _unreachable.Add(shard);
                    return true;
                }
            }
            bool lone = !daemon.HasShard || daemon.Shard != shard;
            if (lone)
            {
                _live.Clear();
                _unreachable.Clear();
            }
            _live.Add(daemon);
            return !lone;
        }

        private async Task<Daemon> GetDaemonAsync(string? shard, CallLimits limits) =>
            (await _connection.CallAsync<GetDaemonResponse>(new GetDaemonRequest(), shard, limits)
                .ConfigureAwait(false)).Daemon;

        /// <summary>Returns the full names to try, the best first.</summary>
        private async Task<List<string>> CandidatesAsync(string name)
        {
            if (Connection.ShardOf(name) is not null)
            {
                return new List<string> { name };
            }
            await DiscoverAsync().ConfigureAwait(false);
            if (_live.Count > 1 && await SearchAsync(name).ConfigureAwait(false) is string found)
            {
                var info = new ErrorInfo { Metadata = { ["field"] = "name" } };
                throw new PhysdException(
                    StatusCode.AlreadyExists, $"name: there is already a world named \"{found}\"", info);
            }
            // If every shard would refuse, they are asked all the same, so that the error has their reasons.
            bool anyWilling = _live.Any(daemon => daemon.Refusal.Length == 0);
            return _live.Where(daemon => !anyWilling || daemon.Refusal.Length == 0)
                .OrderBy(daemon => Math.Floor((daemon.Load / LoadStep) + 0.5))
                .ThenBy(daemon => daemon.WorldCount)
                .Select(daemon => FullName(daemon, name))
                .ToList();
        }

        private async Task<string?> SearchAsync(string name)
        {
            foreach (Daemon daemon in _live)
            {
                var request = new GetWorldRequest { Name = FullName(daemon, name) };
                try
                {
                    return (await _connection.CallAsync<GetWorldResponse>(
                        request, ShardOf(daemon), _limits).ConfigureAwait(false)).World.Name;
                }
                catch (PhysdException error) when (error.Code is StatusCode.NotFound or StatusCode.PermissionDenied)
                {
                    // A token may reach the names of only some shards.
                }
            }
            return null;
        }

        private async Task<List<World>> WorldsOfAsync(Daemon daemon, ListWorldsRequest request)
        {
            var worlds = new List<World>();
            do
            {
                ListWorldsResponse page = await _connection.CallAsync<ListWorldsResponse>(
                    request, ShardOf(daemon), _limits).ConfigureAwait(false);
                worlds.AddRange(page.Worlds);
                request.PageToken = page.NextPageToken;
            }
            while (request.PageToken.Length > 0);
            return worlds;
        }
    }
}
