using System;
using System.Net.Http;

namespace Physd
{
    /// <summary>How a <see cref="PhysdClient"/> connects.</summary>
    public sealed class ClientOptions
    {
        /// <summary>The daemon's token. Without TLS it travels in the clear.</summary>
        public string? Token { get; set; }

        /// <summary>Present to use TLS.</summary>
        public TlsOptions? Tls { get; set; }

        /// <summary>For each call that names no timeout of its own. By default there is none.</summary>
        public TimeSpan? Timeout { get; set; }

        /// <summary>
        /// What speaks HTTP/2, in place of .NET's own handler. Unity needs one. Certificates, keepalive and
        /// Unix sockets are then set on the handler. The client does not dispose of it.
        /// </summary>
        public HttpMessageHandler? Handler { get; set; }
    }

    /// <summary>Each is PEM text. With none, the system's authorities are trusted.</summary>
    public sealed class TlsOptions
    {
        /// <summary>The certificates to trust instead of the system's.</summary>
        public string? Authority { get; set; }

        /// <summary>The client's certificate, followed by any intermediate ones.</summary>
        public string? Certificate { get; set; }

        /// <summary>That certificate's private key.</summary>
        public string? Key { get; set; }
    }
}
