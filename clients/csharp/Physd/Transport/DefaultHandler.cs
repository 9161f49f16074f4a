using System.Net.Http;
#if NET
using System;
using System.IO;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Threading;
using System.Threading.Tasks;
#endif

namespace Physd.Transport
{
    /// <summary>Sets up .NET's own HTTP/2, which .NET Standard lacks.</summary>
    internal static class DefaultHandler
    {
#if NET
        public static HttpMessageHandler Create(Address address, TlsOptions? tls)
        {
            var handler = new SocketsHttpHandler
            {
                // .NET cannot take HTTP/2 without TLS through a proxy.
                UseProxy = false,
                UseCookies = false,
                AllowAutoRedirect = false,
                EnableMultipleHttp2Connections = true,
                ConnectTimeout = TimeSpan.FromSeconds(20),
                // The daemon allows a ping every 5 s.
                KeepAlivePingDelay = TimeSpan.FromSeconds(10),
                KeepAlivePingTimeout = TimeSpan.FromSeconds(10),
                KeepAlivePingPolicy = HttpKeepAlivePingPolicy.WithActiveRequests,
            };
            if (address.SocketPath is string path)
            {
                handler.ConnectCallback = (_, token) => ConnectAsync(path, token);
            }
            try
            {
                handler.SslOptions.CertificateChainPolicy = Trusting(tls?.Authority);
                handler.SslOptions.ClientCertificateContext = Identity(tls?.Certificate, tls?.Key);
            }
            catch (Exception error) when (error is CryptographicException or ArgumentException)
            {
                throw new PhysdException(StatusCode.InvalidArgument, $"tls: {error.Message}", cause: error);
            }
            return handler;
        }

        private static async ValueTask<Stream> ConnectAsync(string path, CancellationToken token)
        {
            var socket = new Socket(AddressFamily.Unix, SocketType.Stream, ProtocolType.Unspecified);
            try
            {
                await socket.ConnectAsync(new UnixDomainSocketEndPoint(path), token).ConfigureAwait(false);
                return new NetworkStream(socket, ownsSocket: true);
            }
            catch (Exception error)
            {
                socket.Dispose();
                // .NET reports a missing socket as an address that cannot be assigned.
                if (error is SocketException { SocketErrorCode: SocketError.AddressNotAvailable })
                {
                    throw new FileNotFoundException("No such file or directory", path);
                }
                throw;
            }
        }

        private static X509ChainPolicy? Trusting(string? authority)
        {
            if (authority is null)
            {
                return null;
            }
            var policy = new X509ChainPolicy
            {
                TrustMode = X509ChainTrustMode.CustomRootTrust,
                RevocationMode = X509RevocationMode.NoCheck,
            };
            policy.CustomTrustStore.ImportFromPem(authority);
            return policy.CustomTrustStore.Count > 0
                ? policy
                : throw new ArgumentException("the authority holds no certificate");
        }

        private static SslStreamCertificateContext? Identity(string? certificate, string? key)
        {
            if (certificate is null && key is null)
            {
                return null;
            }
            if (certificate is null || key is null)
            {
                throw new ArgumentException("a certificate and its key must be given together");
            }
            var chain = new X509Certificate2Collection();
            chain.ImportFromPem(certificate);
            // Windows cannot use a key for TLS as it comes from PEM.
            using var own = X509Certificate2.CreateFromPem(certificate, key);
            return SslStreamCertificateContext.Create(
                new X509Certificate2(own.Export(X509ContentType.Pkcs12)), chain, offline: true);
        }
#else
        public static HttpMessageHandler Create(Address address, TlsOptions? tls) => throw new PhysdException(
            StatusCode.InvalidArgument, "this platform has no HTTP/2 of its own, so set ClientOptions.Handler");
#endif
    }
}
