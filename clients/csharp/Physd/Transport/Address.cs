using System;
using System.Text;
using System.Text.RegularExpressions;

namespace Physd.Transport
{
    /// <summary>A daemon's address, which is HOST:PORT or unix:PATH.</summary>
    internal sealed class Address
    {
        private const string UnixPrefix = "unix:";
        private const int LongestSocketPath = 107;

        public Address(string server, bool tls)
        {
            if (server.StartsWith(UnixPrefix, StringComparison.Ordinal))
            {
                SocketPath = SocketPathOf(server, tls);
                server = "localhost:80";
            }
            if (!Regex.IsMatch(server, @"^[^/@?#]+:[0-9]+\z") ||
                !Uri.TryCreate(
                    $"{(tls ? "https" : "http")}://{server}/physd.v1.WorldService/", UriKind.Absolute, out Uri? uri))
            {
                throw Invalid("must be HOST:PORT or unix:PATH");
            }
            Service = uri;
        }

        /// <summary>The URL to which a method's name is added.</summary>
        public Uri Service { get; }

        public string? SocketPath { get; }

        private static string SocketPathOf(string server, bool tls)
        {
            string path = Regex.Replace(server, "^unix:(//(?=/))?", "");
            if (path.Length == 0 || path.StartsWith("//", StringComparison.Ordinal))
            {
                throw Invalid("a socket's address must be unix:PATH");
            }
            int bytes = Encoding.UTF8.GetByteCount(path);
            if (bytes > LongestSocketPath)
            {
                throw Invalid($"a socket's path may have at most {LongestSocketPath} bytes, but has {bytes}");
            }
            return tls ? throw Invalid("a Unix socket has no TLS") : path;
        }

        private static PhysdException Invalid(string why) => new(StatusCode.InvalidArgument, $"server: {why}");
    }
}
